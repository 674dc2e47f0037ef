#pragma once

#include <filesystem>
#include <graft/core/output_file.hpp>
#include <graft/formats/operator_counts.hpp>
#include <graft/formats/tflite/detail/external_files.hpp>
#include <graft/formats/tflite/detail/model_file.hpp>
#include <graft/formats/tflite/detail/write_file.hpp>

namespace graft::tflite {
namespace detail {

/// Circle if that is the model's format, and else TFLite.
inline Format own_format(const Model& model) {
  return model.format().format() == to_string(Format::circle) ? Format::circle : Format::tflite;
}

inline Format format_for(const Model& model, const std::filesystem::path& path) {
  const std::string extension = graft::detail::lower_case(path.extension().string());
  if (extension == ".circle") return Format::circle;
  return extension == ".tflite" ? Format::tflite : own_format(model);
}

template <class Take>
void for_each_piece(const File& file, const Take& take) {
  // What graft does not understand is safest where it is.
  if (!file.is_changed && (!file.unread.empty() || !file.trailer.strays.empty()))
    return take(file.bytes.view);
  const FileWriter writer(file);
  for (const std::string_view piece : writer.pieces()) take(piece);
}

inline void write_model(const Model& model, const std::filesystem::path& path, CustomRows custom_rows) try {
  File file = model_file(model, format_for(model, path), custom_rows);
  const auto* source = model.user_data().get<FileSource>();
  const ExternalFiles external(file.model, source != nullptr ? source->path : "", path);
  if (!external.copies().empty()) {
    graft::detail::formats::write_with_side_files(
        path, external.copies(), [&](std::span<const std::string> names, graft::detail::DraftFile& draft) {
          external.rename(names, file);
          for_each_piece(file, [&](std::string_view piece) { draft.write(piece); });
        });
    return;
  }
  OutputFile output(path);
  for_each_piece(file, [&](std::string_view piece) { output.write(piece); });
  output.commit();
} catch (const Error& error) {
  if (graft::detail::is_placed_at(error, path)) throw;
  throw error.within(path.string());
}

inline std::vector<std::byte> model_bytes(const Model& model, Format format, CustomRows custom_rows) {
  std::vector<std::byte> bytes;
  for_each_piece(model_file(model, format, custom_rows), [&](std::string_view piece) {
    const auto more = std::as_bytes(std::span(piece));
    bytes.insert(bytes.end(), more.begin(), more.end());
  });
  return bytes;
}

inline OperatorCounts operators_in(const Model& model, CustomRows custom_rows) {
  const File file = model_file(model, own_format(model), custom_rows);
  OperatorCounts counts;
  for (const Table& subgraph : file.model.tables("subgraphs")) {
    for (const Table& operation : subgraph.tables("operators")) {
      const Table& code = code_of(operation, file.model);
      const Bits number = builtin_code(code, file.format);
      ++counts[number == custom_operator_code ? cat("custom.", code.bytes("custom_code"))
                                              : operator_name(number)];
    }
  }
  return counts;
}

}  // namespace detail

/// Writes a model whole or not at all; `path` may be the file that it was read from. The extension `.tflite`
/// or `.circle` gives the format, and with any other the model keeps its own. The files of external buffers
/// are copied along. Throws an Error that names the file, also for a node that `target` does not accept.
///
/// - Inputs and outputs keep their tensors. An output that has become an input or another output is copied by
///   a RESHAPE.
/// - A new node gets the operator version that its element types and options need. Index constants become
///   i32, and a convolution without a bias gets zeros.
/// - An activation with `mark_fused` becomes an option of the operator before it if `can_be_fused` holds.
/// - LiteRT 2.4 can overwrite a tensor that is still needed, when arithmetic works in place on a reshape of
///   it. Where a changed graph would lead to that, the arithmetic gets a copy, as a CONCATENATION of one
///   input.
/// - Past 1.875 GiB, weights are placed after the FlatBuffer, and `buffer_location` says so.
///
/// Metadata is copied, except for these entries:
///
/// - `min_runtime_version` rises to the release that the operators need.
/// - `ONE_op_table`, `model_control_dependencies` and each `debug_metadata_index` follow the operators. A new
///   operator has the sources of those that it replaces. A damaged table is dropped.
/// - `OfflineMemoryAllocation` and `ONE_execution_plan_table` are dropped if the graph or its shapes changed.
///
/// A change is refused if the model has `CIRCLE_TRAINING`, `COMPRESSION_METADATA`, or
/// `OfflineMemoryAllocation` beside a custom operator such as Vela's `ethos-u`.
template <class Ops = op::All>
void write(const Model& model, const std::filesystem::path& path) {
  detail::write_model(model, path, detail::custom_rows<Ops>);
}

/// The bytes of such a file, by default in the model's own format.
template <class Ops = op::All>
std::vector<std::byte> to_bytes(const Model& model, std::optional<Format> format = {}) {
  return detail::model_bytes(model, format.value_or(detail::own_format(model)), detail::custom_rows<Ops>);
}

/// The operators that `write` would put in the file, in all subgraphs: "CONV_2D", or "custom.Name".
template <class Ops = op::All>
OperatorCounts count_operators(const Model& model) {
  return detail::operators_in(model, detail::custom_rows<Ops>);
}

}  // namespace graft::tflite
