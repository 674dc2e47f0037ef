#pragma once

// Rules for chains of Slice, Split and Concat.

#include <graft/passes/detail/cuts.hpp>
#include <graft/rewrite.hpp>

namespace graft {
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

inline bool merge_slices(Node inner, Rewriter& rewriter) {
  auto merged = constant_bounds(inner);
  const auto outer = constant_bounds(rewriter.root());
  if (!merged || !outer) return rewriter.decline("the bounds are not constant");
  for (const SliceBounds& bounds : *outer) {
    const auto same = std::find_if(merged->begin(), merged->end(),
                                   [&](const SliceBounds& b) { return b.axis == bounds.axis; });
    if (same == merged->end()) {
      merged->push_back(bounds);
    } else if (!narrow(*same, bounds, inner.input(0).shape().dims()[bounds.axis])) {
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

/// The Slices of `cut.whole`, in one graph, that follow each other along all of its axis. Empty if there is a
/// gap.
inline std::vector<Node> tiling_slices(const Cut& cut, FuncGraph graph) {
  std::vector<std::pair<Cut, Node>> parts;
  for (const Use& use : cut.whole.users()) {
    const auto part = use.index == 0 && use.user.is<op::Slice>() && use.user.graph() == graph
                          ? cut_of(use.user)
                          : std::nullopt;
    if (part && part->axis == cut.axis) parts.emplace_back(*part, use.user);
  }
  std::sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first.start, a.second.id()) < std::pair(b.first.start, b.second.id());
  });
  std::vector<Node> slices;
  std::int64_t reached = 0;
  for (const auto& [part, slice] : parts) {
    if (part.start != reached) continue;
    slices.push_back(slice);
    reached = part.end;
  }
  return cut.whole.shape().dims()[cut.axis].is(reached) ? slices : std::vector<Node>();
}

inline bool split_for_slices(Rewriter& rewriter) {
  const auto first = cut_of(rewriter.root());
  const auto slices =
      first && first->start == 0 ? tiling_slices(*first, rewriter.graph()) : std::vector<Node>();
  if (slices.size() < 2) return rewriter.decline("it does not start a row of slices that cover an axis");
  Extents sizes;
  for (const Node slice : slices) sizes.push_back(cut_of(slice)->end - cut_of(slice)->start);
  const op::Split split{static_cast<std::int64_t>(first->axis), std::ssize(slices)};
  const Node parts = rewriter.call(split, first->whole, Tensor::list(sizes));
  for (std::size_t i = 0; i < slices.size(); ++i) rewriter.replace(slices[i], rewriter.element(parts, i));
  return true;
}

/// The value that a Concat puts together again from its parts, in order. Empty if it does not.
inline Node rejoined(Call<op::Concat> concat) {
  const auto first = cut_of(concat.input(0));
  if (!first || !first->whole.shape().has_rank(concat.shape().rank())) return {};
  std::int64_t reached = 0;
  for (const Node operand : concat.inputs()) {
    const auto cut = cut_of(operand);
    if (!cut || cut->whole != first->whole || cut->start != reached ||
        cut->axis != normalize_axis(concat->axis, concat.shape().rank()))
      return {};
    reached = cut->end;
  }
  return first->whole.shape().dims()[first->axis].is(reached) ? first->whole : Node();
}

inline bool merge_concats(Call<op::Concat> concat, Rewriter& rewriter) {
  if (const Node whole = rejoined(concat)) return rewriter.replace(whole);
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

}  // namespace detail

namespace passes {

using namespace pattern;

struct MergeSlices {
  static constexpr std::string_view description = "Two Slices become one";
  static constexpr auto pattern =
      call<op::Slice>(bind<"inner">(call<op::Slice>(rest<>).where(used_once)), rest<>);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::merge_slices(get<"inner">(match), rewriter);
  }
};

struct SlicesAsSplit {
  static constexpr std::string_view description = "Slices that together cover an axis become one Split";
  static constexpr auto pattern = call<op::Slice>(any<>(!used_once), rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    return detail::split_for_slices(rewriter);
  }
};

struct MergeConcats {
  static constexpr std::string_view description =
      "Flattens nested Concats, drops empty parts, and undoes a split that is joined again";
  static constexpr auto pattern = call<op::Concat>(rest<>).where(has_static_rank);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return detail::merge_concats(match.root(), rewriter);
  }
};

}  // namespace passes
}  // namespace graft
