#pragma once

// Building a Loop, and running a body on other arguments.

#include <graft/ir/clone.hpp>
#include <graft/legalize/detail/sizes.hpp>

namespace graft::legal::detail {

/// Its types are inferred again.
inline std::vector<Node> run_body(Builder& b, Node body, const std::vector<Node>& arguments) {
  return graft::detail::ir::Cloner().copy_in_place(*body.as<Body>(), arguments, b,
                                                   [](Node) { return Node(); });
}

/// Takes the iteration and the carried values. Gives the condition, the next carried values and the scanned
/// ones.
using Iteration = std::function<std::vector<Node>(Builder&, Node, const std::vector<Node>&)>;

/// The results of a Loop. Its body is built until the types of what it carries cover every iteration.
inline std::vector<Node> loop(Builder& b, Node trips, Node condition, const std::vector<Node>& first,
                              const Iteration& iteration) {
  std::vector<Type> types(first.size());
  std::ranges::transform(first, types.begin(), [](Node value) { return value.type().without_values(); });
  for (;;) {
    const Body body = b.body([&](Builder& inner) {
      const Node count = inner.parameter("", {ElementType::i64, {}});
      inner.parameter("", {ElementType::boolean, {}});
      std::vector<Node> carried(types.size());
      std::ranges::transform(types, carried.begin(),
                             [&](const Type& type) { return inner.parameter("", type); });
      const std::vector<Node> results = iteration(inner, count, carried);
      inner.outputs({results.begin(), results.end()});
    });
    const std::vector<Type> before = types;
    for (std::size_t i = 0; i < types.size(); ++i)
      types[i] = either_type(types[i], body.type().members().at(1 + i).without_values());
    if (types != before) continue;
    std::vector<Node> operands{body, trips, condition};
    operands.insert(operands.end(), first.begin(), first.end());
    return results_of(b, op::Loop(), operands);
  }
}

/// `x`, with the static sizes of `known` where inference has lost them.
inline Node as_known(Builder& b, Node x, const Type& known) {
  const auto sizes = known.shape().extents();
  return sizes ? moved_to_extents(b, x, *sizes) : x;
}

}  // namespace graft::legal::detail
