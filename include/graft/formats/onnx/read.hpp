#pragma once

#include <filesystem>
#include <graft/core/detail/file_kind.hpp>
#include <graft/formats/onnx/detail/graph_reader.hpp>
#include <graft/formats/onnx/detail/renewer.hpp>
#include <graft/formats/onnx/detail/standard_rows.hpp>
#include <graft/formats/onnx/inline_functions.hpp>
#include <graft/ir/detail/local_functions.hpp>
#include <graft/ir/detail/old_operators.hpp>
#include <memory>
#include <span>

namespace graft::onnx {
namespace detail {

/// For a model that has no standard operator, and imports none.
inline constexpr int assumed_opset = 13;

struct ModelParts {
  std::optional<std::string_view> graph;
  std::vector<std::string_view> functions;
  std::vector<std::string_view> training_info;
};

inline ModelParts split_model(std::string_view bytes, ModelSource& source, FileRecord& file) {
  ModelParts parts;
  for (Field field(bytes); field.next();) {
    switch (field.number()) {
      case ModelField::ir_version: source.ir_version = field.integer(); break;
      case ModelField::opset_import: source.imports.push_back(decode_import(field.bytes())); break;
      case ModelField::functions: parts.functions.push_back(field.bytes()); break;
      case ModelField::training_info: parts.training_info.push_back(field.bytes()); break;
      case ModelField::graph:
        if (parts.graph) fail("not an ONNX model: it has more than one graph");
        parts.graph = field.bytes();
        break;
      default: file.other_fields.push_back(field.whole());
    }
  }
  if (!parts.graph) fail("not an ONNX model, or cut off: it has no graph");
  if (source.ir_version <= 0) fail("not an ONNX model: it has no IR version");
  // An import without a version says nothing about its operators, and writing must not give it one.
  if (imported_version(source.imports, "") == 0)
    std::erase_if(source.imports, [](const Import& import) { return is_standard(import.domain); });
  if (source.ir_version >= 3 && source.imports.empty())
    fail("the model imports no opset, and may be cut off");
  return parts;
}

inline Model parse_model(const SharedBytes& contents, const std::filesystem::path& path,
                         const OperatorTable& table) {
  const auto file = std::make_shared<FileRecord>();
  file->owner = contents.owner;
  ModelSource source;
  source.file = file;
  source.table = &table;
  const ModelParts parts = split_model(contents.bytes, source, *file);
  Reading reading{source, *file, ExternalData(path)};
  for (const std::string_view function : parts.functions)
    source.functions.push_back(self_contained(Holder::function, function, reading.external).flattened());
  for (const std::string_view step : parts.training_info)
    source.training_info.push_back(self_contained(Holder::training, step, reading.external).flattened());

  Model model;
  Builder builder(model.graph());
  GraphReader(reading, builder, nullptr, *parts.graph).read();
  if (!path.empty()) file->path = std::filesystem::absolute(path);
  file->side_files = reading.external.files();
  source.as_read = Census::of(model.graph());
  // Files from before imports existed are of opset 1.
  model.set_format(target_for(source, reading.opset != 0       ? reading.opset
                                      : source.imports.empty() ? 1
                                                               : assumed_opset));
  if (!source.functions.empty()) model.user_data().set(graft::detail::ir::LocalFunctions{inline_functions});
  model.user_data().set(graft::detail::ir::OldOperators{renew_operators});
  model.user_data().set(std::move(source));
  return model;
}

inline Model read_model(const SharedBytes& contents, const std::filesystem::path& path,
                        const OperatorTable& table) {
  const std::string_view bytes = contents.bytes;
  check_kind(bytes, onnx_kind);
  if (bytes.size() > max_message_size)
    fail("not an ONNX model: one over 2 GB keeps its weights in a side file");
  // Every exporter writes the IR version first.
  const bool starts_as_model = bytes[0] == ModelField::ir_version << 3;
  try {
    return parse_model(contents, path, table);
  } catch (const protozero::end_of_buffer_exception&) {
    fail(starts_as_model ? "the file is cut off or damaged" : "not an ONNX model");
  } catch (const protozero::exception&) {
    fail(starts_as_model ? "not an ONNX model, or a damaged one" : "not an ONNX model");
  }
}

inline Model read_file(const std::filesystem::path& path, const OperatorTable& table) {
  const MappedFile file(path);
  try {
    return read_model({file.text(), file.owner()}, path, table);
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

}  // namespace detail

/// Reads a model, whose weights stay in the mapped file. `Ops` lists the node types that operators may
/// become. Throws an Error that names the file, the node and the cause.
///
/// What the parts of a file become:
///
/// - An attribute that later became an input, such as `axes`, is a constant operand. It is written as an
///   attribute again at the old opset.
/// - Softmax before opset 13 is `op::Softmax` if its axis is provably the last, and otherwise
///   `op::FlatSoftmax`. LogSoftmax is read likewise.
/// - Upsample is `op::Upsample`, and the Resize of opset 10 is `op::Resize10`.
/// - An unknown operator, a form that its node type cannot hold exactly, and any standard operator outside
///   opsets 7 to 29 are an `op::Opaque`. Its `reason` says what stood in the way, and it keeps its `version`
///   and `file_attributes`. Its graph attributes are Body operands after its inputs.
/// - An initializer is a Constant, or an `op::Opaque` if it is sparse or of an unknown element type. From IR
///   version 4, one that is also an input is a Parameter with a default.
/// - A Constant node is a Constant with `Spelling{"onnx", "Constant"}`. Without that it is written as an
///   initializer.
/// - A node's name is `Node::label`, and its doc string and properties are in `Node::metadata`.
/// - Nodes that are out of order are sorted. A cycle or an undefined value is an error.
///
/// Types are inferred. Of the types that the file declares, only these are used:
///
/// - The model's inputs are taken in full. A named size is a symbol. A negative or missing size is unknown,
///   and so is one whose name is a placeholder, such as `*`, `?`, `-1`, `None`, `unk`, `dynamic` or `N/A`.
/// - An Opaque's results get their element type, but no rank. `claimed_type` gives the whole declaration.
/// - The parameters of a Loop's or a Scan's body get the rank of their operands. A carried value keeps its
///   rank only if inference shows that every iteration does.
///
/// Sequence, map and optional types are carried along unread. The model's Target accepts a call from the
/// first opset whose definition allows its attributes, operands and element types.
template <class Ops = op::All>
Model read(const std::filesystem::path& path) {
  return detail::read_file(path, detail::table_of<Ops>());
}

/// The same from `bytes`, which `owner` keeps alive. The model cannot have external data.
template <class Ops = op::All>
Model read(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  return detail::read_model({detail::as_text(bytes), std::move(owner)}, {}, detail::table_of<Ops>());
}

}  // namespace graft::onnx
