#pragma once

// Forms of Exp and Log that stay accurate near zero. Those two are in math.hpp.

#include <graft/core/type_list.hpp>
#include <graft/ops/inference.hpp>

namespace graft::op {

/// exp(x) - 1
struct Expm1 : detail::Unary {};
/// log(1 + x)
struct Log1p : detail::Unary {};

/// This header's node types. The list may grow.
using ExponentialOps = TypeList<Expm1, Log1p>;

}  // namespace graft::op
