#pragma once

// What tells one Opaque from another of its name, in any file. Numbers of subgraphs and offsets are left out.

#include <graft/formats/tflite/detail/file_operator.hpp>
#include <graft/formats/tflite/detail/npu_programs.hpp>
#include <graft/ir/detail/opaque_settings.hpp>

namespace graft::tflite::detail {

using graft::detail::ir::OpaqueSettings;

/// Short enough to be hashed byte by byte.
inline std::string digest(std::string_view data) { return cat(std::hash<std::string_view>()(data)); }

inline OpaqueSettings settings_of(const Table& operation, const File& file) {
  OpaqueSettings settings;
  for (const char* name : options_fields) {
    for (const Table& options : operation.tables(name)) {
      for (const Value& value : options.values()) {
        const Field& field = *value.field;
        if (!names_subgraphs(field) && (value.bits != field.fallback || !value.bytes.view.empty()))
          settings.add(field.name, cat(value.bits, value.bytes.view));
      }
    }
  }
  const auto program = program_of(operation, file.model);
  settings.add("custom", digest(program ? file.bytes.view.substr(program->offset, program->size)
                                        : custom_options(operation)));
  return settings;
}

/// Of a tensor that is no plain constant.
inline OpaqueSettings settings_of(const FileTensor& tensor) {
  OpaqueSettings settings;
  settings.add("data", digest(tensor.data.view));
  return settings;
}

}  // namespace graft::tflite::detail
