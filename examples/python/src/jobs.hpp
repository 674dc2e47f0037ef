#pragma once

// The toolkit's whole jobs.

#include <graft/ir/clone.hpp>

#include "model.hpp"

namespace binding {

using Names = std::vector<std::string>;
using Shapes = std::optional<std::map<std::string, graft::Extents>>;
using Dims = std::optional<std::map<std::string, std::int64_t>>;

/// The arguments `inputs`, `input_shapes` and `dims`, as the toolkit takes them.
class Given {
 public:
  Given(const Model& model, const std::optional<Feed>& inputs, const Shapes& input_shapes, const Dims& dims)
      : index_(*model.graph), inputs_(inputs.value_or(nb::borrow<Feed>(nb::dict())), index_) {
    std::vector<graft::InputShape> shapes;
    for (const auto& [name, sizes] : input_shapes.value_or(Shapes::value_type()))
      shapes.push_back({name, std::vector<graft::Dim>(sizes.begin(), sizes.end())});
    std::vector<graft::NamedDimension> dimensions;
    for (const auto& [name, size] : dims.value_or(Dims::value_type())) dimensions.push_back({name, size});
    shapes_ = graft::resolve_shapes(*model.graph, shapes, dimensions);
  }

  const std::vector<graft::Tensor>& tensors() const { return inputs_.tensors(); }
  const std::vector<graft::InputShape>& shapes() const { return shapes_; }

