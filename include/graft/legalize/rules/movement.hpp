#pragma once

// Calls that move, repeat or leave out elements, in terms of each other.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/recurrent_building.hpp>
#include <graft/passes/detail/uniform.hpp>

namespace graft::legal {
namespace detail {

inline bool is_small_enough_to_index(Node call) {
  const auto sizes = call.shape().extents();
  return sizes && !is_too_large_to_make(ElementType::i64, *sizes);
}

/// Where each channel comes from.
inline Tensor shuffled_channels(std::int64_t groups, std::int64_t members) {
  Extents sources = first_places(groups * members);
  for (std::int64_t& channel : sources) channel = channel % groups * members + channel / groups;
  return ints(sources);
}

inline constexpr auto has_constant_settings = predicate("constants for all other operands", [](Node call) {
  const Operands others = call.inputs().after(1);
  return std::all_of(others.begin(), others.end(), [](Node x) { return !x || x.is<Constant>(); });
});

/// Whether each element of the result is one of the first operand.
inline bool only_picks(Node call) {
  if (const auto pad = call.as<op::Pad>()) return pad->mode != op::PadMode::constant && !call.input(2);
  if (const auto pad = call.as<op::ov::Pad>()) return pad->mode != op::PadMode::constant;
  if (const auto resize = call.as<op::tflite::Resize>()) return resize->nearest;
  const auto picks_nearest = [](const auto& resize) {
    const auto is_zero = [](std::int64_t pad) { return pad == 0; };
    return resize.mode == op::ov::InterpolateMode::nearest &&
           std::all_of(resize.pads_begin.begin(), resize.pads_begin.end(), is_zero) &&
           std::all_of(resize.pads_end.begin(), resize.pads_end.end(), is_zero);
  };
  if (const auto resize = call.as<op::ov::Interpolate1>()) return picks_nearest(*resize);
  if (const auto resize = call.as<op::ov::Interpolate4>()) return picks_nearest(*resize);
  if (const auto resize = call.as<op::Resize>())
    return resize->mode == op::ResizeMode::nearest &&
           resize->coordinate_transformation_mode != op::CoordinateMode::tf_crop_and_resize;
  return true;
}

}  // namespace detail

/// One Slice for each result.
struct SplitAsSlices {
  static constexpr auto pattern = call<op::Split>(any<"x">, rest<>);

  static bool rewrite(Call<op::Split> split, Node x, Rewriter& rewriter) {
    std::vector<Node> parts;
    std::int64_t start = 0;
    for (const Type& part : split.type().members()) {
      const auto size = part.shape()[split->axis].constant();
      if (!size) return rewriter.decline("the parts have no static size");
      parts.push_back(detail::part_of(rewriter, x, split->axis, start, start + *size));
      start += *size;
    }
    return rewriter.replace(rewriter.call(op::MakeTuple{}, parts));
  }
};

/// Axes are dropped and added afterwards.
struct StridedSliceAsSlice {
  static constexpr auto pattern = call<op::StridedSlice>(any<"x">, rest<>);

  static bool rewrite(Call<op::StridedSlice> call, Node x, Rewriter& rewriter) {
    const auto slice = detail::resolve_strided_slice(*call, call.inputs());
    if (!slice) return rewriter.decline("the rank or the bounds are not known");
    Extents dropped;
    for (std::int64_t axis = 0; const auto& [start, count, step, is_dropped] : slice->axes) {
      const auto known = Shape{start, count, step}.extents();
      if (known) {
        const std::int64_t end = (*known)[0] + ((*known)[1] - 1) * (*known)[2] + ((*known)[2] > 0 ? 1 : -1);
        x = (*known)[1] == 0
                ? detail::part_of(rewriter, x, axis, 0, 0)
                : detail::part_of(rewriter, x, axis, (*known)[0], end < 0 ? INT64_MIN : end, (*known)[2]);
      } else if (!step.is(1) || equal(count, x.shape()[axis]) != Truth::yes) {
        return rewriter.decline("the part of axis ", axis, " is not static");
      }
      if (is_dropped) dropped.push_back(axis);
      ++axis;
    }
    if (!dropped.empty()) x = rewriter.call<op::Squeeze>(x, detail::ints(dropped));
    return rewriter.replace(
        slice->new_axes.empty() ? x : rewriter.call<op::Unsqueeze>(x, detail::ints(slice->new_axes)));
  }
};

/// The elements that a step passes over get an axis of their own, of which a Slice without steps keeps one.
struct SliceWithoutSteps {
  static constexpr auto pattern =
      call<op::Slice>(any<"x">(detail::has_elements), any<>, any<>, any<>, any<>).where(detail::has_elements);

