#pragma once

// Passes that merge, move, replace or discover a Transpose.

#include <graft/ops/indexing.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/relayout.hpp>
#include <graft/passes/transposes.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The axes that a reduction or a Squeeze works on, ascending. Nothing unless they are known and distinct.
inline std::optional<Extents> axes_worked_on(Node call) {
  const Shape& shape = call.input(0).shape();
  auto axes = call.input(1) ? sorted_constant_axes(call.input(1), shape.rank()) : Extents();
  if (!axes || !axes->empty()) return axes;
  if (!call.is<op::Squeeze>()) {
    const std::vector<Attribute> attributes = call.attributes();
    const Attribute reduces_nothing{"noop_with_empty_axes", std::int64_t{1}};
    const bool is_noop = std::find(attributes.begin(), attributes.end(), reduces_nothing) != attributes.end();
    return first_axes(is_noop ? 0 : shape.rank());
  }
  for (const std::int64_t axis : first_axes(shape.rank())) {
    if (equal(shape[axis], 1) == Truth::unknown) return std::nullopt;
    if (shape[axis].is(1)) axes->push_back(axis);
  }
  return axes;
}

/// What is left of `order` once the operand's axes `dropped` are gone, renumbered.
inline Extents order_without(const Extents& order, const Extents& dropped) {
  Extents rest;
  for (const std::int64_t axis : order) {
    const auto place = std::lower_bound(dropped.begin(), dropped.end(), axis);
    if (place == dropped.end() || *place != axis) rest.push_back(axis - (place - dropped.begin()));
  }
  return rest;
}

/// 0 for an axis that stays, and the size or else -1 for one that moves.
inline Extents target_after_moves(const Shape& shape, const Extents& order) {
  Extents target;
  for (const std::int64_t axis : order)
    target.push_back(axis == std::ssize(target) ? 0 : shape[axis].constant().value_or(-1));
  return target;
}

/// Whether the parts are the slices of a Split along its axis, in order, each squeezed to `slice`.
inline bool are_squeezed_slices(Operands parts, Call<op::Split> split, const Shape& slice) {
  if (split->num_outputs != std::ssize(parts) || split.use_count() != parts.size()) return false;
  std::int64_t index = 0;
  for (const Node part : parts) {
    if (!part.is<op::Squeeze>() || part.shape() != slice) return false;
    const auto item = part.input(0).as<op::TupleGetItem>();
    if (!item || item.input(0) != split || item->index != index++) return false;
    if (item.use_count() != 1 || !item.shape()[split->axis].is(1)) return false;
  }
  return true;
}

}  // namespace detail

struct SplitSqueezeConcatFusion {
  static constexpr Synopsis synopsis{"Concat of the squeezed slices of one Split", "Transpose and Reshape",
                                     Exactness::exact};
  static constexpr auto split = bind<"split">(call<op::Split>(any<>(has_static_shape), rest<>));
  static constexpr auto pattern = call<op::Concat>(call<op::Squeeze>(element(split, 0), rest<>), rest<>);

  static bool rewrite(Call<op::Concat> concat, Call<op::Split> split, Rewriter& rewriter) {
    const Node x = split.input(0);
    const auto from = static_cast<std::ptrdiff_t>(normalize_axis(split->axis, x.shape().rank()));
    std::vector<Dim> slice = x.shape().dims();
    slice.erase(slice.begin() + from);
    if (!detail::are_squeezed_slices(concat.inputs(), split, slice))
      return rewriter.decline("the operands are not the slices of one Split, in order and used once");
    Extents order = detail::first_axes(x.shape().rank());
    order.erase(order.begin() + from);
    order.insert(order.begin() + static_cast<std::ptrdiff_t>(normalize_axis(concat->axis, slice.size())),
                 from);
    const op::Reshape reshape{.allowzero = detail::has_empty_axis(concat.shape())};
    return rewriter.replace(rewriter.call(reshape, detail::in_order(rewriter, x, order),
                                          detail::integer_list(rewriter, *concat.shape().extents())));
  }
};

struct TransposeFuse {
  static constexpr Synopsis synopsis{"Transpose of a Transpose", "one Transpose, or none", Exactness::exact};
  static constexpr auto pattern = call<op::Transpose>(MergeTransposes::inner.where(used_once));
  static constexpr auto rewrite = MergeTransposes::rewrite;
};

/// Sums and products then take their terms in another order. The other reductions are exact.
struct TransposeReduction {
  static constexpr Synopsis synopsis{"A reduction or Squeeze of a Transpose",
                                     "a Transpose of the smaller result", Exactness::rounding};
  static constexpr auto pattern =
      call<op::ReduceMean, op::ReduceSum, op::ReduceMax, op::ReduceMin, op::ReduceProd, op::ReduceL1,
           op::ReduceL2, op::Squeeze>(bind<"transpose">(call<op::Transpose>(any<>(has_static_rank))), rest<>);

  static bool rewrite(Node root, Call<op::Transpose> transpose, Rewriter& rewriter) {
    auto axes = detail::axes_worked_on(root);
    if (!axes) return rewriter.decline("the axes are not known, or one is named twice");
    if (axes->empty()) return rewriter.decline("no axis is reduced");
    const Extents order = detail::axis_order(transpose);
    for (std::int64_t& axis : *axes) axis = order[static_cast<std::size_t>(axis)];
    std::sort(axes->begin(), axes->end());
    const std::array operands{transpose.input(0), detail::integer_list(rewriter, *axes)};
    const Node reduced = detail::spelled_like(rewriter.call_like(root, operands), root);
    const bool keeps_axes = root.shape().has_rank(order.size());
    const Node result =
        detail::in_order(rewriter, reduced, keeps_axes ? order : detail::order_without(order, *axes));
    return rewriter.replace(rewriter.register_new_node(result));
  }
};

struct TransposeToReshape {
  static constexpr Synopsis synopsis{"Transpose that only moves axes of size 1", "Reshape, or nothing",
                                     Exactness::exact};
  static constexpr auto pattern =
      call<op::Transpose>(any<>(has_static_rank)).where(detail::keeps_element_order);

  static bool rewrite(Call<op::Transpose> transpose, Rewriter& rewriter) {
    const Node x = transpose.input(0);
    const Shape& shape = x.shape();
    const Extents order = detail::axis_order(transpose);
    const Extents target = detail::target_after_moves(shape, order);
    const auto stays_or_is_one = [](std::int64_t entry) { return entry == 0 || entry == 1; };
    if (detail::has_empty_axis(shape)) return rewriter.decline("an axis is empty");
    if (std::all_of(target.begin(), target.end(), stays_or_is_one)) return rewriter.replace(x);
    // Beside another dynamic size, which may turn out to be 0, a -1 has no definite value.
    const auto dynamic_sizes = std::count_if(shape.dims().begin(), shape.dims().end(),
                                             [](const Dim& size) { return !size.is_constant(); });
    if (dynamic_sizes <= 1 || std::find(target.begin(), target.end(), -1) == target.end())
      return rewriter.replace(rewriter.call<op::Reshape>(x, detail::integer_list(rewriter, target)));
    const Node sizes =
        rewriter.call<op::Gather>(rewriter.call<op::Shape>(x), detail::integer_list(rewriter, order));
    return rewriter.replace(rewriter.call(op::Reshape{.allowzero = true}, x, sizes));
  }
};

}  // namespace graft::passes
