#pragma once

// What the reader keeps for the writer. None of it bears on what a node means: the writer takes a form from
// here only after checking that it says what the graph does.

#include <filesystem>
#include <graft/formats/onnx/detail/operator_table.hpp>
#include <graft/formats/onnx/detail/value_info.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>

namespace graft::onnx::detail {

inline constexpr std::string_view format_name = "onnx";
inline constexpr Spelling constant_spelling{format_name, "Constant"};

/// An Opaque in this domain is an initializer that a Tensor cannot hold. `encoded` is its field of the graph.
inline constexpr std::string_view initializer_domain = "graft.initializer";

/// Before this, every initializer had to be listed as an input too.
inline constexpr std::int64_t first_ir_with_defaults = 4;

inline bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }
inline bool is_known_opset(int opset) { return opset >= oldest_opset && opset <= newest_opset; }

/// The IR version that came out with an opset.
inline std::int64_t ir_version_for(int opset) {
  constexpr std::array first_opsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  std::int64_t version = 3;
  for (const int first : first_opsets) version += opset >= first ? 1 : 0;
  return version;
}

struct Import {
  std::string_view domain;
  int version = 0;
  std::string_view original;
};

inline Import decode_import(std::string_view message) {
  const std::int64_t version = integer_field(message, ImportField::version);
  if (version < 0 || version >= INT_MAX) fail("there is no opset ", version);
  return {bytes_field(message, ImportField::domain), static_cast<int>(version), message};
}

inline Message encode_import(const Import& import) {
  Message out;
  if (import.original.empty()) out.add_bytes(ImportField::domain, import.domain);
  out.borrow_except(import.original, {ImportField::version});
  out.add_integer(ImportField::version, import.version);
  return out;
}

/// Zero if the domain is not imported.
inline int imported_version(std::span<const Import> imports, std::string_view domain) {
  int version = 0;
  for (const Import& import : imports) {
    if (is_standard(domain) ? is_standard(import.domain) : import.domain == domain) version = import.version;
  }
  return version;
}

/// The messages that nodes were read from, by node id.
class Originals {
 public:
  void set(Node node, std::string_view message) {
    const std::size_t id = node.id_through_copies();
    if (id >= messages_.size()) messages_.resize(id + 1);
    messages_[id] = message;
  }

  /// Empty if none was kept.
  std::string_view of(Node node) const {
    return node.id_through_copies() < messages_.size() ? messages_[node.id_through_copies()] : "";
  }

 private:
  std::vector<std::string_view> messages_;
};

/// Differs after any edit that adds or drops a node.
struct Census {
  std::size_t alive = 0;
  std::size_t made = 0;

  static Census of(FuncGraph graph) {
    return {FuncGraphManager::manage(graph).node_count(), Access::live(graph).store->next_id};
  }

  friend bool operator==(const Census&, const Census&) = default;
};

/// What stays the same when a model's opset is raised.
struct FileRecord {
  std::shared_ptr<const void> owner;
  std::filesystem::path path;
  std::vector<std::filesystem::path> side_files;
  std::vector<std::string_view> other_fields;
  /// Only nodes with more to them than a name, an operator, inputs and outputs are here.
  Originals nodes;
  Originals initializers;
};

struct ModelSource {
  std::shared_ptr<const FileRecord> file;
  const OperatorTable* table = nullptr;
  std::int64_t ir_version = 0;
  std::vector<Import> imports;
  std::vector<std::string> functions;
  std::vector<std::string> training_info;
  Census as_read;
};

/// After an edit that the census cannot see.
inline void mark_as_changed(Model& model) {
  const auto* source = model.user_data().get<ModelSource>();
  if (source == nullptr) return;
  ModelSource changed = *source;
  changed.as_read = {};
  model.user_data().set(std::move(changed));
}

/// In a model's user data, asks for a value_info of each value.
struct DeclaresAllTypes {};

/// In the user data of a call to which ONNX's inference gives other sizes than it has.
struct HasDisputedSizes {};

struct Declaration {
  std::string_view message;
  /// An input's type when it was read.
  Type type;
  /// An input that is only there because old files list their weights.
  bool is_weight = false;
  /// An initializer that training steps assign to. It is a parameter, but no input of the file.
  bool is_trained = false;
};

struct GraphSource {
  std::shared_ptr<const void> owner;
  std::vector<Declaration> inputs;
  std::vector<std::string_view> outputs;
  std::vector<Declaration> value_info;
  std::vector<std::string_view> annotations;
  /// Initializers that annotations name, which stay though no node uses them.
  std::vector<std::pair<std::string, Tensor>> pinned;
  /// The names of the training steps' own values.
  std::vector<std::string> reserved_names;
  /// Encoded, and self-contained.
  std::string other_fields;
};

}  // namespace graft::onnx::detail
