#pragma once

// Calls whose sizes, axes or bounds only the run knows.

#include <graft/legalize/detail/sizes.hpp>

namespace graft::legal {
namespace detail {

/// The formats differ about a backward step that starts before the axis does.
inline bool may_start_outside(Node starts, std::size_t entry) {
  const auto known = known_values(starts);
  return !known || at_most(-1, known->at(entry)) != Truth::yes;
}

}  // namespace detail

/// Sizes and axes are cast, since TFLite takes them as i32 and ONNX as i64.
template <ElementType To>
struct SizesInType {
  static constexpr std::string_view name = "SizesInType";
  static constexpr auto pattern =
      call<op::Reshape, op::Unsqueeze, op::Squeeze, op::Tile, op::Expand, op::Split, op::CumSum,
           op::ReduceSum, op::ReduceMean, op::ReduceMax, op::ReduceMin, op::ReduceProd, op::tflite::Resize,
           op::GatherND, op::ReverseSequence>(any<"x">, any<"sizes">);

  static bool rewrite(Node root, Node x, Node sizes, Rewriter& rewriter) {
    return sizes.element_type() != To && detail::holds_sizes(sizes.element_type()) &&
           rewriter.replace(rewriter.call_like(root, std::array{x, detail::in_type(rewriter, sizes, To)}));
  }
};

/// A quotient of sizes fits 32 bits.
struct SizeQuotientInI32 {
  static constexpr auto is_size = has_type(ElementType::i64) && predicate("a size", [](Node x) {
                                    return detail::is_made_of_sizes(x, true);
                                  });
  static constexpr auto pattern = call<op::Div, op::FloorDiv, op::Pow>(any<"a">(is_size), any<"b">(is_size));

  static bool rewrite(Node root, Node a, Node b, Rewriter& rewriter) {
    const std::array operands{detail::in_type(rewriter, a, ElementType::i32),
                              detail::in_type(rewriter, b, ElementType::i32)};
    return rewriter.replace(detail::in_type(rewriter, rewriter.call_like(root, operands), ElementType::i64));
  }
};

/// A 0 in the target becomes the size that it copies.
struct ReshapeWithoutCopies {
  static constexpr auto pattern =
      call<op::Reshape>(any<"x">(has_static_rank), any<"target">(has_rank(1) && has_static_shape))
          .where(has_attribute(&op::Reshape::allowzero, false));

  static bool rewrite(Node root, Node x, Node given, Rewriter& rewriter) {
    const std::int64_t count = *given.shape()[0].constant(),
                       shared = std::min<std::int64_t>(count, std::ssize(x.shape().dims()));
    if (count > std::int64_t{detail::max_rank}) return rewriter.decline("no tensor has ", count, " axes");
    const std::vector<Dim> entries =
        known_values(given).value_or(std::vector<Dim>(static_cast<std::size_t>(count)));
    bool may_copy = false;
    for (std::int64_t axis = 0; axis < shared; ++axis) {
      const Dim& entry = entries.begin()[axis];
      may_copy = may_copy || (equal(entry, 0) != Truth::no && equal(entry, root.shape()[axis]) != Truth::yes);
    }
    Node target = detail::in_type(rewriter, given, ElementType::i64);
    if (const auto listed = known_integers(given); listed && may_copy) {
      std::vector<Node> sizes;
      for (const std::int64_t size : *listed)
        sizes.push_back(size == 0 ? detail::size_of_axis(rewriter, x, std::ssize(sizes))
                                  : rewriter.constant(detail::ints({size})));
      target = detail::one_list(rewriter, sizes);
    } else if (may_copy) {
      const Node copied = detail::one_list(
          rewriter, {detail::sizes_of_axes(rewriter, x, 0, shared),
                     rewriter.constant(detail::ints(Extents(static_cast<std::size_t>(count - shared))))});
      target = rewriter.call<op::Where>(rewriter.call<op::Equal>(target, 0), copied, target);
    }
    return rewriter.replace(rewriter.call(op::Reshape{true}, x, target));
  }
};

/// The target becomes the result's whole shape.
struct ExpandAsBroadcast {
  static constexpr auto pattern =
      call<op::Expand>(any<"x">(has_static_rank), any<"target">(has_rank(1) && has_static_shape));

