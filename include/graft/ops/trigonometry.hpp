#pragma once

// Sin and Cos are in math.hpp, and Tanh is in activation.hpp.

#include <cmath>
#include <graft/core/type_list.hpp>
#include <graft/ops/inference.hpp>

namespace graft::op {

/// `(x) -> y`: The tangent of an angle in radians.
struct Tan : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::tan(x); }
};
/// `(x) -> y`: The inverse sine.
struct Asin : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::asin(x); }
};
/// `(x) -> y`: The inverse cosine.
struct Acos : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::acos(x); }
};
/// `(x) -> y`: The inverse tangent.
struct Atan : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::atan(x); }
};
/// `(x) -> y`: The hyperbolic sine.
struct Sinh : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::sinh(x); }
};
/// `(x) -> y`: The hyperbolic cosine.
struct Cosh : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::cosh(x); }
};
/// `(x) -> y`: The inverse hyperbolic sine.
struct Asinh : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::asinh(x); }
};
/// `(x) -> y`: The inverse hyperbolic cosine.
struct Acosh : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::acosh(x); }
};
/// `(x) -> y`: The inverse hyperbolic tangent.
struct Atanh : detail::ops::Unary {
  auto scalar(WideReal auto x) const { return math::atanh(x); }
};

/// This header's node types. The list may grow.
using TrigonometryOps = TypeList<Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh>;

}  // namespace graft::op
