#pragma once

#include <graft/passes/detail/namespace.hpp>
#include <graft/pattern/predicates.hpp>

namespace graft::passes::detail {

/// Fused operators hold their constants and statistics in f32, which would cost an f64 graph its precision.
inline constexpr auto is_float_up_to_f32 = predicate("f32, f16 or bf16", [](Node node) {
  return is_floating(node.element_type()) && node.element_type() != ElementType::f64;
});

}  // namespace graft::passes::detail