  static bool rewrite(Node slice, Node x, Rewriter& rewriter) {
    const auto all = detail::known_slice_bounds(slice.inputs());
    if (!all) return rewriter.decline("the bounds are not known");
    for (const detail::SliceBounds& bounds : *all) {
      if (!Shape{bounds.start, bounds.end}.is_static() || bounds.step.constant().value_or(0) < 1)
        return rewriter.decline("a bound is not known, or a step goes backwards");
      Extents sizes = *x.shape().extents();
      const auto [first, count] = detail::slice_of(sizes[bounds.axis], bounds);
      const auto axis = static_cast<std::int64_t>(bounds.axis);
      const std::int64_t step = *bounds.step.constant(), last = first + (count - 1) * step;
      if (step == 1 || count == 1) {
        x = detail::part_of(rewriter, x, axis, first, last + 1);
        continue;
      }
      const std::int64_t outer = detail::size_between(sizes, 0, bounds.axis),
                         inner = detail::size_between(sizes, bounds.axis + 1);
      const Node rows = detail::reshaped(rewriter, detail::part_of(rewriter, x, axis, first, last),
                                         {outer, count - 1, step * inner});
      sizes[bounds.axis] = count - 1;
      const Node most = detail::reshaped(rewriter, detail::part_of(rewriter, rows, 2, 0, inner), sizes);
      x = rewriter.call(op::Concat{axis}, most, detail::part_of(rewriter, x, axis, last, last + 1));
    }
    return rewriter.replace(x);
  }
};

/// One Slice for each run of neighbouring indices.
struct GatherAsSlices {
  static constexpr auto pattern =
      call<op::Gather>(any<"x">, constant<"indices">((has_rank(0) || has_rank(1)) && detail::has_elements));

  static bool rewrite(Call<op::Gather> gather, Node x, Constant indices, Rewriter& rewriter) {
    constexpr std::size_t most_runs = 64;
    const Extents all = indices->to_vector<std::int64_t>();
    std::vector<Node> runs;
    for (std::size_t first = 0, end = 1; first < all.size(); first = end++) {
      const Dim size = x.shape()[gather->axis];
      if (runs.size() == most_runs) return rewriter.decline("the indices are scattered");
      while (end < all.size() && all[end] != 0 && all[end] - 1 == all[end - 1]) ++end;
      if (at_most(size, all[end - 1]) == Truth::yes || at_most(size + all[first], -1) == Truth::yes)
        return rewriter.decline("an index is out of range");
      runs.push_back(detail::part_of(rewriter, x, gather->axis, all[first],
                                     all[end - 1] == -1 ? INT64_MAX : all[end - 1] + 1));
    }
    const Node picked = runs.size() == 1 ? runs[0] : rewriter.call(op::Concat{gather->axis}, runs);
    return rewriter.replace(indices->rank() == 0 ? detail::without_unit_axis(rewriter, picked, gather->axis)
                                                 : picked);
  }
};

/// Copies side by side.
struct TileAsConcat {
  static constexpr auto pattern = call<op::Tile>(any<"x">, constant<"repeats">);

  static bool rewrite(Node x, Constant repeats, Rewriter& rewriter) {
    for (std::int64_t axis = 0; const std::int64_t count : repeats->to_vector<std::int64_t>()) {
      if (count < 1 || count > 1024) return rewriter.decline("an axis is repeated ", count, " times");
      if (count > 1) x = rewriter.call(op::Concat{axis}, std::vector(static_cast<std::size_t>(count), x));
      ++axis;
    }
    return rewriter.replace(x);
  }
};

/// Blocks of the fill value, or slices of the operand, go on each side.
struct PadAsConcat {
  static constexpr auto pattern = call<op::Pad>(any<"x">(detail::has_elements), constant<"pads">,
                                                or_absent(constant<"fill">), or_absent(constant<"axes">));

