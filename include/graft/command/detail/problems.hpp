#pragma once

// How the command fails.

#include <filesystem>
#include <graft/toolkit/usage_error.hpp>
#include <string>

namespace graft::detail::cli {

/// Throws a UsageError if `output` is the same file as `input`.
inline void require_distinct(const std::string& input, const std::string& output) {
  if (std::error_code missing; std::filesystem::equivalent(input, output, missing))
    throw UsageError(output + ": the output would replace the input");
}

/// In lower case, with its dot.
inline std::string extension_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

/// `action()`, with any error placed in the file.
decltype(auto) in_file(const std::string& path, const auto& action) {
  try {
    return action();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    throw error.within(path);
  }
}

}  // namespace graft::detail::cli