  static bool rewrite(Node x, Node given, Rewriter& rewriter) {
    const std::int64_t count = *given.shape()[0].constant(), rank = std::ssize(x.shape().dims());
    if (count > std::int64_t{detail::max_rank}) return rewriter.decline("no tensor has ", count, " axes");
    const auto after_ones = [&](Node sizes, std::int64_t missing) {
      return detail::one_list(rewriter,
                              {rewriter.constant(detail::ints(
                                   Extents(static_cast<std::size_t>(std::max<std::int64_t>(missing, 0)), 1))),
                               sizes});
    };
    Node target = after_ones(detail::in_type(rewriter, given, ElementType::i64), rank - count);
    if (!x.shape().element_count().is(1))
      target = rewriter.call<op::Where>(rewriter.call<op::Equal>(target, 1),
                                        after_ones(detail::all_sizes(rewriter, x), count - rank), target);
    return rewriter.replace(rewriter.call<op::ov::Broadcast>(x, target));
  }
};

/// ONNX also takes lists of one element.
struct RangeOfScalars {
  static constexpr auto pattern = call<op::Range>(rest<"bounds">);

  static bool rewrite(Operands bounds, Rewriter& rewriter) {
    std::vector<Node> scalars = bounds.to_vector();
    for (Node& bound : scalars)
      bound = bound.shape().has_rank(0) ? bound : detail::reshaped(rewriter, bound, {});
    return scalars != bounds.to_vector() && rewriter.replace(rewriter.call(op::Range{}, scalars));
  }
};

/// A part of the whole shape.
struct ShapeAsSlice {
  static constexpr auto pattern = call<op::Shape>(any<"x">);

  static bool rewrite(Call<op::Shape> old, Node x, Rewriter& rewriter) {
    return (old->start != 0 || old->end) &&
           rewriter.replace(detail::part_of(rewriter, rewriter.call<op::Shape>(x), 0, old->start,
                                            old->end.value_or(INT64_MAX)));
  }
};

/// For computed bounds on constant axes.
struct SliceAsStridedSlice {
  static constexpr auto pattern =
      call<op::Slice>(any<"x">(has_static_rank), any<"starts">(has_rank(1) && has_static_shape),
                      any<"ends">(has_rank(1)), or_absent(constant<"axes">), or_absent(constant<"steps">));

  static bool rewrite(Node x, Node starts, Node ends, Constant axes, Constant steps, Rewriter& rewriter) {
    const std::size_t rank = x.shape().rank(),
                      count = static_cast<std::size_t>(*starts.shape()[0].constant());
    if (count == 0 || count > rank || rank > 31) return false;
    Extents sources(rank), strides(rank, 1);
    std::int64_t whole = (std::int64_t{1} << rank) - 1;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t axis = axes ? normalize_axis(axes->at<std::int64_t>(i), rank) : i;
      sources.at(axis) = static_cast<std::int64_t>(i);
      strides[axis] = steps ? std::clamp<std::int64_t>(steps->at<std::int64_t>(i), -INT32_MAX, INT32_MAX) : 1;
      whole &= ~(std::int64_t{1} << axis);
      if (strides[axis] < 1 && detail::may_start_outside(starts, i))
        return rewriter.decline("a step goes backwards, from a start that may lie before the axis");
    }
    const auto for_all_axes = [&](Node bounds) {
      if (!detail::is_made_of_sizes(bounds, true))
        bounds = rewriter.call<op::Min>(rewriter.call<op::Max>(bounds, -INT32_MAX), INT32_MAX);
      return rewriter.call<op::Gather>(detail::in_type(rewriter, bounds, ElementType::i32),
                                       detail::ints(sources));
    };
    return rewriter.replace(rewriter.call(op::StridedSlice{whole, whole}, x, for_all_axes(starts),
                                          for_all_axes(ends),
                                          detail::cast(detail::ints(strides), ElementType::i32)));
  }
};

