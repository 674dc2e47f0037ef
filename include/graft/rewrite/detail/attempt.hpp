#pragma once

#include <graft/ir/detail/journal.hpp>
#include <graft/ir/detail/pins.hpp>
#include <graft/ir/detail/uses.hpp>
#include <graft/pattern/build.hpp>

#include <graft/rewrite/detail/inheritance.hpp>
#include <graft/rewrite/pass_config.hpp>
#include <graft/rewrite/rewriter.hpp>

namespace graft::detail::rewrites {

class Attempt;

/// One rule as a run sees it: type erased, configured, and with its score.
struct ActiveRule {
  PassInfo info;
  void* rule = nullptr;
  bool (*match_and_rewrite)(void* rule, NodeData& root, Attempt&) = nullptr;
  bool enabled = true;
  /// Enabled, and its properties allow the current graph.
  bool runs = true;
  const PassConfig::Veto* veto = nullptr;
  std::size_t count = 0;
  int needs_version = 0;
  bool still_firing = false;
};

/// Runs rules' callbacks, and commits or takes back what they ask for. This is what makes rewrites safe.
class Attempt {
 public:
  explicit Attempt(const PassConfig::Observer* observer = nullptr) : observer_(observer) {}

  /// Check everything but change nothing, and say in `reason` why a match was not rewritten.
  void rehearse(std::string& reason) { rewriter_.reason_ = &reason; }

  /// Say in `misfit` why a replacement was refused for its type or shape, which is a fault of its rule.
  void watch(std::string& misfit) { misfit_ = &misfit; }

  /// Is shown a tuple of the replacements before they take effect, and the id of the first new node. It may
  /// rewrite the new nodes, and returns false to refuse them.
  using Review = std::function<bool(Node replacements, std::uint32_t first_new_id)>;
  void submit_to(const Review& review) { review_ = &review; }

  /// For the Error that building a rule's `replacement` has just thrown.
  [[gnu::noinline]] bool cannot_build() try { throw; } catch (const NoReplacement& error) {
    return rewriter_.decline("the replacement cannot be built: ", error.what());
  } catch (const Error& error) {
    return refuse(cat("the replacement cannot be built: ", error.what()));
  }

  [[gnu::always_inline]] bool run(ActiveRule& rule, NodeData& root) {
    rule_ = &rule;
    rewriter_.root_ = &root;
    try {
      return rule.match_and_rewrite(rule.rule, root, *this);
    } catch (...) {
      take_back_and_rethrow();
    }
  }

  /// What the last rewrite asked to have visited next.
  const std::vector<Node>& registered() const { return rewriter_.registered_; }

  /// The pattern has matched. Null if the callback must not run.
  [[gnu::noinline]] Rewriter* begin() {
    NodeData& root = *rewriter_.root_;
    if (rule_->veto != nullptr && (*rule_->veto)(Access::handle(&root))) {
      rewriter_.decline("the PassConfig vetoes it");
      return nullptr;
    }
    rewriter_.move_to(*root.graph);
    rewriter_.registered_.clear();
    store_ = root.graph->store;
    store_->in_callback = true;
    first_new_id_ = store_->next_id;
    return &rewriter_;
  }

  /// The callback has returned.
  [[gnu::noinline, gnu::flatten]] bool finish(bool wanted) {
    store_->in_callback = false;
    const bool accepted = wanted && replacements_fit() && (review_ == nullptr || passes_review()) &&
                          target_has_new_nodes() && spares_pinned_nodes();
    if (!accepted || rewriter_.reason_ != nullptr) {
      take_back();
      return accepted;
    }
    commit();
    ++rule_->count;
    if (observer_ != nullptr) (*observer_)(rule_->info);
    return true;
  }

 private:
  using Replacement = Rewriter::Replacement;

  bool is_new(const NodeData& node) const { return node.id >= first_new_id_; }

