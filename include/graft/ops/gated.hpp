#pragma once

// Node types that take (gate, value), of one shape, and give activation(gate) * value.

#include <graft/ops/activation.hpp>
#include <graft/ops/detail/checks.hpp>

namespace graft {
namespace detail::ops {

inline Type infer_gated(Operands x) {
  if (!compatible(x[0].type().without_values(), x[1].type().without_values()))
    fail("a gate of ", x[0].type(), " does not fit a value of ", x[1].type());
  return x[0].type().without_values();
}

}  // namespace detail::ops

namespace op {

/// `(gate, value) -> y`: Swish(gate) * value
struct SwiGLU {
  static constexpr Arity arity{2};

  /// That of the Swish.
  float alpha = 1;

  static void attributes(auto& self, auto& visit) { visit("alpha", self.alpha); }

  Type infer(Operands x) const { return detail::ops::infer_gated(x); }
};

/// `(gate, value) -> y`: Gelu(gate) * value
struct GeGLU {
  static constexpr Arity arity{2};

  GeluApproximation approximate = GeluApproximation::none;

  static void attributes(auto& self, auto& visit) { visit("approximate", self.approximate); }

  Type infer(Operands x) const { return detail::ops::infer_gated(x); }
};

/// This header's node types. The list may grow.
using GatedOps = TypeList<SwiGLU, GeGLU>;

}  // namespace op
}  // namespace graft
