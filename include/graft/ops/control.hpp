#pragma once

// Node types that run bodies. They are unrepeatable because a body may be.

#include <graft/ops/detail/checks.hpp>

namespace graft {
namespace detail::ops {

/// What is known of a value that has one of two types.
inline Type either_type(const Type& a, const Type& b) {
  if (a == b) return a;
  if (a == Type() || b == Type()) return {};
  const ElementType element_type =
      a.element_type() == b.element_type() ? a.element_type() : ElementType::unknown;
  if (!a.shape().has_rank() || !b.shape().has_rank(a.shape().rank()))
    return {element_type, Shape::unranked()};
  std::vector<Dim> dims = a.shape().dims();
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != b.shape().dims()[axis]) dims[axis] = {};
  }
  return {element_type, std::move(dims)};
}

/// The types of a body's outputs. Throws unless it is a body with that many parameters.
inline const std::vector<Type>& body_outputs(Node operand, std::size_t parameter_count) {
  const auto body = operand.as<Body>();
  if (!body) fail(operand, " is not a body");
  if (const std::size_t count = (*body).parameters().size(); count != parameter_count)
    fail("the body must have ", parameter_count, " parameters, but has ", count);
  return body.type().members();
}

inline void require_condition(Node condition) {
  require_boolean(condition, "the condition");
  require_element_count(condition, 1, "the condition");
}

inline Type infer_if(Operands x) {
  require_condition(x[0]);
  std::vector<Type> results = body_outputs(x[1], 0);
  const std::vector<Type>& otherwise = body_outputs(x[2], 0);
  if (results.size() != otherwise.size())
    fail("the branches have ", results.size(), " and ", otherwise.size(), " outputs");
  if (const auto condition = known_integers(x[0])) return x[condition->front() != 0 ? 1 : 2].type();
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = either_type(results[i], otherwise[i]);
  return Type::tuple(std::move(results));
}

/// The type of one value from each iteration, stacked.
inline Type scanned_type(const Type& type) {
  if (!type.shape().has_rank()) return type;
  std::vector<Dim> dims = type.shape().dims();
  dims.insert(dims.begin(), Dim());
  return {type.element_type(), std::move(dims)};
}

inline Type infer_loop(Operands x) {
  require_integers(x[1], "the trip count");
  require_element_count(x[1], 1, "the trip count");
  require_condition(x[2]);
  const Operands carried = x.after(3);
  const std::vector<Type>& outputs = body_outputs(x[0], 2 + carried.size());
  if (outputs.size() <= carried.size())
    fail("the body must have at least ", 1 + carried.size(), " outputs, but has ", outputs.size());
  std::vector<Type> results;
  for (std::size_t i = 0; i + 1 < outputs.size(); ++i) {
    const Type output = outputs[i + 1].without_values();
    results.push_back(i < carried.size() ? either_type(carried[i].type(), output) : scanned_type(output));
  }
  return Type::tuple(std::move(results));
}

}  // namespace detail::ops

namespace op {

/// `(condition, then_body, else_body) -> (outputs...)`: Runs one of two Body nodes, and gives its outputs.
struct If {
  static constexpr Arity arity{3};
  static constexpr Traits traits = Traits::unrepeatable;

  Type infer(Operands x) const { return detail::ops::infer_if(x); }
};

/// `(body, [trip_count], [condition], [carried...]) -> (carried..., scanned...)`: Runs a Body node
/// repeatedly. The body takes (iteration, condition, carried...) and gives (condition, carried...,
/// scanned...). The results are the last carried values, and then each scanned value's iterations stacked
/// along a new first axis.
struct Loop {
  static constexpr Arity arity{1, Arity::unlimited};
  static constexpr Traits traits = Traits::unrepeatable;

  Type infer(Operands x) const { return detail::ops::infer_loop(x); }
};

/// This header's node types. The list may grow.
using ControlOps = TypeList<If, Loop>;

}  // namespace op
}  // namespace graft
