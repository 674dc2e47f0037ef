#pragma once

// The names by which a user may ask for an input. OpenVINO IR gives one several.

#include <algorithm>
#include <graft/ir/func_graph.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft {
namespace detail::ir {

/// In a Parameter's user data.
struct OtherNames {
  std::vector<std::string> names;
};

}  // namespace detail::ir

/// A shape for one of a model's inputs.
struct InputShape {
  std::string name;
  Shape shape;
};

/// The input's own name, and then any others that its file gave it.
inline std::vector<std::string> input_names(Parameter input) {
  std::vector<std::string> names{std::string(input.name())};
  if (const auto* others = input.user_data<detail::ir::OtherNames>())
    names.insert(names.end(), others->names.begin(), others->names.end());
  return names;
}

/// The parameter that has `name` as its own, or else among its `input_names`. Empty if there is none.
inline Parameter find_input(FuncGraph graph, std::string_view name) {
  Parameter found;
  for (const Parameter input : graph.parameters()) {
    if (input.name() == name) return input;
    const std::vector<std::string> names = input_names(input);
    if (!found && std::find(names.begin(), names.end(), name) != names.end()) found = input;
  }
  return found;
}

}  // namespace graft
