#pragma once

// What `--input`, `--input-shape` and `--dim` say of a model's inputs. Lists are in the order of its
// parameters.

#include <algorithm>
#include <charconv>
#include <graft/command/detail/parsing.hpp>
#include <graft/formats/npz.hpp>
#include <graft/ir/input_names.hpp>
#include <graft/ir/model.hpp>
#include <map>
#include <set>

namespace graft::detail::cli {

struct InputArguments {
  /// Each is NAME=FILE.npy or FILE.npz.
  std::vector<std::string> values;
  /// Each is NAME=1,3,224,224.
  std::vector<std::string> shapes;
  /// Each is NAME=SIZE.
  std::vector<std::string> dimensions;
};

/// A model's inputs, by any of their names.
class InputIndex {
 public:
  explicit InputIndex(const Model& model) : inputs_(model.graph().parameters()) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) places_.emplace(inputs_[i].name(), i);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      for (const std::string& name : input_names(inputs_[i])) places_.emplace(name, i);
    }
  }

  const std::vector<Parameter>& inputs() const { return inputs_; }

  std::optional<std::size_t> find(const std::string& name) const {
    const auto found = places_.find(name);
    return found != places_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::size_t at(const std::string& name) const {
    if (const auto place = find(name)) return *place;
    throw Error("there is no input '" + name + "'; " + choices());
  }

  std::string choices() const {
    std::vector<std::string_view> names(inputs_.size());
    std::transform(inputs_.begin(), inputs_.end(), names.begin(), [](Node input) { return input.name(); });
    return "the inputs are: " + join(names);
  }

 private:
  std::vector<Parameter> inputs_;
  std::map<std::string, std::size_t> places_;
};

class GivenInputs {
 public:
  GivenInputs(const Model& model, std::vector<std::string>& warnings)
      : index_(model), tensors_(index_.inputs().size()), warnings_(warnings) {}

  /// Both an input's name and a path may hold '=', so the model's own names decide where to split.
  void add(const std::string& argument) {
    for (std::size_t equals = argument.rfind('='); equals != std::string::npos;
         equals = equals == 0 ? std::string::npos : argument.rfind('=', equals - 1)) {
      if (const auto place = index_.find(argument.substr(0, equals)))
        return give(*place, npy::read(argument.substr(equals + 1)));
    }
    if (extension_of(argument) == ".npz") return add_archive(argument);
    index_.at(argument.substr(0, argument.find('=')));
  }

  std::vector<Tensor> tensors() && { return std::move(tensors_); }

 private:
  void give(std::size_t place, Tensor tensor) {
    if (tensors_[place])
      throw UsageError("input '" + std::string(index_.inputs()[place].name()) + "' is given twice");
    tensors_[place] = std::move(tensor);
  }

  /// NumPy calls arrays that were saved without names arr_0, arr_1 and so on.
  std::optional<std::size_t> place_of(const std::string& array, std::size_t position) const {
    if (const auto place = index_.find(array)) return place;
    const bool is_unnamed = array == "arr_" + std::to_string(position);
    return is_unnamed && position < tensors_.size() ? std::optional(position) : std::nullopt;
  }

  /// People keep expected outputs beside the inputs, so other arrays are no error.
  void add_archive(const std::string& path) {
    npz::Archive archive(path);
    const std::vector<std::string>& names = archive.names();
    std::vector<std::string> unused;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto place = place_of(names[i], i);
      place ? give(*place, archive.read(names[i])) : unused.push_back(names[i]);
    }
    if (unused.size() == names.size() && !tensors_.empty())
      throw Error(path, "none of its arrays (" + join(names) + ") is an input; " + index_.choices());
    if (!unused.empty()) warnings_.push_back(path + ": these arrays are not inputs: " + join(unused));
  }

  InputIndex index_;
  std::vector<Tensor> tensors_;
  std::vector<std::string>& warnings_;
};

struct NamedSizes {
  std::string name;
  std::vector<Dim> sizes;
};

