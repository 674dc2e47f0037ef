#pragma once

// Rules for chains of Slice, Split and Concat.

#include <graft/ir/detail/uses.hpp>
#include <graft/passes/detail/cuts.hpp>
#include <graft/rewrite.hpp>
#include <map>

namespace graft::passes {
namespace detail {

/// A Slice's bounds, if they are all numbers.
inline std::optional<std::vector<SliceBounds>> constant_bounds(Node slice) {
  auto all = known_slice_bounds(slice.inputs());
  const auto is_constant = [](const SliceBounds& b) {
    return b.start.is_constant() && b.end.is_constant() && b.step.is_constant();
  };
  return all && std::all_of(all->begin(), all->end(), is_constant) ? all : std::nullopt;
}

/// Makes `inner` take what `outer` takes of it. False unless both go forward from known places.
inline bool narrow(SliceBounds& inner, const SliceBounds& outer, const Dim& size) {
  if (!size.is_constant() || !inner.step.is(1) || at_most(1, outer.step) != Truth::yes) return false;
  const auto [first, count] = slice_of(*size.constant(), inner);
  inner = {inner.axis, forward_index(outer.start, count) + first, forward_index(outer.end, count) + first,
           outer.step};
  return inner.start.is_constant() && inner.end.is_constant();
}

/// The Slices in one graph that cut one axis of a value.
class SiblingSlices {
 public:
  SiblingSlices(const Cut& cut, FuncGraph graph) : whole_(cut.whole), axis_(cut.axis), graph_(graph) {}

  /// Whether a sibling that starts the axis, too, was made before this one.
  bool has_earlier_start(Node slice) const {
    return !searches_graph() && any_earlier_use({slice, 0}, [&](const Use& use) {
      const auto cut = cut_by(use.user);
      return cut && cut->start == 0;
    });
  }

  /// Each row of Slices that follow each other along all of the axis becomes a Split. False if there is none.
  bool replace_rows(Rewriter& rewriter) {
    for (const Node node : searches_graph() ? graph_.nodes() : newest_users(whole_, whole_.use_count())) {
      if (const auto cut = cut_by(node)) parts_.try_emplace({cut->start, node.id()}, node, cut->end);
    }
    bool found = false;
    while (replace_row(rewriter)) found = true;
    return found;
  }

 private:
  /// A small body is quicker to search than the users of a value that many bodies share.
  bool searches_graph() const { return graph_.node_count() < whole_.use_count(); }

  std::optional<Cut> cut_by(Node node) const {
    if (!node.is<op::Slice>() || node.input(0) != whole_ || node.graph() != graph_ || node.use_count() == 0)
      return std::nullopt;
    const auto cut = cut_of(node);
    return cut && cut->axis == axis_ ? cut : std::nullopt;
  }

  bool replace_row(Rewriter& rewriter) {
    std::vector<Node> slices;
    Extents sizes;
    for (std::int64_t reached = 0; !whole_.shape().dims()[axis_].is(reached);) {
      const auto next = parts_.lower_bound({reached, 0});
      if (next == parts_.end() || next->first.first != reached) return false;
      const auto [slice, end] = next->second;
      slices.push_back(slice);
      sizes.push_back(end - std::exchange(reached, end));
      parts_.erase(next);
    }
    if (slices.size() < 2) return false;
    const op::Split split{static_cast<std::int64_t>(axis_), std::ssize(slices)};
    const Node parts = rewriter.call(split, whole_, Tensor::list(sizes));
    for (std::size_t i = 0; i < slices.size(); ++i) rewriter.replace(slices[i], rewriter.element(parts, i));
    return true;
  }

