#pragma once

// Models that were compiled against their own tensor numbers and places.

#include <graft/formats/tflite/detail/file.hpp>

namespace graft::tflite::detail {

inline constexpr std::string_view memory_plan_name = "OfflineMemoryAllocation";

/// LiteRT for Microcontrollers can keep indices into tables in place of the weights.
inline bool has_compressed_weights(const Table& model) { return has_metadata(model, "COMPRESSION_METADATA"); }

/// What keeps the model's graphs from changing, as words that follow "a model". Empty if nothing does.
inline std::string why_frozen(const Table& model) {
  if (has_compressed_weights(model)) return "whose weights are compressed";
  if (!has_metadata(model, memory_plan_name)) return {};
  // Such as Vela's `ethos-u`, whose commands have the planned offsets built in.
  for (const Table& code : model.tables("operator_codes")) {
    if (const std::string_view name = code.bytes("custom_code"); !name.empty())
      return cat("whose ", quote(name), " may rely on its ", memory_plan_name);
  }
  return {};
}

}  // namespace graft::tflite::detail
