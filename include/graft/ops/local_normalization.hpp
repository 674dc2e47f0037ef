#pragma once

// Normalisations over a group of channels, or by a norm. Channels are on axis 1.

#include <graft/ops/axis_move.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/normalization.hpp>

namespace graft::op {

/// `(x, scale, bias) -> y`: Normalises each group of channels of each sample. The scale and bias are for each
/// channel.
struct GroupNormalization {
  static constexpr Arity arity{3};

  std::int64_t num_groups = 1;
  /// Added to the variance, under the root.
  float epsilon = 1e-5F;
  /// The element type that the file asks the statistics to be computed in.
  ElementType stash_type = ElementType::f32;

  static void attributes(auto& self, auto& visit) {
    visit("num_groups", self.num_groups);
    visit("epsilon", self.epsilon);
    visit("stash_type", self.stash_type);
  }

  Type infer(Operands x) const {
    const Dim channels = x[0].shape()[1];
    if (num_groups < 1 || channels.constant().value_or(0) % num_groups != 0)
      detail::fail(channels, " channels do not divide into ", num_groups, " groups");
    return InstanceNormalization{}.infer(x);
  }
};

/// `(x) -> y`: Divides by the 1-norm or the 2-norm along `axis`. Where that is 0, so is the result.
struct LpNormalization {
  static constexpr Arity arity{1};

  std::int64_t axis = -1;
  /// 1 or 2.
  std::int64_t p = 2;

  static void attributes(auto& self, auto& visit) {
    visit("axis", self.axis);
    visit("p", self.p);
  }

  Type infer(Operands x) const {
    detail::ops::require_axis(x[0], axis);
    return x[0].type().without_values();
  }
  bool move_axes(AxisMove& change) { return change.move(axis); }
};

/// `(x) -> y`: x / (bias + alpha / size * s) ^ beta, where s sums the squares of the `size` channels around
/// each.
struct LRN {
  static constexpr Arity arity{1};

  std::int64_t size = 1;
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;

  static void attributes(auto& self, auto& visit) {
    visit("size", self.size);
    visit("alpha", self.alpha);
    visit("beta", self.beta);
    visit("bias", self.bias);
  }

  Type infer(Operands x) const {
    if (size < 1) detail::fail("size cannot be ", size);
    detail::ops::require_rank_at_least(x[0], 2, "the input");
    return x[0].type().without_values();
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    return {0, detail::ops::bulk_of(result.shape()) *
                   std::min(detail::ops::length_of(size), detail::ops::length_of(result.shape()[1]))};
  }
};

/// This header's node types. The list may grow.
using LocalNormalizationOps = TypeList<GroupNormalization, LpNormalization, LRN>;

}  // namespace graft::op
