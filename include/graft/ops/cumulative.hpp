#pragma once

#include <graft/ops/axis_move.hpp>
#include <graft/ops/reduction.hpp>

namespace graft::op {

/// Each element becomes the sum or the product of those up to it along an axis.
template <Reducer Kind>
  requires(Kind == Reducer::sum || Kind == Reducer::product)
struct Cumulate {
  static constexpr std::string_view name = Kind == Reducer::sum ? "CumSum" : "CumProd";
  static constexpr Arity arity{2};

  /// Whether the element itself is left out.
  bool exclusive = false;
  /// Whether it runs from the end of the axis.
  bool reverse = false;

  static void attributes(auto& self, auto& visit) {
    visit("exclusive", self.exclusive);
    visit("reverse", self.reverse);
  }

  Type infer(Operands x) const {
    detail::ops::require_integers(x[1], "the axis");
    detail::ops::require_element_count(x[1], 1, "the axis");
    return x[0].type().without_values();
  }
  bool move_axes(AxisMove& change) const { return change.move_listed(1); }
};

/// `(x, axis) -> y`: The running sum.
using CumSum = Cumulate<Reducer::sum>;
/// `(x, axis) -> y`: The running product.
using CumProd = Cumulate<Reducer::product>;

/// This header's node types. The list may grow.
using CumulativeOps = TypeList<CumSum, CumProd>;

}  // namespace graft::op
