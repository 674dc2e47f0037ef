#pragma once

// What `--input`, `--input-shape` and `--dim` say of a model's inputs. Lists are in the order of its
// parameters.

#include <charconv>
#include <graft/command/detail/parsing.hpp>
#include <graft/formats/npz.hpp>
#include <graft/toolkit/inputs.hpp>

namespace graft::detail::cli {

struct InputArguments {
  /// Each is NAME=FILE.npy or FILE.npz.
  std::vector<std::string> values;
  /// Each is NAME=1,3,224,224.
  std::vector<std::string> shapes;
  /// Each is NAME=SIZE.
  std::vector<std::string> dimensions;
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

/// No tensor for an input that is not given.
inline std::vector<Tensor> given_inputs(const InputArguments& arguments, const Model& model,
                                        std::vector<std::string>& warnings) {
  GivenInputs given(model, warnings);
  for (const std::string& argument : arguments.values) given.add(argument);
  return std::move(given).tensors();
}

inline std::vector<InputShape> requested_shapes(const InputArguments& arguments, const Model& model) {
  std::vector<InputShape> shapes;
  for (const std::string& text : arguments.shapes) {
    const auto shape = parsed_sizes(text);
    if (!shape) throw UsageError("--input-shape: '" + text + "' is not NAME=1,3,224,224");
    shapes.push_back({shape->name, shape->sizes});
  }
  std::vector<NamedDimension> dimensions;
  for (const std::string& text : arguments.dimensions) {
    const auto dimension = parsed_sizes(text);
    if (!dimension || dimension->sizes.size() != 1)
      throw UsageError("--dim: '" + text + "' is not NAME=SIZE");
    dimensions.push_back({dimension->name, *dimension->sizes[0].constant()});
  }
  return resolve_shapes(model, shapes, dimensions);
}

/// Unranked for an input that nothing is asked of.
inline std::vector<Shape> by_position(const std::vector<InputShape>& shapes, const Model& model) {
  const InputIndex index(model);
  std::vector<Shape> listed(index.inputs().size(), Shape::unranked());
  for (const auto& [name, shape] : shapes) listed[index.at(name)] = shape;
  return listed;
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
