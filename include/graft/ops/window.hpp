#pragma once

// What convolution and pooling share: a window that slides over the spatial axes, those after batch and
// channels. Empty `strides` and `dilations` mean ones and empty `pads` zeros. Pads list every start, then
// every end.

#include <array>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft {
namespace op {

/// The two `same` choices pad so that the result has input / stride elements, rounded up. An odd pad goes at
/// the end for `same_upper`, and at the start for `same_lower`.
enum class AutoPad : std::uint8_t { not_set, same_upper, same_lower, valid };

constexpr std::array<std::string_view, 4> enum_names(AutoPad) {
  return {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};
}

}  // namespace op

namespace detail::ops {

/// Numbers up to this can be multiplied in pairs and summed without overflow.
inline constexpr std::int64_t largest_window_setting = INT32_MAX;

inline void require_window_list(std::span<const std::int64_t> list, std::size_t length, std::int64_t lowest,
                                const char* name) {
  if (!list.empty() && list.size() != length)
    fail(name, " [", join(list, ","), "] must have ", length, length == 1 ? " entry" : " entries");
  for (const std::int64_t entry : list) {
    if (entry < lowest || entry > largest_window_setting) fail(name, " cannot hold ", entry);
  }
}

/// A view of a node type's window attributes.
struct Window {
  op::AutoPad auto_pad;
  std::span<const std::int64_t> kernel_shape;
  std::span<const std::int64_t> strides;
  std::span<const std::int64_t> dilations;
  std::span<const std::int64_t> pads;

  template <class Op>
  static Window of(const Op& op) {
    return {op.auto_pad, op.kernel_shape, op.strides, op.dilations, op.pads};
  }

  static void list_attributes(auto& op, auto& visit) {
    visit("auto_pad", op.auto_pad);
    visit("dilations", op.dilations);
    visit("kernel_shape", op.kernel_shape);
    visit("pads", op.pads);
    visit("strides", op.strides);
  }

  /// The members below need this to have passed.
  void check(std::size_t spatial_rank) const {
    require_window_list(kernel_shape, spatial_rank, 1, "kernel_shape");
    require_window_list(strides, spatial_rank, 1, "strides");
    require_window_list(dilations, spatial_rank, 1, "dilations");
    require_window_list(pads, 2 * spatial_rank, 0, "pads");
  }

  bool pads_to_same() const {
    return auto_pad == op::AutoPad::same_upper || auto_pad == op::AutoPad::same_lower;
  }
  bool has_pads() const { return auto_pad == op::AutoPad::not_set && !pads.empty(); }
  std::int64_t stride(std::size_t axis) const { return strides.empty() ? 1 : strides[axis]; }
  std::int64_t dilation(std::size_t axis) const { return dilations.empty() ? 1 : dilations[axis]; }
  std::int64_t pad_before(std::size_t axis) const { return has_pads() ? pads[axis] : 0; }
  std::int64_t pad_after(std::size_t axis) const { return has_pads() ? pads[pads.size() / 2 + axis] : 0; }
  /// How many input elements a dilated kernel reaches across.
  std::int64_t reach(std::size_t axis, std::int64_t kernel) const {
    return (kernel - 1) * dilation(axis) + 1;
  }

  /// How many places the window takes along a spatial axis.
  Dim output_size(std::size_t axis, const Dim& input, const Dim& kernel, bool ceil_mode = false) const {
    const std::int64_t step = stride(axis);
    if (pads_to_same()) return divide_rounding_up(input, step);
    if (!kernel.is_constant()) return {};
    std::int64_t slack = pad_before(axis) + pad_after(axis) - reach(axis, *kernel.constant()) + step;
    // Rounding up adds no window that would start past the input.
    if (ceil_mode) slack = std::min(slack, pad_before(axis)) + step - 1;
    // With whole steps taken out the dividend is not negative, so a symbolic quotient stays known.
    std::int64_t rest = (slack % step + step) % step;
    // The size that an earlier window left may be spelled with a negative term.
    constexpr int most_steps = 8;
    for (int i = 0; i < most_steps && step > 1 && at_most(0, input + rest) != Truth::yes; ++i) rest += step;
    Dim size = (input + rest) / step + (slack - rest) / step;
    if (at_most(0, size) == Truth::no) fail("a kernel of ", kernel, " does not fit an axis of ", input);
    return size;
  }
};

}  // namespace detail::ops
}  // namespace graft