/// The reverse, where the masks only say which bounds are open.
struct ComputedStridedSliceAsSlice {
  static constexpr auto pattern =
      call<op::StridedSlice>(any<"x">, any<"begins">(has_rank(1) && has_static_shape),
                             any<"ends">(has_rank(1)), or_absent(constant<"steps">))
          .where(has_attribute(&op::StridedSlice::ellipsis_mask, 0) &&
                 has_attribute(&op::StridedSlice::new_axis_mask, 0));

  static bool rewrite(Call<op::StridedSlice> old, Node x, Node begins, Node ends, Constant steps,
                      Rewriter& rewriter) {
    const auto count = static_cast<std::size_t>(*begins.shape()[0].constant());
    if (count == 0 || count > 62) return false;
    const Extents strides = steps ? steps->to_vector<std::int64_t>() : Extents(count, 1);
    Extents first(count), beyond(count, INT32_MAX);
    for (std::size_t i = 0; i < count; ++i) {
      if (strides[i] > 0) continue;
      if ((old->shrink_axis_mask >> i & 1) != 0 ||
          ((old->begin_mask >> i & 1) == 0 && detail::may_start_outside(begins, i)))
        return rewriter.decline("a step goes backwards, from a start that may lie before the axis");
      first[i] = -1;
      beyond[i] = -INT32_MAX;
    }
    const auto where = [&](std::int64_t mask, Node chosen, Node other) -> Node {
      Extents bits(count);
      for (std::size_t i = 0; i < count; ++i) bits[i] = mask >> i & 1;
      return mask == 0 ? other
                       : rewriter.call<op::Where>(detail::cast(detail::ints(bits), ElementType::boolean),
                                                  chosen, other);
    };
    const Node past_the_end = rewriter.constant(detail::ints(beyond));
    const Node starts =
        where(old->begin_mask & ~old->shrink_axis_mask, rewriter.constant(detail::ints(first)),
              detail::in_type(rewriter, begins, ElementType::i64));
    const Node next = rewriter.call<op::Where>(rewriter.call<op::Equal>(starts, -1), past_the_end,
                                               rewriter.call<op::Add>(starts, 1));
    const Node stops =
        where(old->shrink_axis_mask, next,
              where(old->end_mask, past_the_end, detail::in_type(rewriter, ends, ElementType::i64)));
    Extents dropped = detail::first_axes(count);
    const Node part =
        rewriter.call<op::Slice>(x, starts, stops, detail::ints(dropped), detail::ints(strides));
    std::erase_if(dropped, [&](std::int64_t axis) { return (old->shrink_axis_mask >> axis & 1) == 0; });
    return rewriter.replace(dropped.empty() ? part : rewriter.call<op::Squeeze>(part, detail::ints(dropped)));
  }
};

/// Along each axis a Gather, whose indices follow from the pads. A negative pad crops first.
struct PadByIndices {
  static constexpr auto pattern =
      call<op::Pad>(any<"x">(has_static_rank), any<"pads">(has_rank(1) && has_static_shape),
                    or_absent(any<"fill">), or_absent(constant<"axes">));

