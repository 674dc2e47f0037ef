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

/// What a rule's callback edits the graph with. It is a Builder, so `call`, `constant`, `scalar` and
/// `element` make new nodes, and `replace` puts them in place:
///
///     static bool rewrite(Node x, Constant weights, Rewriter& rewriter) {
///       if (weights->rank() != 1) return rewriter.decline("the weights are not a vector");
///       return rewriter.replace(rewriter.call<op::Mul>(x, weights));
///     }
///
/// Nothing takes effect until the callback returns true. If it returns false or throws, the graph is as it
/// was, and after a false the pattern's other ways of matching are tried. The rewrite is also refused if a
/// replacement provably has another type or shape, or if the model's Target lacks a new node. The Report then
/// gives any later version of the format that would allow it.
///
/// Otherwise the replacement takes over the old node's users, and a new node also its name and label. It
/// inherits the scope, metadata, user data, debug info and interpret flags, first from the old node and then
/// from the other nodes that go. Matched nodes that have other users stay, and the rest are dropped. Types
/// downstream are inferred again if the replacement's type is more precise.
class Rewriter : public Builder {
 public:
  /// The node that the whole pattern matched. New nodes go into its graph.
  Node root() const { return detail::ir::Access::handle(root_); }

  /// The model's target, for a rule whose result depends on the format.
  const Target& target() const { return root_->graph->store->target; }

  /// Replaces the root. It returns true, so that a callback can end with `return rewriter.replace(node)`.
  bool replace(Node replacement) { return replace(root(), replacement); }

  /// Exists only to give a clear compile error where a pattern is passed instead of a node.
  template <pattern::Pattern P>
  bool replace(const P& /*pattern*/) {
    static_assert(
        !sizeof(P),
        "graft: call<Op>(...) makes a pattern; to make a node in a callback, write rewriter.call<Op>(...)");
    return false;
  }

  /// Replaces any node, not only the root. Call it once for each node, such as each root of a `together`
  /// pattern; all replacements take effect together. It returns true.
  ///
  /// To replace a call that has several results, pass a tuple with a value for each:
  ///
  ///     return rewriter.replace(split, rewriter.call<op::MakeTuple>(first, second));
  bool replace(Node old, Node replacement) {
    replacements_.push_back({&detail::ir::Access::live(old), &detail::ir::Access::live(replacement)});
    return true;
  }

  /// Returns false, and records the reason for `explain`. The parts are joined into one text, and may be
  /// strings, numbers, nodes, shapes or types: `return rewriter.decline("the rank is ", rank);`
  template <class... Parts>
  bool decline(const Parts&... reason) {
    if (reason_ != nullptr) *reason_ = detail::cat(reason...);
    return false;
  }

  /// Makes the running GraphRewrite try its rules on `node` next; otherwise a sweep skips new nodes. Register
  /// operands before their users. It returns `node`. Rules that keep registering each other's input are
  /// stopped after 100 visits for each node, and reported.
  template <std::derived_from<Node> Handle>
  Handle register_new_node(Handle node) {
    registered_.push_back(node);
    return node;
  }

  /// Deleted, because a rule cannot add an input to a graph.
  void parameter(auto&&...) = delete;
  /// Deleted, because a rule cannot change which outputs a graph has.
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
