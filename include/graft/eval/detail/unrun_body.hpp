#pragma once

// What a loop of no iterations stacks is empty, but its other sizes are those that the body would give.

#include <algorithm>
#include <graft/ops/control.hpp>
#include <graft/ops/detail/declared_outputs.hpp>
#include <graft/ops/detail/posing.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail::eval {

/// Infers a body's types again from what one run gives it. To run it instead could fail, since a body may
/// count on there being something to iterate over.
class UnrunBody {
 public:
  /// For a parameter.
  void give(Node node, Type type) { types_[node] = std::move(type); }

  /// For a value that the body captures.
  void give(Node node, const Tensor& tensor) {
    if (node.is<Constant>()) return;
    std::vector<Dim> values;
    if (tensor.size() <= Type::max_values && holds_sizes(tensor.element_type())) {
      const Extents numbers = tensor.to_vector<std::int64_t>();
      values.assign(numbers.begin(), numbers.end());
    }
    give(node, with_known_values(Type::of(tensor), std::move(values)));
  }

  std::vector<Type> output_types(FuncGraph body) {
    for (const Node node : body.nodes()) {
      if (node.kind() == NodeKind::call) give(node, inferred(node));
    }
    std::vector<Type> types = type_of(body.return_node()).members();
    const auto* declared = body.user_data().get<DeclaredOutputs>();
    for (std::size_t i = 0; declared != nullptr && i < std::min(types.size(), declared->types.size()); ++i)
      types[i] = completed(types[i], declared->types[i]);
    return types;
  }

 private:
  const Type& type_of(Node node) const {
    const auto found = types_.find(node);
    return found != types_.end() ? found->second : node.type();
  }

  Type inferred(Node call) {
    if (call.is<op::If>()) return of_either_branch(call);
    PosingOperands operands(call.inputs());
    for (std::size_t i = 0; i < call.inputs().size(); ++i) {
      if (types_.contains(call.input(i))) operands.pose(i, type_of(call.input(i)));
    }
    try {
      return call.op().infer(Access::live(call).payload, operands.operands());
    } catch (const Error&) {
      return call.type();  // a call need fit its operands only if it runs
    }
  }

  Type of_either_branch(Node call) {
    const Body then = call.input(1).as<Body>(), otherwise = call.input(2).as<Body>();
    if (!then || !otherwise) return call.type();
    std::vector<Type> types = output_types(*then);
    const std::vector<Type> others = output_types(*otherwise);
    if (types.size() != others.size()) return call.type();
    std::transform(types.begin(), types.end(), others.begin(), types.begin(), either_type);
    return Type::tuple(std::move(types));
  }

  static Type completed(const Type& inferred, const Type& declared) {
    Shape shape = inferred.shape().has_rank() ? inferred.shape() : declared.shape();
    if (shape.has_rank() && declared.shape().has_rank(shape.rank())) {
      std::vector<Dim> dims = shape.dims();
      for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        if (!dims[axis].is_constant()) dims[axis] = declared.shape().dims()[axis];
      }
      shape = std::move(dims);
    }
    const bool is_typed = inferred.element_type() != ElementType::unknown;
    return {(is_typed ? inferred : declared).element_type(), std::move(shape)};
  }

  std::unordered_map<Node, Type> types_;
};

}  // namespace graft::detail::eval
