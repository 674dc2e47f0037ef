#pragma once

// How OpenVINO spells quantisation: in floating point, down to a single bit.

#include <cmath>
#include <graft/ops/convolution.hpp>
#include <graft/ops/detail/cost.hpp>

namespace graft::op::ov {

/// `(x, input_low, input_high, output_low, output_high) -> y`: x goes to the nearest of `levels` even steps
/// across the input range, ties to even, and that range is mapped to the output range. At or below both input
/// limits it gives the output's low, and above both its high. The limits broadcast into x.
struct FakeQuantize {
  static constexpr Arity arity{5};
  static constexpr Traits traits = Traits::elementwise;

  std::int64_t levels = 256;

  static void attributes(auto& self, auto& visit) { visit("levels", self.levels); }

  Type infer(Operands x) const {
    if (levels < 2) detail::fail("levels cannot be ", levels);
    for (const Node limit : x.after(1)) detail::ops::require_broadcasts_into(limit, x[0].shape(), "a limit");
    return x[0].type().without_values();
  }
};

/// `(x, weights) -> y`: A convolution of signs over two spatial axes. An input above 0 counts as 1, and any
/// other as -1. The weights are u1 [filters, channels, height, width], with a set bit for 1 and a clear one
/// for -1.
struct BinaryConvolution {
  static constexpr Arity arity{2};

  /// How the padding is chosen. With `not_set`, `pads` gives it.
  AutoPad auto_pad = AutoPad::not_set;
  /// The distance between the kernel's elements on each spatial axis. Empty means ones.
  std::vector<std::int64_t> dilations = {};
  /// The kernel's size on each spatial axis. Empty means that of the weights.
  std::vector<std::int64_t> kernel_shape = {};
  /// What padding counts as: -1, 0 or 1.
  float pad_value = 0;
  /// The padding before each spatial axis, then after each. Empty means zeros.
  std::vector<std::int64_t> pads = {};
  /// The step on each spatial axis. Empty means ones.
  std::vector<std::int64_t> strides = {};

  static void attributes(auto& self, auto& visit) {
    detail::ops::Window::list_attributes(self, visit);
    visit("pad_value", self.pad_value);
  }

  Type infer(Operands x) const {
    if (pad_value != 0 && pad_value != 1 && pad_value != -1) detail::fail("pad_value cannot be ", pad_value);
    if (x[1].element_type() != ElementType::u1 && x[1].element_type() != ElementType::unknown)
      detail::fail("the weights must be u1, but are ", x[1].type());
    detail::ops::require_rank(x[0], 4, "the input");
    detail::ops::require_rank(x[1], 4, "the weights");
    const auto window = detail::ops::Window::of(*this);
    const auto kernel = detail::ops::checked_kernel(window, 1, x);
    const graft::Shape& input = x[0].shape();
    detail::ops::unify(input[1], x[1].shape()[1], "the channels of the input and of the weights");
    const auto size = [&](std::size_t axis) {
      return kernel ? window.output_size(axis, input[static_cast<std::int64_t>(axis) + 2], (*kernel)[axis])
                    : Dim();
    };
    return {x[0].element_type(), {input[0], x[1].shape()[0], size(0), size(1)}};
  }
  Cost cost(Operands x, const Type& result) const { return detail::ops::convolution_cost(result, x[1], 1); }
};

/// `(x) -> y`: The nearest integer. A tie goes away from zero, where Round takes the even one.
struct RoundAwayFromZero : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::round(x); }
};

/// This header's node types. The list may grow.
using QuantizationOps = TypeList<FakeQuantize, BinaryConvolution, RoundAwayFromZero>;

}  // namespace graft::op::ov