  static bool rewrite(Call<op::Pad> pad, Node x, Constant pads, Constant fill, Constant axes,
                      Rewriter& rewriter) {
    const Extents amounts = pads->to_vector<std::int64_t>();
    if (std::any_of(amounts.begin(), amounts.end(), [](std::int64_t amount) { return amount < 0; }))
      return rewriter.decline("it crops");
    const Tensor value = fill ? fill->reshaped({}) : Tensor::filled(x.element_type(), {}, 0);
    for (std::size_t i = 0, count = amounts.size() / 2; i < count; ++i) {
      const std::size_t axis = axes ? normalize_axis(axes->at<std::int64_t>(i), x.shape().rank()) : i;
      const std::int64_t before = amounts[i], after = amounts[count + i];
      if (before == 0 && after == 0) continue;
      Extents sizes = *x.shape().extents();
      if (pad->mode != op::PadMode::constant) {
        const Extents places{(Dim(sizes[axis]) + before + after).constant().value_or(INT64_MAX)};
        if (detail::is_too_large_to_make(ElementType::i64, places))
          return rewriter.decline(detail::size_objection(ElementType::i64, places));
        x = rewriter.call(op::Gather{static_cast<std::int64_t>(axis)}, x,
                          detail::ints(detail::padded_indices(sizes[axis], before, after, pad->mode)));
        continue;
      }
      std::vector parts{x};
      for (const bool is_first : {true, false}) {
        sizes[axis] = is_first ? before : after;
        if (detail::is_too_large_to_make(x.element_type(), sizes))
          return rewriter.decline(detail::size_objection(x.element_type(), sizes));
        if (sizes[axis] != 0)
          parts.insert(is_first ? parts.begin() : parts.end(),
                       rewriter.constant(detail::expanded(value.aligned(), sizes)));
      }
      x = rewriter.call(op::Concat{static_cast<std::int64_t>(axis)}, parts);
    }
    return rewriter.replace(x);
  }
};

/// The channels are listed in their new order.
struct ShuffleAsGather : detail::OnAnything {
  static constexpr auto sources = computed([](Call<op::ov::ShuffleChannels> shuffle) {
    const std::int64_t channels = shuffle.shape()[shuffle->axis].constant().value_or(-1);
    return channels < 0 || channels > 1 << 20
               ? Tensor()
               : detail::shuffled_channels(shuffle->group, channels / shuffle->group);
  });
  static constexpr auto pattern = call<op::ov::ShuffleChannels>(x);
  static constexpr auto replacement =
      call<op::Gather>(x, sources).with([](Call<op::ov::ShuffleChannels> shuffle) {
        return op::Gather{shuffle->axis};
      });
};

/// Any call that picks elements at constant places. Run on their own numbers, it gives the indices.
struct PickingAsGather : detail::OnAnything {
  static constexpr auto places = computed<"x">([](Node data) {
    const Extents sizes = *data.shape().extents();
    const std::size_t count = element_count(sizes);
    return count > 1 << 24 ? Tensor()
                           : detail::cast(Tensor::of(sizes, detail::first_axes(count)), ElementType::f32);
  });
  static constexpr auto pattern =
      call<op::Slice, op::StridedSlice, op::ov::Slice, op::ov::StridedSlice, op::GatherElements, op::GatherND,
           op::ov::BatchGather, op::ReverseSequence, op::Pad, op::ov::Pad, op::Resize, op::tflite::Resize,
           op::ov::Interpolate1, op::ov::Interpolate4, op::Transpose, op::Tile>(x(detail::has_elements),
                                                                                rest<"settings">)
          .where(detail::has_constant_settings && detail::has_elements &&
                 predicate("a mode that computes nothing", detail::only_picks) &&
                 predicate("a result whose indices fit 256 MiB", detail::is_small_enough_to_index));
  static constexpr auto replacement =
      call<op::Gather>(call<op::Reshape>(x, integers(-1)),
                       call<op::Cast>(like(places, rest<"settings">)).with([](Node /*call*/) {
                         return op::Cast{ElementType::i64};
                       }));
};

/// Indices outside the axis are moved to a slice of zeros, which is put after its end.
struct GatherOrZeroAsGather {
  static constexpr auto pattern = call<op::ov::GatherOrZero>(any<"x">(has_static_rank), any<"indices">)
                                      .where(has_attribute(&op::ov::GatherOrZero::batch_dims, 0));

  static bool rewrite(Call<op::ov::GatherOrZero> gather, Node x, Node indices, Rewriter& rewriter) {
    const auto size = x.shape()[gather->axis].constant();
    if (!size) return rewriter.decline("the axis has no static size");
    Extents pads(2 * x.shape().rank());
    pads[x.shape().rank() + normalize_axis(gather->axis, x.shape().rank())] = 1;
    Node place = detail::in_type(rewriter, indices, ElementType::i64);
    if (gather->counts_from_end) {
      const Node is_negative = rewriter.call<op::Less>(place, 0);
      place = rewriter.call<op::Where>(is_negative, rewriter.call<op::Add>(place, *size), place);
    }
    const Node is_before = rewriter.call<op::Less>(place, 0);
    place = rewriter.call<op::Where>(is_before, *size, rewriter.call<op::Min>(place, *size));
    return rewriter.replace(
        rewriter.call(op::Gather{gather->axis}, rewriter.call<op::Pad>(x, detail::ints(pads)), place));
  }
};

/// A ScatterND writes along the first axis, so the axis is moved there and back.
struct ScatterUpdateAsScatterND {
  static constexpr auto pattern =
      call<op::ov::ScatterUpdate>(any<"x">(has_static_rank), any<"indices">(has_rank(1)), any<"updates">);

  static bool rewrite(Call<op::ov::ScatterUpdate> scatter, Node x, Node indices, Node updates,
                      Rewriter& rewriter) {
    Extents order = detail::first_axes(x.shape().rank());
    std::swap(order[0], order[normalize_axis(scatter->axis, order.size())]);
    const std::array operands{
        detail::moved_to_order(rewriter, x, order),
        detail::with_unit_axis(rewriter, detail::in_type(rewriter, indices, ElementType::i64), 1),
        detail::moved_to_order(rewriter, updates, order)};
    return rewriter.replace(detail::moved_to_order(
        rewriter, rewriter.call(op::ScatterND{}, std::span<const Node>(operands)), order));
  }
};

/// The rules that replace calls that move, repeat or leave out elements by each other. The list may grow.
using MovementRules = GraphRewrite<SplitAsSlices, StridedSliceAsSlice, SliceWithoutSteps, GatherAsSlices,
                                   TileAsConcat, PadAsConcat, ShuffleAsGather, PickingAsGather,
                                   GatherOrZeroAsGather, ScatterUpdateAsScatterND>;

}  // namespace graft::legal
