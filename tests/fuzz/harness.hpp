#pragma once

// What all fuzz targets share. Each defines `fuzz_NAME`, which `run` links as LLVMFuzzerTestOneInput.

#include <cstdint>
#include <filesystem>
#include <graft/core/error.hpp>
#include <string_view>

namespace fuzz {

/// The path of a file in this process's own folder.
std::filesystem::path scratch(std::string_view name);

/// The same, after filling the file with `bytes`.
std::filesystem::path saved(std::string_view name, std::string_view bytes);

/// Ends the process as a finding.
[[noreturn]] void report(std::string_view what);

inline void require(bool holds, std::string_view otherwise) {
  if (!holds) report(otherwise);
}

/// Whether `step` ends without a refusal. Any exception but graft::Error escapes, as a finding.
template <class Step>
bool accepts(const Step& step) {
  try {
    step();
    return true;
  } catch (const graft::Error&) {
    return false;
  }
}

/// For a step that has no reason to refuse, such as reading what graft wrote.
template <class Step>
void must_accept(std::string_view name, const Step& step) {
  try {
    step();
  } catch (const graft::Error& error) {
    report(graft::detail::cat(name, " failed: ", error.what()));
  }
}

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace fuzz
