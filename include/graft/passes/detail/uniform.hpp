#pragma once

#include <cstring>
#include <graft/ir/node.hpp>
#include <graft/ops/activation.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <limits>
#include <optional>

namespace graft::passes::detail {

/// The number that a constant holds in every element.
inline std::optional<double> uniform_number(Node node) {
  const auto constant = node.as<Constant>();
  if (!constant || constant->size() == 0 || !is_computable(constant.element_type())) return std::nullopt;
  const std::span bytes = constant->bytes();
  const std::size_t width = bytes.size() / constant->size();
  if (std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) != 0) return std::nullopt;
  return constant->at(0);
}

/// The same, if a scalar can stand in for the constant beside `data`: it does not widen it by broadcasting.
inline std::optional<double> uniform_number_beside(Node node, Node data) {
  return broadcasts_into(node.shape(), data.shape()) ? uniform_number(node) : std::nullopt;
}

/// Below this magnitude a floating-point type loses digits.
constexpr double smallest_normal(ElementType type) {
  if (type == ElementType::f64) return std::numeric_limits<double>::min();
  return type == ElementType::f16 ? 0x1p-14 : std::numeric_limits<float>::min();
}

/// The least finite number of a type that graft computes with.
inline double lowest_finite(ElementType type) {
  return is_floating(type) ? -largest_finite(type) : Tensor::filled(type, {}, -largest_finite(type)).at(0);
}

}  // namespace graft::passes::detail