  bool replacements_fit() {
    for (const auto [old, with] : rewriter_.replacements_) {
      if ((old == with || old->type != with->type) && !fits(*old, *with)) return false;
    }
    return true;
  }

  [[gnu::noinline]] bool fits(const NodeData& old, const NodeData& with) {
    if (&old == &with) return rewriter_.decline("the replacement is the node itself");
    return compatible(old.type, with.type) ||
           refuse(cat("the replacement is ", with.type, ", but the node is ", old.type));
  }

  bool refuse(const std::string& misfit) {
    if (misfit_ != nullptr) *misfit_ = misfit;
    return rewriter_.decline(misfit);
  }

  [[gnu::noinline]] bool passes_review() {
    std::vector<Replacement>& replacements = rewriter_.replacements_;
    std::vector<Node> values(replacements.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = Access::handle(replacements[i].with);
    const Node holder = rewriter_.call(op::MakeTuple{}, values);
    const auto take_stock = [&] {
      for (std::size_t i = 0; i < values.size(); ++i) replacements[i].with = Access::raw(holder.input(i));
      made_ = new_nodes_under(made_, first_new_id_);
      made_.pop_back();
      unmake(Access::live(holder));
    };
    try {
      const bool passes = (*review_)(holder, first_new_id_);
      take_stock();
      return passes;
    } catch (...) {
      take_stock();
      throw;
    }
  }

  bool spares_pinned_nodes() {
    if (!has_pins(*store_)) return true;
    std::vector<const NodeData*> old, with;
    for (const Replacement& replacement : rewriter_.replacements_) {
      old.push_back(replacement.old);
      with.push_back(replacement.with);
    }
    return !disturbs_pinned(old, with) ||
           rewriter_.decline(
               "the file's sharding, annotations or training steps speak of a node that would go");
  }

  bool target_has_new_nodes() {
    const Target& target = store_->target;
    return target.format().empty() || target_has_all(target, made_);
  }

  [[gnu::noinline]] bool target_has_all(const Target& target, const std::vector<Node>& nodes) {
    for (const Node node : nodes) {
      if (node.is<Body>() && !target_has_all(target, (*node.as<Body>()).nodes())) return false;
      if (node.is<Body>() || node.is<Parameter>() || node.is<op::Return>() || node.is<op::MakeTuple>())
        continue;
      const auto first = target.first_version(node);
      if (!first) return rewriter_.decline(target.format(), " has no such ", node.op().name);
      if (*first <= target.version()) continue;
      rule_->needs_version = std::max(rule_->needs_version, *first);
      return rewriter_.decline(node.op().name, " needs ", target.format(), " ", *first,
                               ", and the model is at ", target.version());
    }
    return true;
  }

  void commit() {
    std::vector<Replacement>& replacements = rewriter_.replacements_;
    if (replacements.size() == 1 && replacements[0].with->op_id != type_id<op::MakeTuple>) {
      commit_one(replacements[0]);
    } else {
      commit_together();
    }
    replacements.clear();
    for (; !made_.empty(); made_.pop_back()) drop_if_dead(*Access::raw(made_.back()));
  }

  void commit_one(Replacement replacement) {
    NodeData& old = *replacement.old;
    NodeData& with = *replacement.with;
    if (made_.size() == 1 && &old == rewriter_.root_ && is_new(with)) take_place_of(with, old);
    const bool refines = tells_more(replacement);
    redirect(old, with, [refines](Edge& use) {
      if (refines) use.user->outdated = true;
    });
    hand_over(replacement, made_);
    retire(replacement);
  }

  [[gnu::noinline]] void commit_together() {
    std::vector<Replacement>& replacements = rewriter_.replacements_;
    for (const Replacement asked : std::vector(replacements)) {
      if (asked.with->op_id == type_id<op::MakeTuple>) replace_members(asked);
    }
    redirect_together();
    // Every new call stands for every old node, but for very many of both that would take quadratic time.
    constexpr std::size_t most_shared = 32;
    for (std::size_t i = 0; i < replacements.size(); ++i) {
      const Node with = Access::handle(replacements[i].with);
      if (i < most_shared) {
        hand_over(replacements[i], made_);
      } else {
        hand_over(replacements[i], {&with, is_new(*replacements[i].with) ? 1U : 0U});
      }
    }
    // Members come last, and must be gone before their tuple can go.
    for (; !replacements.empty(); replacements.pop_back()) retire(replacements.back());
  }

  /// Whether users might infer more from the replacement.
  static bool tells_more(const Replacement& replacement) {
    return replacement.with->kind == NodeKind::constant || replacement.with->type != replacement.old->type;
  }

  void replace_members(Replacement tuple) {
    for_each_use(*tuple.old, [&](const Edge& use) {
      if (use.user->op_id != type_id<op::TupleGetItem> || is_new(*use.user)) return;
      const auto index = static_cast<std::size_t>(op_at<op::TupleGetItem>(use.user->payload).index);
      rewriter_.replace(Access::handle(use.user), Access::handle(tuple.with->input_or_null(index)));
    });
  }

  void redirect_together() {
    Journal journal;
    try {
      for (const auto [old, with] : rewriter_.replacements_) journal.replace(*old, *with);
    } catch (...) {
      journal.undo();
      throw;
    }
    for (const EdgeChange& change : journal.changed_edges()) change.user->outdated = true;
  }

  static const NodeData& operation_of(const NodeData& value) {
    return value.op_id == type_id<op::TupleGetItem> ? *value.edges[0].value : value;
  }

  void hand_over(const Replacement& replacement, std::span<const Node> heirs) {
    auto& [old, with] = replacement;
    // A node that was there before, or that only wraps the old one, has no claim to its names.
    if (is_new(*with) && old->use_count == 0) {
      if (with->name.empty()) with->name = old->name;
      if (with->label.empty()) with->label = old->label;
      NodeData* tuple = with->op_id == type_id<op::TupleGetItem> ? with->edges[0].value : nullptr;
      if (tuple != nullptr && is_new(*tuple) && tuple->label.empty()) tuple->label = operation_of(*old).label;
    }
    if (!old->is_annotated()) return;
    for (const Node node : heirs) {
      NodeData& heir = *Access::raw(node);
      if (&heir == with || heir.kind == NodeKind::call) inherit(heir, *old, rule_->info.name);
    }
  }

  void retire(const Replacement& replacement) {
    NodeData& old = *replacement.old;
    NodeData& with = *replacement.with;
    if (!is_dead(old)) return;
    drop(old, [&](const NodeData& node) {
      if (&node != &old && node.kind == NodeKind::call && is_new(with) && !is_new(node) && !with.dropped)
        inherit(with, node, rule_->info.name);
    });
  }

  [[gnu::noinline]] void take_back() {
    rewriter_.replacements_.clear();
    rewriter_.registered_.clear();
    for (; !made_.empty(); made_.pop_back()) {
      if (made_.back().is_alive()) unmake(*Access::raw(made_.back()));
    }
  }

  [[noreturn, gnu::cold, gnu::noinline]] void take_back_and_rethrow() {
    if (store_ != nullptr) store_->in_callback = false;
    take_back();
    try {
      throw;
    } catch (const Error& error) {
      throw error.within(cat(rule_->info.name, " at ", rewriter_.root()));
    }
  }

  std::vector<Node> made_;
  Rewriter rewriter_{made_};
  const PassConfig::Observer* observer_;
  const Review* review_ = nullptr;
  std::string* misfit_ = nullptr;
  ActiveRule* rule_ = nullptr;
  Store* store_ = nullptr;
  std::uint32_t first_new_id_ = 0;
};

/// Rules leave unused nodes alone: a replacement for one would be dropped at once.
inline bool is_in_use(const NodeData& node) { return node.use_count != 0 || is_return(node); }

}  // namespace graft::detail::rewrites
