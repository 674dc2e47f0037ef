#pragma once

#include <array>
#include <graft/eval/activation.hpp>
#include <graft/eval/arithmetic.hpp>
#include <graft/ops/gated.hpp>

namespace graft {
namespace detail::eval {

/// Rounds only once.
template <class Activation>
Tensor gated(const Activation& activation, Inputs x) {
  const std::array gate{widened(x[0])};
  return cast(combine<Times>(evaluate(activation, Inputs(gate)), widened(x[1])), x[0].element_type());
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const SwiGLU& op, Inputs x) {
  result_type(op, x);
  return detail::eval::gated(Swish{op.alpha}, x);
}

inline Tensor evaluate(const GeGLU& op, Inputs x) {
  result_type(op, x);
  return detail::eval::gated(Gelu{op.approximate}, x);
}

}  // namespace op
}  // namespace graft
