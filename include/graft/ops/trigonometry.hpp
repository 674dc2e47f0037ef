#pragma once

// Sin and Cos are in math.hpp, and Tanh is in activation.hpp.

#include <graft/core/type_list.hpp>
#include <graft/ops/inference.hpp>

namespace graft::op {

struct Tan : detail::Unary {};
struct Asin : detail::Unary {};
struct Acos : detail::Unary {};
struct Atan : detail::Unary {};
struct Sinh : detail::Unary {};
struct Cosh : detail::Unary {};
struct Asinh : detail::Unary {};
struct Acosh : detail::Unary {};
struct Atanh : detail::Unary {};

using TrigonometryOps = TypeList<Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh>;

}  // namespace graft::op
