#pragma once

// A shuffle of one axis is a Reshape, a Transpose and a Reshape, which tie the layout down. As a Gather it
// runs in any layout, but slowly. So one rule is for before the layout is chosen, and the other for after.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/reshaping.hpp>

namespace graft::legal {
namespace detail {

inline Tensor shuffled_places(std::int64_t groups, std::int64_t size) {
  Extents places = first_places(size);
  for (std::int64_t& place : places) place = place % groups * (size / groups) + place / groups;
  return ints(places);
}

}  // namespace detail

/// Replaces a shuffle of one axis of an image, written as a Reshape, a Transpose and a Reshape, by a Gather.
/// That is slower, but runs in any layout, so use this before the layout is chosen.
struct RegroupingAsGather {
  static constexpr auto pattern = call<op::Reshape>(
      bind<"moved">(
          call<op::Transpose>(bind<"view">(call<op::Reshape>(any<"x">(has_rank(4)), any<>).where(used_once)))
              .where(used_once)),
      any<>);

  static bool rewrite(Node root, Node moved, Node view, Node x, Rewriter& rewriter) {
    Extents order = detail::order_of(moved);
    std::int64_t axis = 0;
    while (axis < std::ssize(order) && order.begin()[axis] == axis && axis < 4 &&
           equal(view.shape()[axis], x.shape()[axis]) == Truth::yes)
      ++axis;
    if (axis >= 4 || axis + 1 >= std::ssize(order) || equal(root.shape(), x.shape()) != Truth::yes)
      return false;
    std::swap(order.begin()[axis], order.begin()[axis + 1]);
    const auto sizes = Shape{view.shape()[axis], view.shape()[axis + 1]}.extents();
    if (!std::ranges::is_sorted(order) || !sizes || element_count(*sizes) == 0 ||
        !x.shape()[axis].is(sizes->at(0) * sizes->at(1)))
      return rewriter.decline("it shuffles no single axis");
    if (detail::is_too_large_to_make(ElementType::i64, *sizes))
      return rewriter.decline(detail::size_objection(ElementType::i64, *sizes));
    return rewriter.replace(rewriter.call(
        op::Gather{axis}, x, detail::shuffled_places(sizes->at(0), sizes->at(0) * sizes->at(1))));
  }
};

/// Undoes RegroupingAsGather, once the layout has been chosen.
struct GatherAsRegrouping {
  static constexpr auto pattern = call<op::Gather>(any<"x">(has_rank(4)), constant<"places">(has_rank(1)));

  static bool rewrite(Call<op::Gather> gather, Node x, Constant places, Rewriter& rewriter) {
    const auto axis = static_cast<std::int64_t>(normalize_axis(gather->axis, 4));
    const std::int64_t size = std::ssize(*places), length = size > 2 ? places->at<std::int64_t>(1) : 0;
    if (length < 2 || length >= size || size % length != 0 || !x.shape()[axis].is(size) ||
        *places != detail::shuffled_places(size / length, size))
      return rewriter.decline("it is no shuffle");
    std::vector<Dim> dims = x.shape().dims();
    dims.begin()[axis] = length;
    dims.insert(dims.begin() + axis, size / length);
    Extents order = detail::first_axes(5);
    std::swap(order.begin()[axis], order.begin()[axis + 1]);
    const Node view = detail::reshaped_by_constant(rewriter, x, dims);
    const Node result =
        view ? detail::reshaped_by_constant(rewriter, rewriter.call(op::Transpose{order}, view), x.shape())
             : view;
    return result ? rewriter.replace(result) : rewriter.decline("no constant says its shape");
  }
};

}  // namespace graft::legal
