#pragma once

// All that depends on a model's file format.

#include <graft/core/detail/kept.hpp>
#include <graft/formats/onnx.hpp>
#include <graft/formats/openvino.hpp>
#include <graft/formats/tflite.hpp>
#include <graft/toolkit/detail/extension_parts.hpp>
#include <graft/toolkit/files.hpp>

namespace graft {
namespace detail::toolkit {

/// The built-in rows and an extension's. Models point into them, so they are kept for good.
class FormatTables {
 public:
  static const FormatTables& of(Extension extension) {
    static const ExtensionParts none;
    return kept<FormatTables>(extension.parts() != nullptr ? *extension.parts() : none);
  }

  explicit FormatTables(const ExtensionParts& own)
      : onnx_rows_(joined(Apply<onnx::detail::ErasedRows, op::All>::rows, own.onnx_rows)),
        openvino_rows_(joined(Apply<openvino::detail::ErasedRows, op::All>::rows, own.openvino_rows)),
        tflite_rows_(joined(tflite::detail::custom_rows<op::All>, own.tflite_rows)),
        onnx_(onnx_rows_),
        openvino_(openvino_rows_) {}

  const onnx::detail::OperatorTable& for_onnx() const { return onnx_; }
  const openvino::detail::RowTable& for_openvino() const { return openvino_; }
  tflite::detail::CustomRows for_tflite() const { return tflite_rows_; }

 private:
  template <class Row>
  static std::vector<Row> joined(const auto& built_in, std::span<const Row> own) {
    std::vector<Row> rows(built_in.begin(), built_in.end());
    rows.insert(rows.end(), own.begin(), own.end());
    return rows;
  }

  std::vector<onnx::detail::ErasedRow> onnx_rows_;
  std::vector<openvino::detail::ErasedRow> openvino_rows_;
  std::vector<tflite::detail::CustomRow> tflite_rows_;
  onnx::detail::OperatorTable onnx_;
  openvino::detail::RowTable openvino_;
};

inline bool is_onnx(const Model& model) { return model.format().format() == "onnx"; }

inline bool is_tflite_or_circle(std::string_view format) { return format == "tflite" || format == "circle"; }

inline bool has_subgraphs(const Model& model) { return is_tflite_or_circle(model.format().format()); }

/// Which of its file's subgraphs the model's graph is.
inline std::size_t subgraph_of(const Model& model) {
  const auto* source = model.user_data().get<tflite::detail::FileSource>();
  return source != nullptr ? source->subgraph : 0;
}

inline Model subgraph_at(const Model& model, std::size_t number, Extension extension) try {
  return tflite::detail::model_at(model, number, FormatTables::of(extension).for_tflite());
} catch (const Error& error) {
  throw error.within(cat("subgraph ", number));
}

/// Makes each of these subgraphs, but for the one that it has, the model's graph for a call of `action`.
void for_each_other_subgraph(Model& model, std::span<const std::size_t> numbers, Extension extension,
                             const auto& action) {
  const std::size_t first = subgraph_of(model);
  for (const std::size_t number : numbers) {
    if (number == first) continue;
    model = subgraph_at(model, number, extension);
    try {
      action();
    } catch (const Error& error) {
      throw error.within(cat("subgraph ", number));
    }
  }
  if (subgraph_of(model) != first) model = subgraph_at(model, first, extension);
}

}  // namespace detail::toolkit

template <class>
std::string_view format_of(const std::filesystem::path& path) {
  const std::string extension = detail::lower_case(path.extension().string());
  if (extension == ".onnx") return "onnx";
  if (extension == ".tflite") return "tflite";
  if (extension == ".circle") return "circle";
  if (extension == ".xml") return "openvino";
  if (std::error_code missing; std::filesystem::is_directory(path, missing))
    throw Error(path.string(), "this is a folder; name the model's file in it");
  throw Error(path.string(),
              "the extension gives the format, and graft reads .onnx, .tflite, .circle and .xml");
}

template <class>
Model load(const std::filesystem::path& path, Extension extension) {
  const std::string_view format = format_of(path);
  const auto& tables = detail::toolkit::FormatTables::of(extension);
  if (format == "onnx") return onnx::detail::read_file(path, tables.for_onnx());
  if (format == "openvino") return openvino::detail::read_file(path, tables.for_openvino());
  return tflite::detail::read_model(path, tables.for_tflite());
}

template <class>
Model load(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, Extension extension) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::string_view kind = detail::kind_of_file(text);
  const auto& tables = detail::toolkit::FormatTables::of(extension);
  if (kind == detail::openvino_kind)
    detail::fail("OpenVINO IR takes two files, so give the path of its .xml");
  if (kind == detail::tflite_kind)
    return tflite::detail::read_model(tflite::detail::Bytes{text, std::move(owner)}, tables.for_tflite());
  return onnx::detail::read_model({text, std::move(owner)}, {}, tables.for_onnx());
}

template <class>
std::vector<std::byte> to_bytes(const Model& model, Extension extension) {
  const auto& tables = detail::toolkit::FormatTables::of(extension);
  if (detail::toolkit::is_onnx(model)) return onnx::detail::write_bytes(model, tables.for_onnx());
  if (detail::toolkit::has_subgraphs(model))
    return tflite::detail::model_bytes(model, tflite::detail::own_format(model), tables.for_tflite());
  detail::fail(model.format().format() == "openvino" ? "OpenVINO IR takes two files, so save it to a path"
                                                     : "the model has no file format");
}

template <class>
void save(const Model& model, const std::filesystem::path& path, Extension extension) {
  const std::string_view format = format_of(path), own = model.format().format();
  const auto& tables = detail::toolkit::FormatTables::of(extension);
  try {
    if (format == "onnx") return onnx::detail::write_file(model, tables.for_onnx(), path);
    if (format == "openvino") return openvino::detail::write_file(model, tables.for_openvino(), path);
    tflite::detail::write_model(model, path, tables.for_tflite());
  } catch (const Error& error) {
    if (own.empty() || own == format || (format == "circle" && own == "tflite")) throw;
    throw Error(std::string(error.place()),
                detail::cat(error.cause(), "; the model's format is ", own, ", and 'convert' changes that"));
  }
}

template <class>
OperatorCounts count_saved_operators(const Model& model, Extension extension) {
  const auto& tables = detail::toolkit::FormatTables::of(extension);
  if (detail::toolkit::is_onnx(model)) return onnx::detail::operators_in(model, tables.for_onnx());
  if (detail::toolkit::has_subgraphs(model)) return tflite::detail::operators_in(model, tables.for_tflite());
  if (model.format().format() != "openvino") detail::fail("the model has no file format");
  return openvino::detail::operators_in(model, tables.for_openvino());
}

template <class>
const Evaluators& evaluators_of(Extension extension) {
  return detail::eval::standard_evaluators_and(extension.parts() != nullptr ? extension.parts()->evaluators
                                                                            : nullptr);
}

}  // namespace graft
