#pragma once

#include <graft/ir/builder.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops.hpp>
#include <variant>

#include "support/errors.hpp"

#include "support/graphs.hpp"

namespace graft::test {

inline const Dim n = Dim::symbol("n");
inline const Dim s = Dim::symbol("s");
inline const Dim unknown;

/// An input of that type, a constant, or nothing.
using Given = std::variant<std::monostate, Type, Tensor>;
inline const Given omitted;

inline Type reals(Shape shape) { return {ElementType::f32, std::move(shape)}; }
inline Type longs(Shape shape) { return {ElementType::i64, std::move(shape)}; }
inline Type bools(Shape shape) { return {ElementType::boolean, std::move(shape)}; }
/// What a Shape node gives.
inline Type sizes(const std::vector<Dim>& values) { return longs({std::ssize(values)}).with_values(values); }
inline Type one_size(const Dim& value) { return longs({}).with_values({value}); }

/// "i64[2]{n,3}"
inline std::string described(const Type& type) {
  const std::string values = type.values().empty() ? "" : "{" + detail::join(type.values(), ",") + "}";
  return to_string(type) + values;
}

inline std::string inferred(const OpInfo& info, const void* op, const std::vector<Given>& operands) {
  const Model model;
  Builder b(model.graph());
  std::vector<Node> nodes(operands.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (const auto* type = std::get_if<Type>(&operands[i])) nodes[i] = b.parameter("x", *type);
    if (const auto* tensor = std::get_if<Tensor>(&operands[i])) nodes[i] = b.constant(*tensor);
  }
  try {
    return described(b.call_erased(info, op, nodes).type());
  } catch (const Error& error) {
    return error.what();
  }
}

/// The type of a call, or the message that refuses it.
template <class Op>
std::string inferred(const Op& op, const std::vector<Given>& operands) {
  return inferred(op_info<Op>, &op, operands);
}

}  // namespace graft::test
