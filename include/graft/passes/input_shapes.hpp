#pragma once

#include <graft/ir/input_names.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ir/verify.hpp>
#include <graft/passes/catalogue_pipelines.hpp>
#include <graft/passes/detail/loop_parameters.hpp>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace graft {

namespace passes::detail {

inline Parameter input_named(const Model& model, const std::string& name) {
  if (const Parameter input = find_input(model.graph(), name)) return input;
  std::vector<std::string> names;
  for (const Parameter input : model.graph().parameters()) names.emplace_back(input.name());
  fail("there is no input ", quote(name), "; the inputs are: ", join(names));
}

/// Whether all that was known of the old shape holds for the new one.
inline bool only_narrows(const Shape& old, const Shape& shape) {
  for (std::int64_t axis = 0; axis < std::ssize(old.dims()); ++axis) {
    if (old[axis].is_constant() && old[axis] != shape[axis]) return false;
  }
  return !old.has_rank() || shape.has_rank(old.rank());
}

/// The calls that a value reaches: its users, and what a body that it reaches is an operand of.
inline std::vector<Node> reached_from(Parameter input) {
  std::unordered_map<Node, Node> bodies;
  for_each_node(input.graph(), [&](Node node) {
    if (const auto body = node.as<Body>()) bodies.emplace((*body).return_node(), node);
  });
  std::vector<Node> reached{input};
  std::unordered_set<Node> seen;
  const auto reach = [&](Node node) {
    if (seen.insert(node).second) reached.push_back(node);
  };
  for (std::size_t next = 0; next < reached.size();) {
    const Node node = reached[next++];  // the list grows meanwhile
    for (const Use& use : node.users()) reach(use.user);
    if (const auto body = bodies.find(node); body != bodies.end()) reach(body->second);
    if (!LoopParameter::is_loop(node)) continue;
    for (const Node parameter : (*node.input(0).as<Body>()).parameters()) reach(parameter);
  }
  return reached;
}

/// An unknown operator's result is what its file declared for the old sizes.
inline void require_known_users(Parameter input) {
  for (const Node node : reached_from(input)) {
    if (node.is<op::Opaque>() && node.type() != Type())
      fail("input ", quote(input.name()), " cannot change a fixed size, since what that does to ", node,
           " is unknown");
  }
}

/// `shape`, with the sizes that the request gives to its named dimensions on other inputs.
inline Shape with_sizes_of(const Shape& shape, const Model& model, std::span<const InputShape> shapes) {
  std::vector<Dim> dims = shape.dims();
  for (const InputShape& given : shapes) {
    const Shape old = input_named(model, given.name).shape();
    for (std::int64_t axis = 0; old.has_rank(given.shape.dims().size()) && axis < std::ssize(old.dims());
         ++axis) {
      if (!old[axis].symbol_name().empty())
        std::replace(dims.begin(), dims.end(), old[axis], given.shape[axis]);
    }
  }
  return shape.has_rank() ? Shape(std::move(dims)) : shape;
}

using ParameterTypes = std::vector<std::pair<Parameter, Type>>;

inline void set_types(Model& model, const ParameterTypes& types) {
  Transaction transaction = FuncGraphManager::manage(model.graph()).transact();
  for (const auto& [parameter, type] : types) {
    if (type != parameter.type()) transaction.set_type(parameter, type);
  }
  transaction.commit();
}

/// Inference lets a misfit in a body pass, since a branch may never be taken. A loop's body always is.
inline void require_fitting_body(const LoopParameter& entry) {
  for (const Node node : entry.parameter().graph().nodes()) {
    try {
      if (node.kind() == NodeKind::call) infer_again(Access::live(node));
    } catch (const Error& error) {
      throw error.within(to_string(node)).within(to_string(entry.loop()));
    }
  }
  if (const Node next = entry.back_edge(); next && !compatible(next.type(), entry.parameter().type()))
    fail(entry.loop(), " starts with ", entry.parameter().type(), " and carries on with ", next.type());
}

/// Bodies are opened up while the inputs change, and then follow their loops' operands. If anything does not
/// fit, all types are put back.
inline void retype_inputs(Model& model, ParameterTypes types) {
  std::vector<LoopParameter> loops;
  LoopParameter::collect(model.graph(), loops);
  const bool bodies_did_fit = !find_misfit_in_bodies(model);
  ParameterTypes old;
  for (const LoopParameter& entry : loops) types.emplace_back(entry.parameter(), entry.loosened());
  for (const auto& [parameter, type] : types) old.emplace_back(parameter, parameter.type());
  try {
    set_types(model, types);
    for (const LoopParameter& entry : loops) set_types(model, {{entry.parameter(), entry.refitted()}});
    for (const LoopParameter& entry : loops) {
      if (bodies_did_fit || entry.parameter().type() != entry.declared()) require_fitting_body(entry);
    }
  } catch (const Error& error) {
    set_types(model, old);
    throw error.within("with the new input shapes");
  }
}

}  // namespace passes::detail

/// Gives inputs new shapes, and infers the rest again, in the bodies of loops too. A named dimension gets its
/// size on every input that has it. Before a fixed size changes, SmartReshape loosens the sizes that the
/// graph has built in; the report is that pipeline's. Throws if the graph does not fit the shapes.
inline Report set_input_shapes(Model& model, const std::vector<InputShape>& shapes) {
  bool changes_fixed_size = false;
  for (const InputShape& given : shapes) {
    const Parameter input = passes::detail::input_named(model, given.name);
    if (passes::detail::only_narrows(input.shape(), given.shape)) continue;
    passes::detail::require_known_users(input);
    changes_fixed_size = true;
  }
  Report report = changes_fixed_size ? passes::SmartReshape().run(model) : Report();
  passes::detail::ParameterTypes types;
  for (const Parameter input : model.graph().parameters()) {
    Shape shape = passes::detail::with_sizes_of(input.shape(), model, shapes);
    for (const InputShape& given : shapes) {
      if (find_input(model.graph(), given.name) == input) shape = given.shape;
    }
    if (shape == input.shape()) continue;
    const Tensor& stored = input.default_value();
    if (stored && equal(Type::of(stored).shape(), shape) == Truth::no)
      passes::detail::fail("input ", passes::detail::quote(input.name()), " has a default of ",
                           stored.describe(), ", which does not fit ", shape);
    types.emplace_back(input, Type(input.element_type(), shape).quantized(input.type().quantization()));
  }
  passes::detail::retype_inputs(model, std::move(types));
  return report;
}

}  // namespace graft
