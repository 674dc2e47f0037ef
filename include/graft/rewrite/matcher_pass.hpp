#pragma once

#include <graft/rewrite/detail/sweep.hpp>
#include <string>
#include <vector>

namespace graft {
namespace detail::rewrites {

template <class P, class Callback>
struct InPlaceRule {
  P pattern;
  Callback callback;

  template <class... Arguments>
  auto rewrite(Arguments&... arguments) -> decltype(callback(arguments...)) {
    return callback(arguments...);
  }
};

}  // namespace detail::rewrites

/// One rule as an object. Make it from a rule type, `MatcherPass<FuseGelu>{}`, or in place:
///
///     MatcherPass pass("DropNeg", call<op::Neg>(call<op::Neg>(any<"x">)),
///                      [&](const auto& match, Rewriter& rewriter) { ... });
template <Rule R>
class MatcherPass {
 public:
  using Passes = TypeList<R>;

  MatcherPass() = default;
  explicit MatcherPass(R rule) : rule_(std::move(rule)) {}

  /// A rule from a pattern and a callback, which may be a lambda with captures.
  template <pattern::Pattern P, class Callback>
  MatcherPass(std::string name, const P& pattern, Callback callback, PassProperties properties = {})
      : rule_{pattern, std::move(callback)}, name_(std::move(name)), properties_(properties) {}

  /// Tries the rule with this one node as its root, whatever its properties. The node must be in use.
  bool apply(Node node) {
    new_nodes_.clear();
    detail::ir::NodeData& root = detail::ir::Access::live(node);
    detail::rewrites::ActiveRule active = detail::rewrites::activate(rule_, info());
    detail::rewrites::Attempt attempt;
    if (!detail::rewrites::is_in_use(root) || !attempt.run(active, root)) return false;
    new_nodes_ = attempt.registered();
    return true;
  }

  /// One forward sweep with this rule alone.
  Report run(Model& model, const PassConfig& config = {}) {
    return detail::rewrites::sweep(*this, detail::rewrites::Direction::forward, model, config);
  }

  /// The nodes that the last `apply` passed to `Rewriter::register_new_node`, in order.
  const std::vector<Node>& new_nodes() const { return new_nodes_; }
  void clear_new_nodes() { new_nodes_.clear(); }

  /// The rule's pattern.
  const auto& matcher() const { return rule_.pattern; }
  /// The rule itself, whose fields are its options.
  R& rule() { return rule_; }

  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }
  const PassProperties& properties() const { return properties_; }
  /// Its `id` is the rule type's, which is how a PassConfig knows the pass under any name.
  PassInfo info() const {
    return {pass_info<R>.id, name_, pass_info<R>.description, properties_, pass_info<R>.synopsis};
  }

  template <class Visit>
  void for_each_pass(Visit&& visit) {
    visit(rule_, info());
  }

 private:
  R rule_{};
  std::string name_{pass_info<R>.name};
  PassProperties properties_ = pass_info<R>.properties;
  std::vector<Node> new_nodes_;
};

template <pattern::Pattern P, class Callback>
MatcherPass(std::string, P, Callback, PassProperties = {})
    -> MatcherPass<detail::rewrites::InPlaceRule<P, Callback>>;

}  // namespace graft
