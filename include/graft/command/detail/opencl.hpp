#pragma once

// The uses of OpenCL. The command has them only with GRAFT_WITH_OPENCL.

#include <charconv>
#include <graft/command/detail/parsing.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/runtime/options.hpp>

#ifdef GRAFT_WITH_OPENCL
#include <graft/gemm/tuning/opencl.hpp>
#include <graft/runtime/opencl.hpp>
#endif

namespace graft::detail::cli {

/// The N of "opencl:N".
inline std::optional<std::size_t> device_number(std::string_view device) {
  constexpr std::string_view start = "opencl:";
  if (!device.starts_with(start)) return {};
  std::size_t number = 0;
  const char* const end = device.data() + device.size();
  const auto [last, error] = std::from_chars(device.data() + start.size(), end, number);
  return error == std::errc() && last == end ? std::optional(number) : std::nullopt;
}

inline void add_device_option(CLI::App& command, std::string& device) {
  const auto is_known = [](const std::string& text) {
    return text == "cpu" || text == "opencl" || device_number(text)
               ? ""
               : "'" + text + "' is not cpu, opencl or opencl:N";
  };
  command.add_option("--device", device, "Where to run, as 'graft devices' lists them; cpu by default")
      ->type_name("cpu|opencl[:N]")
      ->check(is_known);
}

struct DeviceEntry {
  std::string id, name, kind;
  /// What MLGO tables call it.
  std::string table_name;
  std::uint64_t memory = 0;
  /// Why it cannot be used.
  std::string problem = {};
};

#ifdef GRAFT_WITH_OPENCL

inline std::vector<DeviceEntry> opencl_entries() {
  std::vector<DeviceEntry> entries;
  for (const cl::Device& device : gemm::opencl::devices()) {
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    const char* const kind = (type & CL_DEVICE_TYPE_GPU) != 0   ? "gpu"
                             : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu"
                                                                : "other";
    entries.push_back({cat("opencl:", entries.size()), device.getInfo<CL_DEVICE_NAME>(), kind,
                       gemm::opencl::table_name_of(device), device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
                       gemm::opencl::why_unusable(device)});
  }
  return entries;
}

/// Without a number, the first that can hold that many bytes.
inline gemm::opencl::Device opencl_device(std::string_view id, gemm::Index bytes = 0) {
  const std::vector<cl::Device> all = gemm::opencl::devices();
  const std::optional<std::size_t> number = device_number(id);
  if (!number || all.empty()) return gemm::opencl::Device(gemm::opencl::first_usable_device(bytes));
  if (*number >= all.size()) fail("there is no device ", id, "; the last is opencl:", all.size() - 1);
  const std::string problem = gemm::opencl::why_unusable(all[*number]);
  if (!problem.empty()) fail("cannot use ", id, ": ", problem);
  return gemm::opencl::Device(all[*number]);
}

inline std::shared_ptr<const Backend> opencl_accelerator(std::string_view id, gemm::Index bytes,
                                                         const std::optional<mlgo::Table>& table) {
  return std::make_shared<OpenClAccelerator>(opencl_device(id, bytes), gemm::opencl::Options{table});
}

inline gemm::tuning::Candidates opencl_candidates(std::string_view id, mlgo::DataType data_type) {
  const gemm::opencl::Device device = opencl_device(id);
  if (!is_strict(data_type)) fail("there are no OpenCL kernels for ", data_type);
  if (data_type == mlgo::DataType::f32) return gemm::tuning::opencl_candidates<float>(device);
  if (data_type == mlgo::DataType::f16) return gemm::tuning::opencl_candidates<Half>(device);
  return gemm::tuning::opencl_candidates<std::uint8_t>(device);
}

#else

[[noreturn]] inline void fail_without_opencl() {
  fail("this graft was built without OpenCL: install its loader and C++ headers, and rebuild");
}

inline std::vector<DeviceEntry> opencl_entries() { return {}; }

inline std::shared_ptr<const Backend> opencl_accelerator(std::string_view /*id*/, gemm::Index /*bytes*/,
                                                         const std::optional<mlgo::Table>& /*table*/) {
  fail_without_opencl();
}

inline gemm::tuning::Candidates opencl_candidates(std::string_view /*id*/, mlgo::DataType /*data_type*/) {
  fail_without_opencl();
}

#endif

}  // namespace graft::detail::cli
