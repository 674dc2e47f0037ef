#pragma once

// Arithmetic on whole constants, done in f64 and rounded once.

#include <cmath>
#include <graft/eval/detail/copy.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/pattern/predicates.hpp>

namespace graft::passes::detail {

/// A constant, or a Cast of one, which is how a file keeps it in fewer bits.
inline bool has_stored_value(Node node) {
  const Node source = node.is<op::Cast>() ? node.input(0) : node;
  return source.is<Constant>() && is_computable(source.element_type()) && is_computable(node.element_type());
}

inline constexpr auto is_stored = predicate("a constant", has_stored_value);

/// The value of such a node.
inline Tensor stored_value(Node node) {
  return cast(*(node.is<op::Cast>() ? node.input(0) : node).as<Constant>(), node.element_type());
}

/// `function` of each pair of elements after broadcasting, in f64.
[[gnu::noinline]] inline Tensor zip_reals(const Tensor& a, const Tensor& b,
                                          double (*function)(double, double)) {
  const Extents extents = *broadcast(Shape(a.extents()), Shape(b.extents())).extents();
  const Tensor left = expanded(a, extents);
  const Tensor right = expanded(b, extents);
  return make_tensor<double>(extents, [&](double* out) {
    for (std::size_t i = 0; i < left.size(); ++i) out[i] = function(left.at(i), right.at(i));
  });
}

inline Tensor real_difference(const Tensor& a, const Tensor& b) {
  return zip_reals(a, b, [](double p, double q) { return p - q; });
}

inline Tensor real_product(const Tensor& a, const Tensor& b) {
  return zip_reals(a, b, [](double p, double q) { return p * q; });
}

inline Tensor real_quotient(const Tensor& a, const Tensor& b) {
  return zip_reals(a, b, [](double p, double q) { return p / q; });
}

[[gnu::noinline]] inline bool every_element(const Tensor& tensor, bool (*test)(double)) {
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (!test(tensor.at(i))) return false;
  }
  return true;
}

/// Whether there are elements, and all are `value`.
inline bool holds_only(const Tensor& tensor, double value) {
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (tensor.at(i) != value) return false;
  }
  return tensor.size() > 0;
}

inline bool is_all_finite(const Tensor& tensor) {
  return every_element(tensor, [](double value) { return std::isfinite(value); });
}

/// A constant of a floating-point type. No node if a value is not finite in it.
inline Node finite_constant(Builder& builder, const Tensor& values, ElementType type) {
  const Tensor rounded = cast(values, type);
  return is_all_finite(rounded) ? builder.constant(rounded) : Node();
}

/// `node` in that element type.
inline Node cast_if_needed(Builder& builder, Node node, ElementType type) {
  return node.element_type() == type ? node : builder.call(op::Cast{type}, node);
}

}  // namespace graft::passes::detail
