#pragma once

#include <cstdint>
#include <graft/ir/detail/journal.hpp>
#include <utility>
#include <vector>

namespace graft {

class Transaction;

namespace detail::ir {
inline void commit_but_for_wide_calls(Transaction& transaction);
}

/// Edits that take effect together. Nothing changes until `commit`, and a transaction that is never committed
/// does nothing. FuncGraphManager describes each edit, and its `transact` makes one of these.
class Transaction {
 public:
  void replace(Node old, Node replacement) { edits_.push_back({Kind::replace, old, 0, replacement, {}}); }
  void set_edge(Node user, std::size_t index, Node value) {
    edits_.push_back({Kind::set_edge, user, index, value, {}});
  }
  void add_edge(Node user, Node value) { edits_.push_back({Kind::add_edge, user, 0, value, {}}); }
  void set_type(Parameter parameter, Type type) {
    edits_.push_back({Kind::set_type, parameter, 0, {}, std::move(type)});
  }

  /// Applies the edits in order, updates types, and only then drops what lost its last use.
  /// If an edit is refused or types no longer fit, it throws and the graph is as it was.
  void commit() { commit_up_to(SIZE_MAX); }

 private:
  friend class FuncGraphManager;
  friend void detail::ir::commit_but_for_wide_calls(Transaction& transaction);

  enum class Kind : std::uint8_t { replace, set_edge, add_edge, set_type };

  struct Edit {
    Kind kind;
    Node node;
    std::size_t index;
    Node value;
    Type type;
  };

  explicit Transaction(const detail::ir::Store& store) : store_(&store) {}

  void commit_up_to(std::size_t widest_inferred) {
    const std::vector<Edit> edits = std::exchange(edits_, {});
    detail::ir::check_editable(*store_);
    detail::ir::Journal journal;
    try {
      for (const Edit& edit : edits) apply(edit, journal);
      journal.infer_types(widest_inferred);
    } catch (...) {
      journal.undo();
      throw;
    }
    for (detail::ir::NodeData* node : journal.displaced()) detail::ir::drop_if_dead(*node);
  }

  detail::ir::NodeData& own(Node node) const {
    detail::ir::NodeData& data = detail::ir::Access::live(node);
    if (data.graph->store != store_) detail::ir::fail_at(data, {"it belongs to another model"});
    return data;
  }

  void apply(const Edit& edit, detail::ir::Journal& journal) const {
    detail::ir::NodeData& node = own(edit.node);
    detail::ir::NodeData* value = edit.value ? &own(edit.value) : nullptr;
    switch (edit.kind) {
      case Kind::replace: return journal.replace(node, own(edit.value));
      case Kind::set_edge: return journal.set_edge(node, edit.index, value);
      case Kind::add_edge: return journal.add_edge(node, value);
      case Kind::set_type: return journal.set_type(node, edit.type);
    }
  }

  const detail::ir::Store* store_;
  std::vector<Edit> edits_;
};

/// For one of many transactions that replace values by equal ones. Calls with very many operands are left to
/// `refresh_type`, since inferring one again for each of them would take quadratic time.
inline void detail::ir::commit_but_for_wide_calls(Transaction& transaction) { transaction.commit_up_to(128); }

}  // namespace graft