  static bool rewrite(Call<op::Pad> pad, Node x, Node pads, Node fill, Constant axes, Rewriter& rewriter) {
    const std::int64_t count = *pads.shape()[0].constant() / 2;
    if (count > std::ssize(x.shape().dims())) return rewriter.decline("it has more pads than axes");
    const std::vector<Dim> known =
        known_values(pads).value_or(std::vector<Dim>(static_cast<std::size_t>(2 * count)));
    const Node all = detail::in_type(rewriter, pads, ElementType::i64);
    for (std::int64_t i = 0; i < count; ++i) {
      if (known.begin()[i].is(0) && known.begin()[count + i].is(0)) continue;
      const std::size_t axis =
          axes ? normalize_axis(axes->at<std::int64_t>(static_cast<std::size_t>(i)), x.shape().rank())
               : static_cast<std::size_t>(i);
      const Node size = detail::size_of_axis(rewriter, x, static_cast<std::int64_t>(axis));
      const Node places =
          places_in(rewriter, pad->mode, size, rewriter.call<op::Gather>(all, Tensor::scalar(i)),
                    rewriter.call<op::Gather>(all, Tensor::scalar(count + i)));
      if (pad->mode == op::PadMode::constant) {
        Extents one_more(2 * x.shape().rank());
        one_more[x.shape().rank() + axis] = 1;
        x = rewriter.call<op::Pad>(x, detail::ints(one_more), fill);
      }
      x = rewriter.call(op::Gather{static_cast<std::int64_t>(axis)}, x, places);
    }
    return rewriter.replace(x);
  }

 private:
  /// A constant border is at `size`.
  static Node places_in(Builder& b, op::PadMode mode, Node size, Node before, Node after) {
    const Node first = b.call<op::Neg>(before), start = b.call<op::Max>(first, 0);
    const Node places = b.call<op::Range>(first, b.call<op::Add>(size, after), 1);
    if (mode == op::PadMode::constant)
      return b.call<op::Where>(b.call<op::Less>(places, 0), size, b.call<op::Min>(places, size));
    const Node kept = b.call<op::Sub>(b.call<op::Add>(size, b.call<op::Min>(after, 0)), start),
               last = b.call<op::Sub>(kept, 1);
    const Node own = b.call<op::Sub>(places, start);
    if (mode == op::PadMode::edge)
      return b.call<op::Add>(b.call<op::Max>(b.call<op::Min>(own, last), 0), start);
    if (mode == op::PadMode::wrap) return b.call<op::Add>(b.call<op::Mod>(own, kept), start);
    const Node period = b.call<op::Max>(b.call<op::Mul>(mode == op::PadMode::reflect ? last : kept, 2), 1);
    const Node phase = b.call<op::Mod>(own, period), back = b.call<op::Sub>(period, phase);
    return b.call<op::Add>(
        b.call<op::Min>(phase, mode == op::PadMode::reflect ? back : b.call<op::Sub>(back, 1)), start);
  }
};

/// The operands are expanded, for a kernel that broadcasts only a few axes.
struct ExpandOperands {
  static constexpr auto pattern =
      any<>(predicate("an elementwise call of more than four axes", [](Node call) {
        return has(call.op().traits, Traits::elementwise) && call.inputs().size() > 1 &&
               call.shape().dims().size() > 4 && call.shape().is_static() &&
               !detail::is_call_of<op::Clip, op::CastLike>(call);
      }));

  static bool rewrite(Node root, Rewriter& rewriter) {
    std::vector<Node> operands = root.inputs().to_vector();
    for (Node& x : operands)
      x = !x || x.shape() == root.shape()
              ? x
              : rewriter.call<op::Expand>(x, detail::ints(*root.shape().extents()));
    return operands != root.inputs().to_vector() && rewriter.replace(rewriter.call_like(root, operands));
  }
};

/// The rules that replace calls whose sizes, axes or bounds are known only at run time. The list may grow.
using ComputedSizeRules =
    GraphRewrite<SizesInType<ElementType::i32>, SizesInType<ElementType::i64>, SizeQuotientInI32,
                 ReshapeWithoutCopies, ExpandAsBroadcast, RangeOfScalars, ShapeAsSlice, SliceAsStridedSlice,
                 ComputedStridedSliceAsSlice, PadByIndices, ExpandOperands>;

}  // namespace graft::legal
