#pragma once

// Without `allowzero`, a Reshape cannot work out its -1 if another of its sizes is 0. So a graph that has one
// either fails, or those sizes are at least 1. That matters to other Reshapes, where a 0 would mean "copy".

#include <algorithm>
#include <graft/ir/func_graph.hpp>
#include <graft/ops/control.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <string>
#include <unordered_set>

namespace graft::passes::detail {

/// Whether some Reshape has a size that is unknown although its target says it.
inline bool has_doubtful_target(FuncGraph graph) {
  bool found = false;
  for_each_node(graph, [&](Node node) {
    if (found || !node.is<op::Reshape>()) return;
    const std::vector<Dim>& target = node.input(1).type().values();
    for (std::size_t axis = 0; node.shape().has_rank(target.size()) && axis < target.size(); ++axis) {
      const Dim& entry = target[axis];
      found =
          found || (!entry.is_unknown() && !entry.is_constant() && node.shape().dims()[axis].is_unknown());
    }
  });
  return found;
}

/// The symbols that are not 0 in any run of the graph that succeeds.
inline std::unordered_set<std::string> nonzero_symbols(FuncGraph graph) {
  std::unordered_set<std::string> names;
  for (const Node node : graph.nodes()) {
    if (node.is<op::If>() && node.input(1).is<Body>() && node.input(2).is<Body>()) {
      const auto otherwise = nonzero_symbols(*node.input(2).as<Body>());
      for (const std::string& name : nonzero_symbols(*node.input(1).as<Body>())) {
        if (otherwise.contains(name)) names.insert(name);
      }
    }
    const auto reshape = node.as<op::Reshape>();
    const auto target = reshape && !reshape->allowzero ? known_values(node.input(1)) : std::nullopt;
    if (!target || !node.shape().has_rank(target->size()) ||
        std::find(target->begin(), target->end(), Dim(-1)) == target->end())
      continue;
    for (std::size_t axis = 0; axis < target->size(); ++axis) {
      if (!(*target)[axis].is(-1)) names.emplace(node.shape().dims()[axis].symbol_name());
    }
  }
  return names;
}

}  // namespace graft::passes::detail