  Node whole_;
  std::size_t axis_;
  FuncGraph graph_;
  /// Each Slice that is in no row yet and its end, by its start and its id.
  std::map<std::pair<std::int64_t, std::uint32_t>, std::pair<Node, std::int64_t>> parts_;
};

/// `cut_of(part)`, without adding up a Split's earlier parts again if `previous` is the last of them.
inline std::optional<Cut> cut_after(Node part, Node previous, const Cut& previous_cut) {
  const auto item = part.as<op::TupleGetItem>(), before = previous.as<op::TupleGetItem>();
  if (!item || !before || item.input(0) != before.input(0) || item->index != before->index + 1)
    return cut_of(part);
  const auto size = item.shape()[static_cast<std::int64_t>(previous_cut.axis)].constant();
  if (!size) return std::nullopt;
  return Cut{previous_cut.whole, previous_cut.axis, previous_cut.end, previous_cut.end + *size};
}

/// The value that a Concat puts together again from its parts, in order. Empty if it does not.
inline Node rejoined(Call<op::Concat> concat) {
  const Node first = concat.input(0);
  const Node whole = (first.is<op::TupleGetItem>() ? first.input(0) : first).input(0);
  const std::size_t rank = concat.shape().rank(), axis = normalize_axis(concat->axis, rank);
  if (!whole || !whole.shape().has_rank(rank) || equal(whole.shape(), concat.shape()) == Truth::no) return {};
  Node previous;
  Cut reached;
  for (const Node operand : concat.inputs()) {
    const auto cut = cut_after(operand, std::exchange(previous, operand), reached);
    if (!cut || cut->whole != whole || cut->start != reached.end || cut->axis != axis) return {};
    reached = *cut;
  }
  return whole.shape().dims()[axis].is(reached.end) ? whole : Node();
}

}  // namespace detail

struct MergeSlices {
  static constexpr std::string_view description = "Two Slices become one";
  static constexpr auto pattern =
      call<op::Slice>(bind<"inner">(call<op::Slice>(rest<>).where(used_once)), rest<>);

  static bool rewrite(Node inner, Rewriter& rewriter) {
    auto merged = detail::constant_bounds(inner);
    const auto outer = detail::constant_bounds(rewriter.root());
    if (!merged || !outer) return rewriter.decline("the bounds are not constant");
    for (const detail::SliceBounds& bounds : *outer) {
      const auto same = std::find_if(merged->begin(), merged->end(),
                                     [&](const detail::SliceBounds& b) { return b.axis == bounds.axis; });
      if (same == merged->end()) {
        merged->push_back(bounds);
      } else if (!detail::narrow(*same, bounds, inner.input(0).shape().dims()[bounds.axis])) {
        return rewriter.decline("both cut axis ", bounds.axis, ", which is dynamic or strided");
      }
    }
    std::array<Extents, 4> lists;
    for (const auto& [axis, start, end, step] : *merged) {
      lists[0].push_back(*start.constant());
      lists[1].push_back(*end.constant());
      lists[2].push_back(static_cast<std::int64_t>(axis));
      lists[3].push_back(*step.constant());
    }
    // Before opset 10 ONNX has no steps.
    const bool has_steps = lists[3] != Extents(merged->size(), 1);
    std::vector operands{inner.input(0)};
    for (const Extents& list : std::span(lists).first(has_steps ? 4 : 3))
      operands.push_back(rewriter.constant(Tensor::list(list)));
    return rewriter.replace(rewriter.call(op::Slice{}, operands));
  }
};

struct SlicesAsSplit {
  static constexpr std::string_view description = "Slices that together cover an axis become one Split";
  static constexpr auto pattern = call<op::Slice>(any<>(!used_once), rest<>);

  /// The first Slice that starts an axis makes all the rows, so that the others need not list them again.
  static bool rewrite(Rewriter& rewriter) {
    if (const auto cut = detail::cut_of(rewriter.root()); cut && cut->start == 0) {
      detail::SiblingSlices siblings(*cut, rewriter.graph());
      if (!siblings.has_earlier_start(rewriter.root()) && siblings.replace_rows(rewriter)) return true;
    }
    return rewriter.decline("it does not start a row of slices that cover an axis");
  }
};

/// A Concat of more than 128 parts is not merged into the next.
struct MergeConcats {
  static constexpr std::string_view description =
      "Flattens nested Concats, drops empty parts, and undoes a split that is joined again";
  static constexpr auto pattern = call<op::Concat>(rest<>).where(has_static_rank);

  static bool rewrite(Call<op::Concat> concat, Rewriter& rewriter) {
    if (const Node whole = detail::rejoined(concat)) return rewriter.replace(whole);
    const std::size_t axis = normalize_axis(concat->axis, concat.shape().rank());
    // Each link of a chain lists all earlier parts again, which takes memory as the square of its length.
    constexpr std::size_t most_parts = 128;
    std::vector<Node> operands;
    for (const Node operand : concat.inputs()) {
      const auto inner = operand.as<op::Concat>();
      if (inner && inner.use_count() == 1 && inner.inputs().size() <= most_parts &&
          normalize_axis(inner->axis, concat.shape().rank()) == axis) {
        for (const Node part : inner.inputs()) operands.push_back(part);
      } else if (!operand.shape()[concat->axis].is(0)) {
        operands.push_back(operand);
      }
    }
    if (operands.empty() || operands == concat.inputs().to_vector())
      return rewriter.decline("there is nothing to merge");
    return rewriter.replace(rewriter.call(*concat, operands));
  }
};

}  // namespace graft::passes
