#pragma once

// Forms of Exp and Log that keep the accuracy which spelling them out would lose. Those two are in math.hpp.

#include <cmath>
#include <graft/core/type_list.hpp>
#include <graft/ops/axis_move.hpp>
#include <graft/ops/inference.hpp>

namespace graft::op {

/// `(x) -> y`: exp(x) - 1
struct Expm1 : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::expm1(x); }
};
/// `(x) -> y`: log(1 + x)
struct Log1p : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::log1p(x); }
};

/// `(x) -> y`: log(cumulative sum of exp(x)) along an axis.
struct LogCumSumExp {
  static constexpr Arity arity{1};

  std::int64_t axis = 0;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const {
    if (x[0].shape().has_rank()) normalize_axis(axis, x[0].shape().rank());
    return x[0].type().without_values();
  }
  bool move_axes(AxisMove& change) { return change.move(axis); }
};

/// This header's node types. The list may grow.
using ExponentialOps = TypeList<Expm1, Log1p, LogCumSumExp>;

}  // namespace graft::op
