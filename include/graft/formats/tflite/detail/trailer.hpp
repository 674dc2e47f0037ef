#pragma once

// Accounting for each byte that follows the FlatBuffer.

#include <graft/formats/tflite/detail/npu_programs.hpp>

namespace graft::tflite::detail {

/// The parts of the file that tables give the offsets of, in order: weights, large options and NPU programs.
inline std::vector<std::string_view> claimed_parts(const File& file) {
  std::vector<std::string_view> parts;
  const auto note_outside = [&](const Table& table) {
    for (const Value& value : table.values()) {
      if (value.is_outside()) parts.push_back(value.bytes.view);
    }
  };
  for (const Table& buffer : file.model.tables("buffers")) note_outside(buffer);
  for (const Table& subgraph : file.model.tables("subgraphs")) {
    for (const Table& operation : subgraph.tables("operators")) {
      note_outside(operation);
      const auto program = program_of(operation, file.model);
      if (!program) continue;
      if (!program->lies_in(file.bytes.view))
        fail("the file is cut short: a DISPATCH_OP has a program of ", program->size, " bytes at byte ",
             program->offset, ", but there are only ", file.bytes.view.size());
      parts.push_back(file.bytes.view.substr(program->offset, program->size));
    }
  }
  std::sort(parts.begin(), parts.end(),
            [](std::string_view a, std::string_view b) { return a.data() < b.data(); });
  return parts;
}

inline bool is_padding(std::string_view gap) { return gap.find_first_not_of('\0') == std::string_view::npos; }

/// `end` is that of the FlatBuffer.
inline Trailer trailer_of(const File& file, std::size_t end) {
  constexpr std::size_t most_final_padding = 64;
  const std::string_view bytes = file.bytes.view;
  Trailer trailer;
  for (const std::string_view part : claimed_parts(file)) {
    const std::size_t start = file.offset_of(part);
    if (start > end && !is_padding(bytes.substr(end, start - end)))
      trailer.strays.push_back(bytes.substr(end, start - end));
    end = std::max(end, start + part.size());
  }
  std::string_view rest = bytes.substr(end);
  trailer.archive = archive_in(rest);
  rest.remove_suffix(trailer.archive.bytes.size());
  if (!is_padding(rest) || (trailer.archive.bytes.empty() && rest.size() >= most_final_padding))
    trailer.strays.push_back(rest);
  return trailer;
}

/// Names a part of the model that graft cannot read, and that may hold an offset into the file. Empty if
/// there is none.
inline std::string possible_holder_of_offsets(const Table& model) {
  for (const Table& subgraph : model.tables("subgraphs")) {
    for (const Table& operation : subgraph.tables("operators")) {
      if (!custom_options(operation).empty() && !program_of(operation, model))
        return cat("the options of ", quote(code_of(operation, model).bytes("custom_code")));
    }
  }
  for (const Table& entry : model.tables("metadata")) {
    const std::string_view name = entry.bytes("name");
    if (!name.starts_with("ONE_") &&
        !is_among(name, {"min_runtime_version", "buffer_location", "CONVERSION_METADATA", "TFLITE_METADATA",
                         "OfflineMemoryAllocation", "model_control_dependencies", "keep_stablehlo_constant",
                         "reduced_precision_support", "debug_metadata", "LiteRtStamp"}))
      return cat("the metadata ", quote(name));
  }
  return {};
}

}  // namespace graft::tflite::detail