/// Nothing unless the text is NAME=1,3,224,224, with any number of sizes.
inline std::optional<NamedSizes> parsed_sizes(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) return std::nullopt;
  NamedSizes parsed{text.substr(0, equals), {}};
  const char* const end = text.data() + text.size();
  for (const char* next = text.data() + equals; next != end && equals + 1 != text.size();) {
    std::int64_t size = 0;
    const auto [stop, error] = std::from_chars(next + 1, end, size);
    if (error != std::errc() || size < 0 || (stop != end && *stop != ',')) return std::nullopt;
    parsed.sizes.emplace_back(size);
    next = stop;
  }
  return parsed;
}

inline void set_dimension(const NamedSizes& dimension, const InputIndex& index, std::vector<Shape>& shapes) {
  std::set<std::string> names;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const std::vector<Dim>& declared = index.inputs()[i].shape().dims();
    for (std::size_t axis = 0; axis < declared.size(); ++axis) {
      if (declared[axis].symbol_name().empty()) continue;
      names.emplace(declared[axis].symbol_name());
      if (declared[axis].symbol_name() != dimension.name) continue;
      std::vector<Dim> dims = shapes[i].has_rank() ? shapes[i].dims() : declared;
      if (axis >= dims.size() || (dims[axis].is_constant() && dims[axis] != dimension.sizes[0]))
        throw UsageError("dimension '" + dimension.name + "' is given two sizes");
      dims[axis] = dimension.sizes[0];
      shapes[i] = std::move(dims);
    }
  }
  if (names.contains(dimension.name)) return;
  throw Error("no input has a dimension '" + dimension.name + "'; " +
              (names.empty() ? "none is named" : "the named ones are: " + join(names)));
}

/// No tensor for an input that is not given.
inline std::vector<Tensor> given_inputs(const InputArguments& arguments, const Model& model,
                                        std::vector<std::string>& warnings) {
  GivenInputs given(model, warnings);
  for (const std::string& argument : arguments.values) given.add(argument);
  return std::move(given).tensors();
}

/// Unranked for an input that nothing is asked of.
inline std::vector<Shape> requested_shapes(const InputArguments& arguments, const Model& model) {
  const InputIndex index(model);
  std::vector<Shape> shapes(index.inputs().size(), Shape::unranked());
  for (const std::string& text : arguments.shapes) {
    const auto shape = parsed_sizes(text);
    if (!shape) throw UsageError("--input-shape: '" + text + "' is not NAME=1,3,224,224");
    shapes[index.at(shape->name)] = shape->sizes;
  }
  for (const std::string& text : arguments.dimensions) {
    const auto dimension = parsed_sizes(text);
    if (!dimension || dimension->sizes.size() != 1)
      throw UsageError("--dim: '" + text + "' is not NAME=SIZE");
    set_dimension(*dimension, index, shapes);
  }
  return shapes;
}

/// Those of the shapes that were asked for.
inline std::vector<InputShape> by_name(const std::vector<Shape>& shapes, const Model& model) {
  const std::vector<Parameter> inputs = model.graph().parameters();
  std::vector<InputShape> named;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (shapes[i].has_rank()) named.push_back({std::string(inputs[i].name()), shapes[i]});
  }
  return named;
}

inline void add_shape_options(CLI::App& command, InputArguments& inputs) {
  add_each(command, "--input-shape", inputs.shapes, "NAME=1,3,224,224", "Give an input this shape");
  add_each(command, "--dim", inputs.dimensions, "NAME=SIZE",
           "Give a named dimension this size on every input");
}

inline void add_input_options(CLI::App& command, InputArguments& inputs, const std::string& values_summary) {
  const auto names_a_file = [](const std::string& text) {
    const bool is_assignment = text.find('=') != std::string::npos && !text.ends_with('=');
    return is_assignment || extension_of(text) == ".npz" ? ""
                                                         : "'" + text + "' is not NAME=FILE.npy or FILE.npz";
  };
  add_each(command, "--input", inputs.values, "NAME=FILE.npy|FILE.npz", values_summary)->check(names_a_file);
  add_shape_options(command, inputs);
}

}  // namespace graft::detail::cli