 private:
  NameIndex index_;
  Inputs inputs_;
  std::vector<graft::InputShape> shapes_;
};

inline Model delivered(graft::Model graph, Report report, const std::optional<Path>& output) {
  warn_of(report.warnings);
  if (output) without_gil([&, file = path_of(*output)] { graft::save(graph, file); });
  return {Model::of(std::move(graph)).graph, std::move(report)};
}

inline nb::bytes given_back(const Bytes& /*source*/, const Model& result) { return to_bytes(result); }
inline Proto given_back(const Proto& /*source*/, const Model& result) { return to_onnx(result); }

inline nb::typed<nb::object, Model> given_back(const ModelOrPath& source, const Model& result) {
  if (!nb::isinstance<Model>(source)) return nb::cast(result, nb::rv_policy::copy);
  nb::cast<Model&>(source) = result;
  return source;
}

template <class Kind>
void bind_optimize(nb::module_& module, const char* doc) {
  const auto optimize = [](const Kind& source, const std::optional<Path>& output,
                           const std::optional<Names>& passes, const Names& disable, std::optional<int> opset,
                           const Shapes& input_shapes, const Dims& dims, bool check,
                           const std::optional<Feed>& inputs, std::optional<std::size_t> max_growth,
                           bool write_shapes, const std::optional<std::string>& explain) {
    const Model model = opened(source);
    const Given given(model, inputs, input_shapes, dims);
    const graft::OptimizeOptions options{
        .passes = passes && passes->empty() ? Names{"none"} : passes.value_or(Names()),
        .disabled = disable,
        .input_shapes = given.shapes(),
        .opset = opset,
        .to_circle = output && graft::format_of(path_of(*output)) == "circle",
        .max_growth = max_growth,
        .writes_shapes = write_shapes,
        .check = check || inputs,
        .check_inputs = given.tensors(),
        .explain = explain};
    graft::Model copy;
    const graft::OptimizeResult done = working_on(source, model, [&](const graft::Model& graph) {
      return graft::optimize(copy = clone(graph), options);
    });
    return given_back(
        source,
        delivered(std::move(copy), {done.report, done.warnings, done.check, done.near_misses, {}}, output));
  };
  module.def("optimize", optimize, "model"_a, "output"_a = nb::none(), nb::kw_only(), "passes"_a = nb::none(),
             "disable"_a = nb::tuple(), "opset"_a = nb::none(), "input_shapes"_a = nb::none(),
             "dims"_a = nb::none(), "check"_a = false, "inputs"_a = nb::none(), "max_growth"_a = nb::none(),
             "write_shapes"_a = false, "explain"_a = nb::none(), doc);
}

inline Model convert(const Source& source, const Path& to, std::optional<int> opset,
                     const std::optional<std::string>& weights,
                     const std::optional<std::string>& image_inputs, const Shapes& input_shapes,
                     const Dims& dims, bool check, const std::optional<Feed>& inputs) {
  using enum graft::WeightType;
  using enum graft::legal::ImageLayout;
  const std::filesystem::path file = path_of(to);
  const bool saves = file.has_extension() || file.has_parent_path();
  const std::string format = saves ? std::string(graft::format_of(file)) : file.string();
  const Model model = opened(source);
  const Given given(model, inputs, input_shapes, dims);
  graft::ConvertOptions options{.opset = opset,
                                .input_shapes = given.shapes(),
                                .check = check || inputs,
                                .check_inputs = given.tensors()};
  if (weights)
    options.weights =
        chosen<graft::WeightType>("weights", *weights, {{"f16", f16}, {"int8", int8}, {"int4", int4}});
  if (image_inputs) {
    options.image_inputs = chosen<graft::legal::ImageLayout>(
        "image_inputs", *image_inputs,
        {{"channels-first", channels_first}, {"channels-last", channels_last}});
  }
  graft::Conversion done = working_on(
      source, model, [&](const graft::Model& graph) { return graft::convert(graph, format, options); });
  return delivered(std::move(done.model), {done.report, done.warnings, done.check, {}, done.weights},
                   saves ? std::optional(to) : std::nullopt);
}

inline graft::ModelComparison compare(const Source& first, const Source& second,
                                      const std::optional<Feed>& inputs, const Shapes& input_shapes,
                                      const Dims& dims, std::optional<double> tolerance) {
  const Model one = opened(first, true), other = opened(second, true);
  const Given given(one, inputs, input_shapes, dims);
  return without_gil(
      [&] { return graft::compare(*one.graph, *other.graph, {given.tensors(), given.shapes(), tolerance}); });
}

inline Model cut(const Source& source, const std::vector<nb::str>& inputs,
                 const std::vector<nb::str>& outputs) {
  const Names from = names_of(inputs), to = names_of(outputs);
  return Model::of(working_on(source, opened(source),
                              [&](const graft::Model& graph) { return graft::cut(graph, from, to); }));
}

inline auto passes() {
  nb::typed<nb::dict, nb::str, nb::str> descriptions;
  const graft::KnownPasses known = graft::known_passes();
  for (const graft::KnownPass& pass : known.passes)
    descriptions[text_of(pass.info.name)] = pass.description();
  for (const graft::PassInfo& pipeline : known.pipelines)
    descriptions[text_of(pipeline.name)] = pipeline.description;
  return descriptions;
}

inline void bind_jobs(nb::module_& module) {
  // First, since type checkers without stubs for protobuf take a ModelProto for anything.
  bind_optimize<Proto>(module,
                       R"(Simplifies a model as `graft opt` does, and saves it too if `output` is a path.

An `onnx.ModelProto` gives a new one, and is itself left as it is. After an error nothing is written.

Args:
    passes: Run just these passes or pipelines, in order. `graft.passes()` lists them.
    disable: Leave out these passes.
    opset: First raise an ONNX model to this opset.
    input_shapes: Fix the shapes of these inputs.
    dims: Fix the axes that have these names, on every input.
    check: Compare results before and after, and raise a CheckError if they differ.
    inputs: Arrays to check with, in place of seeded data. They turn `check` on.
    max_growth: The most bytes that folding one node may add; 1 MiB by default.
    write_shapes: Save the type of each value in an ONNX file.
    explain: A rule whose near misses are wanted in the report.)");
  bind_optimize<Bytes>(module, "The bytes of a file give the bytes of the simplified one.");
  bind_optimize<ModelOrPath>(module,
                             R"(A Model is changed in place and returned, and a path gives a new Model.

Its `report` says what was done. After an error it is as it was.)");

  module.def("convert", convert, "model"_a, "to"_a, nb::kw_only(), "opset"_a = nb::none(),
             "weights"_a = nb::none(), "image_inputs"_a = nb::none(), "input_shapes"_a = nb::none(),
             "dims"_a = nb::none(), "check"_a = false, "inputs"_a = nb::none(),
             R"(Gives a simplified model in another format, as `graft convert` does.

Inputs and outputs keep their names, order, types and layout. What the format cannot express raises a
ConversionError that lists each such node, and nothing is written.

Args:
    to: The path to save it at, or just a format: "onnx", "tflite", "circle" or "openvino".
    opset: That of an ONNX result.
    weights: Store the weights of layers as "f16", "int8" or "int4".
    image_inputs: Make inputs that are images "channels-first" or "channels-last".
    input_shapes, dims, check, inputs: As for `optimize`. With `image_inputs`, give shapes in the old
        layout and arrays in the new one.)");
  module.def("compare", compare, "first"_a, "second"_a, nb::kw_only(), "inputs"_a = nb::none(),
             "input_shapes"_a = nb::none(), "dims"_a = nb::none(), "tolerance"_a = nb::none(),
             R"(Says whether two models of any formats give the same results, as `graft compare` does.

Args:
    inputs: Arrays for the first model's inputs. The others get seeded data.
    input_shapes, dims: The sizes of that data.
    tolerance: The difference allowed, as a share of an output's largest element. For f32 it is 1e-4.)");
  module.def("cut", cut, "model"_a, nb::kw_only(), "inputs"_a = nb::tuple(), "outputs"_a = nb::tuple(),
             "Gives the part of a model between the values of these names. By default it keeps the model's "
             "outputs.");
  module.def("passes", passes, "Gives the name of each pass and pipeline, with what it does.");
}

}  // namespace binding
