#pragma once

// The rows of an op set, by layer type and by node type.

#include <graft/core/type_list.hpp>
#include <graft/formats/openvino/detail/node_layers.hpp>
#include <graft/formats/openvino/row.hpp>
#include <unordered_map>

namespace graft::openvino::detail {

struct ErasedRow {
  const Row* row = nullptr;
  const OpInfo* info = nullptr;
  Node (*decode_plain)(Decoding&) = nullptr;
  WriteAttributes write_attributes = nullptr;
};

template <class Op>
Node decode_plain(Decoding& layer) {
  const std::optional<Op> op = layer.attributes<Op>();
  return op ? layer.call_erased(op_info<Op>, &*op, layer.operands()) : Node();
}

template <class Op>
void write_attributes(Node node, AttributeWriter& writer) {
  Op::attributes(*node.as<Op>(), writer);
}

template <class Op>
constexpr ErasedRow erased_row() {
  if constexpr (row<Op>.name.empty()) {
    return {};
  } else if constexpr (ListsAttributes<Op>) {
    return {&row<Op>, &op_info<Op>, &decode_plain<Op>, &write_attributes<Op>};
  } else {
    return {&row<Op>, &op_info<Op>, &decode_plain<Op>};
  }
}

/// A row that may read a layer type.
struct Candidate {
  const ErasedRow* erased;
  std::string_view type;
  Versions versions;
  Versions history;

  /// Which version a layer is, or 0 if the row does not read that one.
  int version_for(std::string_view version_text) const {
    const std::string_view domain = erased->row->domain;
    if (!domain.empty()) return version_text == domain ? versions[0] : 0;
    const int opset = opset_named(version_text, type);
    if (opset == 0 || opset > newest_opset) return 0;
    const int version = version_in(opset, history);
    return includes(versions, version) ? version : 0;
  }
};

class RowTable {
 public:
  [[gnu::cold]] explicit RowTable(std::span<const ErasedRow> rows) {
    for (const ErasedRow& erased : rows) {
      if (erased.row != nullptr) add(erased);
    }
  }

  std::span<const Candidate> candidates(std::string_view type) const {
    const auto found = by_type_.find(lower_case(type));
    return found != by_type_.end() ? std::span(found->second) : std::span<const Candidate>();
  }

  /// Nothing if no layers mean the same as the call.
  std::optional<NodeLayers> encode(Node call) const {
    const auto found = by_id_.find(call.op().id);
    if (found == by_id_.end()) return std::nullopt;
    const Row& row = *found->second->row;
    NodeLayers encoding(call, row, found->second->write_attributes);
    if (row.encode != nullptr ? !row.encode(encoding) : !encode_plain(encoding)) return std::nullopt;
    for (const Layer& layer : encoding.layers()) {
      for (const Type& output : layer.outputs) {
        if (!is_writable(output.element_type()) || output.is_quantized()) return std::nullopt;
      }
    }
    return encoding;
  }

 private:
  /// A layer can leave out only its last inputs.
  static bool encode_plain(Encoding& encoding) {
    const Operands operands = encoding.node().inputs();
    for (std::size_t i = 1; i < operands.size(); ++i) {
      if (operands[i] && !operands[i - 1]) return false;
    }
    encoding.plain();
    return true;
  }

  void add(const ErasedRow& erased) {
    const auto [entry, is_new] = by_id_.emplace(erased.info->id, &erased);
    if (entry->second->info->name != erased.info->name)
      fail("node types ", entry->second->info->name, " and ", erased.info->name, " have the same hash");
    if (!is_new) return;
    const Row& row = *erased.row;
    add_candidate(erased, row.name, row.versions);
    add_candidate(erased, row.other_name, row.other_versions[0] != 0 ? row.other_versions : row.versions);
  }

  void add_candidate(const ErasedRow& erased, std::string_view type, const Versions& versions) {
    if (!type.empty())
      by_type_[lower_case(type)].push_back({&erased, type, versions, history_of(type, versions)});
  }

  std::unordered_map<std::string, std::vector<Candidate>> by_type_;
  std::unordered_map<TypeId, const ErasedRow*> by_id_;
};

template <class... Ops>
struct ErasedRows {
  static constexpr std::array<ErasedRow, sizeof...(Ops)> rows{erased_row<Ops>()...};
};

template <class Ops>
const RowTable& table_of() {
  static const RowTable table(Apply<ErasedRows, Ops>::rows);
  return table;
}

}  // namespace graft::openvino::detail
