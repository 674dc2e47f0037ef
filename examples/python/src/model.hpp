#pragma once

// Models, and the kinds of argument that stand for one.

#include <graft/core/mapped_file.hpp>
#include <graft/ir/print.hpp>

#include "arrays.hpp"
#include "reports.hpp"

namespace binding {

using SharedModel = std::shared_ptr<const graft::Model>;

/// An edit replaces the graph whole, so other threads may go on reading it, and a failed one changes nothing.
struct Model {
  SharedModel graph;
  std::optional<Report> report = {};

  static Model of(graft::Model model) { return {std::make_shared<const graft::Model>(std::move(model))}; }
};

struct Value {
  std::string name;
  graft::Type type;
  bool has_default = false;
};

/// Without importing onnx, which whoever has a ModelProto has done.
inline bool is_proto(PyObject* object) {
  const nb::object onnx = nb::module_::import_("sys").attr("modules").attr("get")("onnx");
  return !onnx.is_none() && nb::isinstance(object, onnx.attr("ModelProto"));
}

inline bool is_bytes(PyObject* object) {
  return PyBytes_Check(object) || PyByteArray_Check(object) || PyMemoryView_Check(object);
}

inline bool is_model_or_path(PyObject* object) { return nb::isinstance<Model>(object) || is_path(object); }

inline bool is_source(PyObject* object) {
  return is_model_or_path(object) || is_bytes(object) || is_proto(object);
}

struct Proto : nb::object {
  NB_OBJECT_DEFAULT(Proto, object, "onnx.ModelProto", is_proto)
};

struct Bytes : nb::object {
  NB_OBJECT_DEFAULT(Bytes, object, "bytes | bytearray | memoryview", is_bytes)
};

struct ModelOrPath : nb::object {
  NB_OBJECT_DEFAULT(ModelOrPath, object, "graft.Model | str | os.PathLike[str]", is_model_or_path)
};

struct Source : nb::object {
  NB_OBJECT_DEFAULT(Source, object, "graft.Model | str | os.PathLike[str] | bytes | onnx.ModelProto",
                    is_source)
};

inline std::vector<std::byte> copy_of(nb::handle buffer) {
  const nb::bytes bytes(buffer);
  const auto* start = static_cast<const std::byte*>(bytes.data());
  return {start, start + bytes.size()};
}

/// Files are copied by default, since `onnx.save` and `open` write in place.
inline Model opened(nb::handle source, bool mapped = false) {
  if (nb::isinstance<Model>(source)) return nb::cast<Model>(source);
  if (is_path(source.ptr())) {
    const std::filesystem::path path = path_of(source);
    return without_gil([&] {
      std::optional<graft::CopyFilesToMemory> copying;
      if (!mapped) copying.emplace();
      return Model::of(graft::load(path));
    });
  }
  const auto bytes = std::make_shared<const std::vector<std::byte>>(
      copy_of(is_bytes(source.ptr()) ? nb::borrow(source) : source.attr("SerializeToString")()));
  return without_gil([&] { return Model::of(graft::load(*bytes, bytes)); });
}

/// `action(model)` without the GIL. If the source is a path, an Error is placed there, as the command has it.
auto working_on(nb::handle source, const Model& model, const auto& action) {
  try {
    return without_gil([&, graph = model.graph] { return action(*graph); });
  } catch (graft::Error& error) {
    if (is_path(source.ptr())) error = error.within(path_of(source).string());
    throw;
  }
}

inline nb::bytes to_bytes(const Model& model) {
  return bytes_of(without_gil([graph = model.graph] { return graft::to_bytes(*graph); }));
}

inline Proto to_onnx(const Model& model) {
  const std::string& format = model.graph->format().format();
  if (format != "onnx")
    throw graft::Error("the model's format is " + format + ", so convert it to onnx first");
  return nb::borrow<Proto>(nb::module_::import_("onnx").attr("load_model_from_string")(to_bytes(model)));
}

/// A Session's model has that many further inputs and outputs for its variables.
inline std::vector<Value> inputs_of(const graft::Model& model, std::size_t variables = 0) {
  std::vector<Value> values;
  for (const graft::Parameter input : model.graph().parameters())
    values.push_back({std::string(input.name()), input.type(), static_cast<bool>(input.default_value())});
  values.resize(values.size() - variables);
  return values;
}

inline std::vector<Value> outputs_of(const graft::Model& model, std::size_t variables = 0) {
  const graft::FuncGraph graph = model.graph();
  std::vector<Value> values(graph.outputs().size() - variables);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = {graph.output_names()[i], graph.outputs()[i].type()};
  return values;
}

inline void bind_value(nb::module_& module) {
  using Size = std::optional<std::variant<std::int64_t, nb::str>>;
  const auto shape_of = [](const Value& self) -> std::optional<std::vector<Size>> {
    if (!self.type.shape().has_rank()) return {};
    std::vector<Size> sizes;
    for (const graft::Dim& dim : self.type.shape().dims()) {
      Size& size = sizes.emplace_back(dim.constant());
      if (!dim.symbol_name().empty()) size = text_of(dim.symbol_name());
    }
    return sizes;
  };
  const auto dtype_in = [](const Value& self) {
    const nb::object dtype = dtype_of(self.type.element_type());
    return dtype ? dtype : nb::none();
  };
  record<Value>(module, "Value", "An input or output of a model.")
      .def_prop_ro("name", text_in(&Value::name), "As the file has it.")
      .def_prop_ro("dtype", dtype_in,
                   nb::for_getter(nb::sig("def dtype(self, /) -> numpy.dtype[typing.Any] | None")),
                   "None if it is unknown, or NumPy has no such type.")
      .def_prop_ro("shape", shape_of,
                   "Each axis has a size, a name or None. It is None if the rank is unknown.")
      .def_ro("has_default", &Value::has_default, "Whether it is an input that a run may leave out.");
}

inline void bind_model(nb::module_& module) {
  bind_value(module);
  const auto operators_of = [](const Model& self) {
    nb::typed<nb::dict, nb::str, int> counts;
    for (const auto& [name, count] : graft::count_saved_operators(*self.graph)) counts[text_of(name)] = count;
    return counts;
  };
  nb::class_<Model>(module, "Model",
                    "A graph with its weights, which `load` gives. `str` prints the whole graph.")
      .def_prop_ro(
          "format", [](const Model& self) { return self.graph->format().format(); },
          R"(It is "onnx", "tflite", "circle" or "openvino".)")
      .def_prop_ro(
          "inputs", [](const Model& self) { return inputs_of(*self.graph); }, "In the file's order.")
      .def_prop_ro(
          "outputs", [](const Model& self) { return outputs_of(*self.graph); }, "In the file's order.")
      .def_prop_ro("operators", operators_of, "How many of each operator its file would have.")
      .def_prop_ro(
          "report", [](const Model& self) { return self.report; },
          "What `optimize` or `convert` last did to it.")
      .def("to_bytes", to_bytes, "The contents of its file. OpenVINO IR takes two files, so `save` that.")
      .def("to_onnx", to_onnx, "An ONNX model as an `onnx.ModelProto`.")
      .def("__getstate__", to_bytes)
      .def("__setstate__", [](Model& self, const Bytes& bytes) { new (&self) Model(opened(bytes)); })
      .def("__copy__", [](const Model& self) { return self; })
      .def("__deepcopy__", [](const Model& self, nb::handle /*memo*/) { return self; })
      .def("__str__", [](const Model& self) { return text_of(to_string(*self.graph)); })
      .def("__repr__",
           [](const Model& self) { return "<graft.Model in " + self.graph->format().format() + ">"; });

  module.def(
      "load", [](const Source& source, bool mapped) { return opened(source, mapped); }, "model"_a,
      nb::kw_only(), "mapped"_a = false,
      R"(Reads a model from a path, from the bytes of a file, or from an `onnx.ModelProto`.

A path's extension gives the format: .onnx, .tflite, .circle or OpenVINO's .xml. With `mapped` the weights
stay in the file, which saves their memory. The file may then be replaced or deleted, but writing into it,
as `onnx.save` does, may crash the process for as long as the model or a Session of it lives.)");
  module.def(
      "save",
      [](const Source& source, const Path& path) {
        without_gil([graph = opened(source).graph, file = path_of(path)] { graft::save(*graph, file); });
      },
      "model"_a, "path"_a,
      R"(Writes a model as it is, whole or not at all, in the format that the path's extension names.

Another format than its own seldom has all its operators. `convert` rewrites a model for one.)");
}

}  // namespace binding
