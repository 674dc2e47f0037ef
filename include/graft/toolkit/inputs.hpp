#pragma once

// From what users say of a model's inputs, by name, to what the toolkit and the Session take.

#include <algorithm>
#include <graft/ir/input_names.hpp>
#include <graft/ir/model.hpp>
#include <graft/toolkit/usage_error.hpp>
#include <map>
#include <set>

namespace graft {

/// Finds the position of a model's inputs by any of their `input_names`. The model must outlive it.
class InputIndex {
 public:
  explicit InputIndex(const Model& model) : inputs_(model.graph().parameters()) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) places_.emplace(inputs_[i].name(), i);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      for (const std::string& name : input_names(inputs_[i])) places_.emplace(name, i);
    }
  }

  const std::vector<Parameter>& inputs() const { return inputs_; }

  /// Nothing if no input has that name.
  std::optional<std::size_t> find(std::string_view name) const {
    const auto found = places_.find(name);
    return found != places_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// Throws an Error that lists the inputs if none has that name.
  std::size_t at(std::string_view name) const {
    if (const auto place = find(name)) return *place;
    detail::fail("there is no input '", name, "'; ", choices());
  }

  /// "the inputs are: x, mask"
  std::string choices() const {
    std::vector<std::string_view> names(inputs_.size());
    std::transform(inputs_.begin(), inputs_.end(), names.begin(), [](Node input) { return input.name(); });
    return "the inputs are: " + detail::join(names);
  }

 private:
  std::vector<Parameter> inputs_;
  std::map<std::string, std::size_t, std::less<>> places_;
};

/// A size for every axis of the inputs that has this name, such as "batch".
struct NamedDimension {
  std::string name;
  std::int64_t size = 0;
};

namespace detail::toolkit {

inline void set_dimension(const NamedDimension& dimension, const InputIndex& index,
                          std::vector<Shape>& shapes) {
  if (dimension.size < 0)
    throw UsageError(cat("dimension '", dimension.name, "' cannot be ", dimension.size));
  std::set<std::string> names;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const std::vector<Dim>& declared = index.inputs()[i].shape().dims();
    for (std::size_t axis = 0; axis < declared.size(); ++axis) {
      if (declared[axis].symbol_name().empty()) continue;
      names.emplace(declared[axis].symbol_name());
      if (declared[axis].symbol_name() != dimension.name) continue;
      std::vector<Dim> dims = shapes[i].has_rank() ? shapes[i].dims() : declared;
      if (axis >= dims.size() || (dims[axis].is_constant() && !dims[axis].is(dimension.size)))
        throw UsageError("dimension '" + dimension.name + "' is given two sizes");
      dims[axis] = dimension.size;
      shapes[i] = std::move(dims);
    }
  }
  if (names.contains(dimension.name)) return;
  fail("no input has a dimension '", dimension.name, "'; ",
       names.empty() ? "none is named" : "the named ones are: " + join(names));
}

}  // namespace detail::toolkit

/// What `--input-shape` and `--dim` ask for together, as the toolkit's options take it: a shape for each
/// input that either concerns, under its own name and in the model's order. Throws an Error for a name that
/// the model lacks, and a UsageError for a negative size or two that contradict each other.
inline std::vector<InputShape> resolve_shapes(const Model& model, std::span<const InputShape> shapes,
                                              std::span<const NamedDimension> dimensions = {}) {
  const InputIndex index(model);
  std::vector<Shape> wanted(index.inputs().size(), Shape::unranked());
  for (const auto& [name, shape] : shapes) {
    for (const Dim& size : shape.dims()) {
      if (size.constant().value_or(0) < 0)
        throw UsageError(detail::cat("input '", name, "' cannot have a size of ", size));
    }
    wanted[index.at(name)] = shape;
  }
  for (const NamedDimension& dimension : dimensions) detail::toolkit::set_dimension(dimension, index, wanted);
  std::vector<InputShape> resolved;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].has_rank()) resolved.push_back({std::string(index.inputs()[i].name()), wanted[i]});
  }
  return resolved;
}

}  // namespace graft
