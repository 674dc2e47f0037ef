#pragma once

// Choosing where a Session runs by name, as `graft run` does. <graft/toolkit/running.hpp> brings the
// definitions.

#include <charconv>
#include <filesystem>
#include <graft/ir/model.hpp>
#include <graft/runtime/options.hpp>
#include <graft/toolkit/extension.hpp>
#include <graft/toolkit/usage_error.hpp>

namespace graft {
namespace detail::toolkit {

[[noreturn]] inline void fail_without_opencl() {
  fail("this graft was built without OpenCL: install its loader and C++ headers, and rebuild");
}

}  // namespace detail::toolkit

/// A device that `RunOptions::device` can name. It gains only trailing fields with defaults.
struct DeviceInfo {
  /// "cpu" or "opencl:N"
  std::string id;
  /// As its driver gives it.
  std::string name;
  /// "cpu", "gpu" or "other"
  std::string kind;
  /// What MLGO tables call it.
  std::string table_name;
  /// In bytes. Zero for the CPU.
  std::uint64_t memory = 0;
  /// Why it cannot be used. Empty if it can.
  std::string problem = {};
};

/// The CPU, and then each OpenCL device.
template <class = void>
std::vector<DeviceInfo> list_devices();

/// The options of `graft run`. It gains only trailing fields with defaults.
struct RunOptions {
  /// "cpu", "opencl:N", or "opencl" for the first device that can hold the model.
  std::string device = "cpu";
  /// For each layer on the CPU.
  int threads = 1;
  Precision precision = Precision::f32;
  /// Such as "avx2". By default the best that the processor has.
  std::string instruction_set = {};
  /// The file of an MLGO table that picks the device's kernels.
  std::filesystem::path table = {};
};

/// Reads the table and opens the device, for a Session of this model. Throws a UsageError for a name that
/// graft does not know, and an Error if the table or the device cannot be used.
template <class = void>
SessionOptions session_options(const Model& model, const RunOptions& options, Extension extension = {});

/// The N of "opencl:N". Nothing for any other text.
inline std::optional<std::size_t> opencl_number(std::string_view device) {
  constexpr std::string_view start = "opencl:";
  if (!device.starts_with(start)) return {};
  std::size_t number = 0;
  const char* const end = device.data() + device.size();
  const auto [last, error] = std::from_chars(device.data() + start.size(), end, number);
  return error == std::errc() && last == end ? std::optional(number) : std::nullopt;
}

/// Throws a UsageError unless the text is "cpu", "opencl" or "opencl:N".
inline void check_device_name(std::string_view device) {
  if (device != "cpu" && device != "opencl" && !opencl_number(device))
    throw UsageError(detail::cat("'", device, "' is not cpu, opencl or opencl:N"));
}

/// The built-in instruction set of that name. Throws a UsageError that lists them if there is none.
inline gemm::InstructionSet instruction_set_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (to_string(set) == name) return set;
    names.push_back(to_string(set));
  }
  throw UsageError(detail::cat("there is no instruction set '", name, "', only ", detail::join(names)));
}

}  // namespace graft
