#pragma once

#include <graft/ir/manager.hpp>
#include <graft/passes/catalogue_pipelines.hpp>
#include <span>
#include <string>
#include <unordered_set>

namespace graft {

/// A new shape for one of a model's inputs.
struct InputShape {
  std::string name;
  Shape shape;
};

namespace detail {

inline Parameter input_named(const Model& model, const std::string& name) {
  std::vector<std::string> names;
  for (const Parameter input : model.graph().parameters()) {
    if (input.name() == name) return input;
    names.emplace_back(input.name());
  }
  fail("there is no input ", quote(name), "; the inputs are: ", join(names));
}

/// Whether all that was known of the old shape holds for the new one.
inline bool only_narrows(const Shape& old, const Shape& shape) {
  for (std::int64_t axis = 0; axis < std::ssize(old.dims()); ++axis) {
    if (old[axis].is_constant() && old[axis] != shape[axis]) return false;
  }
  return !old.has_rank() || shape.has_rank(old.rank());
}

/// An unknown operator's result is what its file declared for the old sizes.
inline void require_known_users(Parameter input) {
  std::vector<Node> pending{input};
  std::unordered_set<Node> seen;
  while (!pending.empty()) {
    const Node node = pending.back();
    pending.pop_back();
    if (node.is<op::Opaque>() && node.type() != Type())
      fail("input ", quote(input.name()), " cannot change a fixed size, since what that does to ", node,
           " is unknown");
    for (const Use& use : node.users()) {
      if (seen.insert(use.user).second) pending.push_back(use.user);
    }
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

}  // namespace detail

/// Gives inputs new shapes, and infers the rest again. A named dimension gets its size on every input that
/// has it. Before a fixed size changes, SmartReshape loosens the sizes that the graph has built in; the
/// report is that pipeline's. Throws if the graph does not fit the shapes.
inline Report set_input_shapes(Model& model, std::span<const InputShape> shapes) {
  bool changes_fixed_size = false;
  for (const InputShape& given : shapes) {
    const Parameter input = detail::input_named(model, given.name);
    if (detail::only_narrows(input.shape(), given.shape)) continue;
    detail::require_known_users(input);
    changes_fixed_size = true;
  }
  Report report = changes_fixed_size ? passes::SmartReshape().run(model) : Report();
  Transaction transaction = FuncGraphManager::manage(model.graph()).transact();
  for (const Parameter input : model.graph().parameters()) {
    Shape shape = detail::with_sizes_of(input.shape(), model, shapes);
    for (const InputShape& given : shapes) {
      if (given.name == input.name()) shape = given.shape;
    }
    if (shape == input.shape()) continue;
    const Tensor stored = input.default_value();
    if (stored && equal(Type::of(stored).shape(), shape) == Truth::no)
      detail::fail("input ", detail::quote(input.name()), " has a default of ", stored.describe(),
                   ", which does not fit ", shape);
    transaction.set_type(input, Type(input.element_type(), shape).quantized(input.type().quantization()));
  }
  try {
    transaction.commit();
  } catch (const Error& error) {
    throw error.within("with the new input shapes");
  }
  return report;
}

}  // namespace graft
