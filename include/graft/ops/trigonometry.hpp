#pragma once

// Sin and Cos are in math.hpp, and Tanh is in activation.hpp.

#include <cmath>
#include <graft/core/type_list.hpp>
#include <graft/ops/inference.hpp>

namespace graft::op {

/// The tangent of an angle in radians.
struct Tan : detail::ops::Unary {
  double scalar(double x) const { return std::tan(x); }
};
/// The inverse sine.
struct Asin : detail::ops::Unary {
  double scalar(double x) const { return std::asin(x); }
};
/// The inverse cosine.
struct Acos : detail::ops::Unary {
  double scalar(double x) const { return std::acos(x); }
};
/// The inverse tangent.
struct Atan : detail::ops::Unary {
  double scalar(double x) const { return std::atan(x); }
};
/// The hyperbolic sine.
struct Sinh : detail::ops::Unary {
  double scalar(double x) const { return std::sinh(x); }
};
/// The hyperbolic cosine.
struct Cosh : detail::ops::Unary {
  double scalar(double x) const { return std::cosh(x); }
};
/// The inverse hyperbolic sine.
struct Asinh : detail::ops::Unary {
  double scalar(double x) const { return std::asinh(x); }
};
/// The inverse hyperbolic cosine.
struct Acosh : detail::ops::Unary {
  double scalar(double x) const { return std::acosh(x); }
};
/// The inverse hyperbolic tangent.
struct Atanh : detail::ops::Unary {
  double scalar(double x) const { return std::atanh(x); }
};

/// This header's node types. The list may grow.
using TrigonometryOps = TypeList<Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh>;

}  // namespace graft::op
