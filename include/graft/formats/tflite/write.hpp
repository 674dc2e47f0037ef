#pragma once

#include <cctype>
#include <filesystem>
#include <graft/core/output_file.hpp>
#include <graft/formats/tflite/detail/attachments.hpp>
#include <graft/formats/tflite/detail/model_file.hpp>
#include <graft/formats/tflite/detail/write_file.hpp>
#include <map>

namespace graft::tflite {

/// How many operators there are of each kind: "CONV_2D", or "custom.Name".
using OperatorCounts = std::map<std::string, std::size_t>;

namespace detail {

/// Circle if that is the model's target, and else TFLite.
inline Format own_format(const Model& model) {
  return model.target().format() == to_string(Format::circle) ? Format::circle : Format::tflite;
}

inline Format format_for(const Model& model, const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension == ".circle") return Format::circle;
  return extension == ".tflite" ? Format::tflite : own_format(model);
}

template <class Take>
void for_each_piece(const Model& model, Format format, const Take& take) {
  const File file = model_file(model, format);
  const FileWriter writer(file);
  for (const std::string_view piece : writer.pieces()) take(piece);
  if (const auto* source = model.user_data().get<FileSource>())
    take(attachments_moved_to(source->bytes.view, writer.size()));
}

}  // namespace detail

/// Writes a model whole or not at all; `path` may be the file that it was read from. The extension .tflite or
/// .circle gives the format, and with any other the model's target does. Throws an Error placed at the path.
inline void write(const Model& model, const std::filesystem::path& path) try {
  OutputFile file(path);
  detail::for_each_piece(model, detail::format_for(model, path),
                         [&](std::string_view piece) { file.write(piece); });
  file.commit();
} catch (const Error& error) {
  if (error.place() == path.string()) throw;
  throw error.within(path.string());
}

/// The bytes of such a file.
inline std::vector<std::byte> to_bytes(const Model& model, Format format) {
  std::vector<std::byte> bytes;
  detail::for_each_piece(model, format, [&](std::string_view piece) {
    const auto more = std::as_bytes(std::span(piece));
    bytes.insert(bytes.end(), more.begin(), more.end());
  });
  return bytes;
}

/// The same in the format of the model's target.
inline std::vector<std::byte> to_bytes(const Model& model) {
  return to_bytes(model, detail::own_format(model));
}

/// The operators that `write` would put in the file, in all subgraphs.
inline OperatorCounts count_operators(const Model& model) {
  const detail::File file = detail::model_file(model, detail::own_format(model));
  OperatorCounts counts;
  for (const detail::Table& subgraph : file.model.tables("subgraphs")) {
    for (const detail::Table& operation : subgraph.tables("operators")) {
      const detail::Table& code =
          file.model.tables("operator_codes")[static_cast<std::size_t>(operation.scalar("opcode_index"))];
      const detail::Bits number = detail::builtin_code(code, file.format);
      ++counts[number == detail::custom_operator_code ? detail::cat("custom.", code.bytes("custom_code"))
                                                      : detail::operator_name(number)];
    }
  }
  return counts;
}

}  // namespace graft::tflite
