#pragma once

#include <graft/ir/builder.hpp>
#include <graft/pattern/base.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

namespace detail::rewrites {
class Attempt;
}

/// What a rule's callback builds with. Nothing takes effect until the callback returns true; if it returns
/// false or throws, the graph is as it was.
///
/// The rewrite is then refused if a replacement provably has another type or shape, or the model's target
/// lacks a new node. Otherwise the replacement takes over the old node's users, names and annotations.
/// Matched nodes that have other users stay, and the rest are dropped.
class Rewriter : public Builder {
 public:
  /// The node that the whole pattern matched. New nodes go into its graph.
  Node root() const { return detail::ir::Access::handle(root_); }

  /// The model's target, for a rule whose result depends on the format.
  const Target& target() const { return root_->graph->store->target; }

  /// Replaces the root. It returns true, so that a callback can end with `return rewriter.replace(node)`.
  bool replace(Node replacement) { return replace(root(), replacement); }

  template <pattern::Pattern P>
  bool replace(const P& /*pattern*/) {
    static_assert(
        !sizeof(P),
        "graft: call<Op>(...) makes a pattern; to make a node in a callback, write rewriter.call<Op>(...)");
    return false;
  }

  /// Replaces any node. For one with several results, pass a MakeTuple.
  bool replace(Node old, Node replacement) {
    replacements_.push_back({&detail::ir::Access::live(old), &detail::ir::Access::live(replacement)});
    return true;
  }

  /// Returns false, with a reason for `explain`: `return rewriter.decline("the scale varies over the
  /// image")`.
  template <class... Parts>
  bool decline(const Parts&... reason) {
    if (reason_ != nullptr) *reason_ = detail::cat(reason...);
    return false;
  }

  /// Has the running GraphRewrite visit `node` next. Register producers before their users.
  template <std::derived_from<Node> Handle>
  Handle register_new_node(Handle node) {
    registered_.push_back(node);
    return node;
  }

  /// A rule cannot change a graph's interface.
  void parameter(auto&&...) = delete;
  void outputs(auto&&...) = delete;

  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;

 private:
  friend detail::rewrites::Attempt;

  struct Replacement {
    detail::ir::NodeData* old;
    detail::ir::NodeData* with;
  };

  explicit Rewriter(std::vector<Node>& made) : Builder(made) {}

  detail::ir::NodeData* root_ = nullptr;
  std::vector<Replacement> replacements_;
  std::vector<Node> registered_;
  std::string* reason_ = nullptr;
};

}  // namespace graft
