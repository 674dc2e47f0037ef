#pragma once

// How the command fails.

#include <filesystem>
#include <graft/core/error.hpp>
#include <stdexcept>
#include <string>

namespace graft::detail::cli {

/// Ends the command with status 2. Any other exception ends it with 1.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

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
  } catch (const Error& error) {
    throw error.within(path);
  }
}

}  // namespace graft::detail::cli
