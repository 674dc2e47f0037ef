#pragma once

// Sin and Cos are in math.hpp, and Tanh is in activation.hpp.

#include <graft/core/type_list.hpp>
#include <graft/ops/inference.hpp>

namespace graft::op {

/// The tangent of an angle in radians.
struct Tan : detail::Unary {};
/// The inverse sine.
struct Asin : detail::Unary {};
/// The inverse cosine.
struct Acos : detail::Unary {};
/// The inverse tangent.
struct Atan : detail::Unary {};
/// The hyperbolic sine.
struct Sinh : detail::Unary {};
/// The hyperbolic cosine.
struct Cosh : detail::Unary {};
/// The inverse hyperbolic sine.
struct Asinh : detail::Unary {};
/// The inverse hyperbolic cosine.
struct Acosh : detail::Unary {};
/// The inverse hyperbolic tangent.
struct Atanh : detail::Unary {};

/// This header's node types. The list may grow.
using TrigonometryOps = TypeList<Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh>;

}  // namespace graft::op
