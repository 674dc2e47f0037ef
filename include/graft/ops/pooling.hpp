#pragma once

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/window.hpp>

namespace graft {
namespace detail::ops {

/// ONNX rounds toward zero, so a window that is less than a stride too long for the axis still has one place.
inline Dim pooled_size(const Window& window, std::size_t axis, const Dim& input, bool ceil_mode) {
  Dim size = window.output_size(axis, input, window.kernel_shape[axis], ceil_mode);
  if (!size.is(0) || input.is(0)) return size;
  return window.output_size(axis, input, window.kernel_shape[axis], true);
}

inline Type infer_pool(const Window& window, bool ceil_mode, Node input) {
  if (window.kernel_shape.empty()) fail("kernel_shape is missing");
  window.check(window.kernel_shape.size());
  require_rank(input, window.kernel_shape.size() + 2, "the input");
  const Shape& shape = input.shape();
  std::vector<Dim> dims{shape[0], shape[1]};
  for (std::size_t axis = 0; axis < window.kernel_shape.size(); ++axis)
    dims.push_back(pooled_size(window, axis, shape[std::ssize(dims)], ceil_mode));
  return {input.element_type(), std::move(dims)};
}

/// The base of a pool whose window is the whole of the spatial axes.
struct GlobalPool {
  static constexpr Arity arity{1};

  Type infer(Operands x) const {
    require_rank_at_least(x[0], 2, "the input");
    if (!x[0].shape().has_rank()) return x[0].type();
    std::vector<Dim> dims{x[0].shape()[0], x[0].shape()[1]};
    dims.resize(x[0].shape().rank(), 1);
    return {x[0].element_type(), std::move(dims)};
  }
};

}  // namespace detail::ops

namespace op {

/// `(x) -> y`: The largest element in each window of x [batch, channels, ...]. Padding never wins. A file's
/// node that also gives indices is read as a `MaxPoolWithIndices`.
struct MaxPool {
  static constexpr Arity arity{1};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// Whether the number of windows on an axis is rounded up rather than down.
  bool ceil_mode = false;
  /// The distance between the window's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// The window's size on each spatial axis.
  std::vector<std::int64_t> kernel_shape = {};
  /// The padding before each spatial axis, then after each. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// Matters only to a `MaxPoolWithIndices`.
  bool storage_order = false;
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) {
    detail::ops::Window::list_attributes(self, visit);
    visit("ceil_mode", self.ceil_mode);
    visit("storage_order", self.storage_order);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_pool(detail::ops::Window::of(*this), ceil_mode, x[0]);
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    return detail::ops::pooling_cost(kernel_shape, result, 1);
  }
};

/// `(x) -> y`: The mean of each window of x [batch, channels, ...].
struct AveragePool {
  static constexpr Arity arity{1};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// Whether the number of windows on an axis is rounded up rather than down.
  bool ceil_mode = false;
  /// Whether padding counts, as zeros.
  bool count_include_pad = false;
  /// The distance between the window's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// The window's size on each spatial axis.
  std::vector<std::int64_t> kernel_shape = {};
  /// The padding before each spatial axis, then after each. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) {
    detail::ops::Window::list_attributes(self, visit);
    visit("ceil_mode", self.ceil_mode);
    visit("count_include_pad", self.count_include_pad);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_pool(detail::ops::Window::of(*this), ceil_mode, x[0]);
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    return detail::ops::pooling_cost(kernel_shape, result, 1);
  }
};

/// `(x) -> y`: The p-norm of each window of x [batch, channels, ...].
struct LpPool {
  static constexpr Arity arity{1};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// Whether the number of windows on an axis is rounded up rather than down.
  bool ceil_mode = false;
  /// The distance between the window's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// The window's size on each spatial axis.
  std::vector<std::int64_t> kernel_shape = {};
  /// The norm's exponent.
  std::int64_t p = 2;
  /// The padding before each spatial axis, then after each. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) {
    detail::ops::Window::list_attributes(self, visit);
    visit("ceil_mode", self.ceil_mode);
    visit("p", self.p);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_pool(detail::ops::Window::of(*this), ceil_mode, x[0]);
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    return detail::ops::pooling_cost(kernel_shape, result, 1);
  }
};

/// `(x) -> y`: The mean over all spatial axes, which keep a size of 1.
struct GlobalAveragePool : detail::ops::GlobalPool {};
/// `(x) -> y`: The largest element over all spatial axes, which keep a size of 1.
struct GlobalMaxPool : detail::ops::GlobalPool {};

/// This header's node types. The list may grow.
using PoolingOps = TypeList<MaxPool, AveragePool, GlobalAveragePool, GlobalMaxPool, LpPool>;

}  // namespace op
}  // namespace graft
