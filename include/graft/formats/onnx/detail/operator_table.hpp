#pragma once

// An op set with its C++ types erased, so that the reader and the writer are not templates.

#include <graft/core/type_list.hpp>
#include <graft/formats/onnx/detail/erased_row.hpp>
#include <graft/formats/onnx/detail/name_table.hpp>
#include <graft/formats/onnx/detail/wire.hpp>
#include <span>
#include <unordered_map>

namespace graft::onnx::detail {

using Kind = Difference::Kind;

/// A value of a node type chosen at run time.
class ErasedOp {
 public:
  ErasedOp() = default;
  ErasedOp(const ErasedOp&) = delete;
  ErasedOp& operator=(const ErasedOp&) = delete;
  ~ErasedOp() { release(); }

  void reset(const ErasedRow& type) {
    release();
    if (type.construct == nullptr) return;
    storage_.resize(std::max(storage_.size(), type.info->size));
    type.construct(storage_.data());
    type_ = &type;
  }

  bool set(std::string_view name, const AttributeValue& value) {
    return type_ != nullptr && type_->set(storage_.data(), name, value);
  }

  const void* get() const { return storage_.data(); }

 private:
  void release() {
    if (type_ != nullptr) std::exchange(type_, nullptr)->info->destroy(storage_.data());
  }

  const ErasedRow* type_ = nullptr;
  std::vector<std::byte> storage_;
};

inline bool became_operand(const Difference& difference) {
  return difference.kind >= Kind::integers_became_operand && difference.kind <= Kind::count_became_operand;
}

/// Whether files of this opset have no input for the difference's operand.
inline bool hides_operand(const Difference& difference, int opset) {
  return opset < difference.opset && (became_operand(difference) || difference.kind == Kind::added_operand ||
                                      difference.kind == Kind::graph_attribute);
}

struct Operator : ErasedRow {
  std::size_t index = 0;
  std::span<const Difference> differences;
  std::vector<Attribute> defaults;
  /// The next one that has the same name.
  const Operator* namesake = nullptr;

  bool gives_tuple() const { return row->outputs.max > 1; }

  bool has_input_for(std::size_t operand, int opset) const {
    for (const Difference& difference : differences) {
      if (difference.operand == operand && hides_operand(difference, opset)) return false;
    }
    return true;
  }
};

class OperatorTable {
 public:
  [[gnu::cold]] explicit OperatorTable(std::span<const ErasedRow> rows) {
    operators_.reserve(rows.size());
    for (const ErasedRow& erased : rows) {
      if (erased.info != nullptr) add(erased);
    }
  }

  OperatorTable(const OperatorTable&) = delete;
  OperatorTable& operator=(const OperatorTable&) = delete;

  std::size_t size() const { return operators_.size(); }
  const Operator& operator[](std::size_t index) const { return operators_[index]; }

  /// The first of that name, in any domain. Null if there is none.
  const Operator* find(std::string_view name) const {
    Operator* const* found = by_name_.find(name);
    return found != nullptr ? *found : nullptr;
  }

  const Operator* find(Node call) const {
    const auto found = by_id_.find(call.op().id);
    return found != by_id_.end() ? found->second : nullptr;
  }

 private:
  void add(const ErasedRow& erased) {
    if (const auto found = by_id_.find(erased.info->id); found != by_id_.end()) {
      if (found->second->info->name == erased.info->name) return;
      fail("node types ", found->second->info->name, " and ", erased.info->name, " have the same hash");
    }
    Operator& added = operators_.emplace_back();
    static_cast<ErasedRow&>(added) = erased;
    added.index = operators_.size() - 1;
    added.differences = erased.row->differences;
    while (!added.differences.empty() && added.differences.back().kind == Kind::none)
      added.differences = added.differences.first(added.differences.size() - 1);
    if (erased.construct != nullptr) {
      ErasedOp op;
      op.reset(erased);
      added.defaults = erased.info->attributes(op.get());
    }
    by_id_.emplace(erased.info->id, &added);
    link_by_name(added);
  }

  /// A row that has ended comes last, as the fallback for what its successor cannot hold.
  void link_by_name(Operator& added) {
    const auto [first, is_new] = by_name_.insert(added.row->name, &added);
    if (is_new) return;
    if (added.row->until >= (*first)->row->until) {
      added.namesake = std::exchange(*first, &added);
    } else {
      added.namesake = std::exchange((*first)->namesake, &added);
    }
  }

  std::vector<Operator> operators_;
  NameTable<Operator*> by_name_;
  std::unordered_map<TypeId, const Operator*> by_id_;
};

template <class Ops>
const OperatorTable& table_of() {
  static const OperatorTable table(Apply<ErasedRows, Ops>::rows);
  return table;
}

}  // namespace graft::onnx::detail
