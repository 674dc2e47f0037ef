#pragma once

// Circle's own operators that have no exact twin among the other node types.

#include <graft/ops/detail/checks.hpp>

namespace graft::op::circle {

/// `(x, scale, bias) -> y`: Normalises each channel of each [batch, height, width, channels] image. The scale
/// and the bias have one element, or one for each channel.
struct InstanceNorm {
  static constexpr Arity arity{3};

  /// Added to the variance, under the root.
  float epsilon = 1e-5F;

  static void attributes(auto& self, auto& visit) { visit("epsilon", self.epsilon); }

  Type infer(Operands x) const {
    common_element_type(x);
    detail::ops::require_rank(x[0], 4, "the input");
    for (const Node operand : x.after(1)) {
      if (!operand.shape().element_count().is(1))
        detail::ops::require_element_count(operand, x[0].shape()[3], "a per-channel operand");
    }
    return x[0].type().without_values();
  }
};

/// `(x, sin, cos) -> y`: x * cos + r * sin, where r is the negated second half of x's last axis, then its
/// first half.
struct RoPE {
  static constexpr Arity arity{3};

  Type infer(Operands x) const {
    common_element_type(x);
    detail::ops::require_rank_at_least(x[0], 1, "the input");
    if (x[0].shape()[-1].constant().value_or(0) % 2 != 0)
      detail::fail("the last size must be even, but the input is ", x[0].type());
    for (const Node table : x.after(1)) detail::ops::require_broadcasts_into(table, x[0].shape(), "a table");
    return x[0].type().without_values();
  }
};

/// This header's node types. The list may grow.
using All = TypeList<InstanceNorm, RoPE>;

}  // namespace graft::op::circle
