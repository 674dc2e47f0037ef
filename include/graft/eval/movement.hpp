#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/movement.hpp>

namespace graft {
namespace detail::eval {

/// The index in [0, size) that a padded position reads, or -1 for the fill value.
inline std::int64_t padded_index(std::int64_t position, std::int64_t size, op::PadMode mode) {
  if (position >= 0 && position < size) return position;
  if (mode == op::PadMode::constant) return -1;
  if (size <= 0) fail("an empty axis can be padded only with a constant");
  if (mode == op::PadMode::edge || size == 1) return position < 0 ? 0 : size - 1;
  const bool repeats_edge = mode == op::PadMode::symmetric;
  const std::int64_t period = mode == op::PadMode::wrap ? size : 2 * size - (repeats_edge ? 0 : 2);
  const std::int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase - (repeats_edge ? 1 : 0);
}

/// Negative pads crop first, so what they cut off is not reflected or wrapped.
inline std::vector<std::int64_t> padded_indices(std::int64_t size, std::int64_t before, std::int64_t after,
                                                op::PadMode mode) {
  constexpr std::int64_t largest_crop = std::int64_t{1} << 60;
  if (std::min(before, after) < -largest_crop) fail("a pad of ", std::min(before, after), " is out of range");
  const std::int64_t first = std::max<std::int64_t>(-before, 0);
  const std::int64_t kept = size - first + std::min<std::int64_t>(after, 0);
  std::vector<std::int64_t> indices(static_cast<std::size_t>(size + before + after));
  std::int64_t position = -before - first;
  for (std::int64_t& index : indices) {
    index = padded_index(position++, kept, mode);
    if (index >= 0) index += first;
  }
  return indices;
}

inline Tensor zero_like(const Tensor& tensor) {
  return make_like(tensor, {},
                   [&](std::byte* out) { std::fill_n(out, element_width(tensor), std::byte{0}); });
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Transpose& op, Inputs x) {
  result_type(op, x);
  return detail::eval::transposed(x[0], op.perm);
}

inline Tensor evaluate(const Concat& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::int64_t block_count =
      detail::eval::size_between(extents, 0, normalize_axis(op.axis, extents.size()));
  return detail::eval::make_like(x[0], extents, [&](std::byte* out) {
    for (std::int64_t block = 0; block < block_count; ++block) {
      for (const Tensor& part : x) {
        const std::int64_t length = std::ssize(part.bytes()) / block_count;
        out = std::copy_n(part.bytes().data() + block * length, length, out);
      }
    }
  });
}

inline std::vector<Tensor> evaluate(const Split& op, Inputs x) {
  const Type tuple = result_type(op, x);
  const std::size_t axis = normalize_axis(op.axis, x[0].rank());
  detail::ops::Layout layout{0, detail::ops::row_major_strides(x[0].extents())};
  std::vector<Tensor> parts;
  for (const Type& member : tuple.members()) {
    parts.push_back(detail::eval::copy_strided(x[0], detail::eval::extents_of(member), layout));
    layout.offset += parts.back().extents()[axis] * layout.strides[axis];
  }
  return parts;
}

inline Tensor evaluate(const Slice& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto bounds = detail::ops::known_slice_bounds(detail::eval::TensorsAsOperands(x).operands());
  const auto is_known = [](const detail::ops::SliceBounds& one) {
    return one.start.is_constant() && one.end.is_constant();
  };
  if (!bounds || !std::all_of(bounds->begin(), bounds->end(), is_known))
    detail::fail("the bounds cannot be read");
  return detail::eval::copy_strided(x[0], extents, detail::ops::slice_layout(x[0].extents(), *bounds));
}

inline Tensor evaluate(const Expand& op, Inputs x) {
  return detail::eval::expanded(x[0], result_extents(op, x));
}

/// An Expand along a new axis before each old one.
inline Tensor evaluate(const Tile& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  if (element_count(extents) == 0) return Tensor::share(x[0].element_type(), extents, {}, nullptr);
  Extents once;
  Extents repeated;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t size = x[0].extents()[axis];
    once.insert(once.end(), {1, size});
    repeated.insert(repeated.end(), {extents[axis] / size, size});
  }
  return detail::eval::expanded(x[0].reshaped(once), repeated).reshaped(extents);
}

inline Tensor evaluate(const Pad& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor fill = x[2] ? x[2] : detail::eval::zero_like(x[0]);
  if (element_count(extents) == 0) return detail::eval::expanded(fill.reshaped({}), extents);
  const Extents pads = detail::eval::integers(x[1]);
  const auto axes = detail::ops::distinct_axes(
      x[3] ? detail::eval::integers(x[3]) : detail::ops::first_axes(x[0].rank()), x[0].rank());
  Tensor result = x[0];
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t before = pads[i];
    const std::int64_t after = pads[axes.size() + i];
    if (before == 0 && after == 0) continue;
    result = detail::eval::take(
        result, axes[i], detail::eval::padded_indices(x[0].extents()[axes[i]], before, after, op.mode), fill);
  }
  return result;
}

inline Tensor evaluate(const Trilu& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::int64_t rows = extents[extents.size() - 2];
  const std::int64_t columns = extents.back();
  const std::int64_t diagonal = std::clamp<std::int64_t>(x[1] ? x[1].at<std::int64_t>(0) : 0, -rows, columns);
  return detail::eval::make_like(x[0], extents, [&](std::byte* out) {
    const std::int64_t width = detail::eval::element_width(x[0]);
    std::copy(x[0].bytes().begin(), x[0].bytes().end(), out);
    for (std::int64_t row = 0, count = detail::eval::size_between(extents, 0, extents.size() - 1);
         row < count; ++row) {
      std::byte* start = out + row * columns * width;
      std::byte* border =
          start + std::clamp<std::int64_t>(row % rows + diagonal + (op.upper ? 0 : 1), 0, columns) * width;
      std::fill(op.upper ? start : border, op.upper ? border : start + columns * width, std::byte{0});
    }
  });
}

}  // namespace op
}  // namespace graft
