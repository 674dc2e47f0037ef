#pragma once

// `--device`, and tuning on OpenCL, which the command has only with GRAFT_WITH_OPENCL.

#include <graft/command/detail/parsing.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <graft/toolkit/run_options.hpp>

#ifdef GRAFT_WITH_OPENCL
#include <graft/gemm/tuning/opencl.hpp>
#endif

namespace graft::detail::cli {

inline void add_device_option(CLI::App& command, std::string& device) {
  const auto is_known = [](const std::string& text) -> std::string {
    try {
      check_device_name(text);
      return "";
    } catch (const UsageError& error) {
      return error.what();
    }
  };
  command.add_option("--device", device, "Where to run, as 'graft devices' lists them; cpu by default")
      ->type_name("cpu|opencl[:N]")
      ->check(is_known);
}

#ifdef GRAFT_WITH_OPENCL

inline gemm::tuning::Candidates opencl_candidates(std::string_view id, mlgo::DataType data_type) {
  const gemm::opencl::Device device(gemm::opencl::choose_device(opencl_number(id)));
  if (!is_strict(data_type)) fail("there are no OpenCL kernels for ", data_type);
  if (data_type == mlgo::DataType::f32) return gemm::tuning::opencl_candidates<float>(device);
  if (data_type == mlgo::DataType::f16) return gemm::tuning::opencl_candidates<Half>(device);
  return gemm::tuning::opencl_candidates<std::uint8_t>(device);
}

#else

inline gemm::tuning::Candidates opencl_candidates(std::string_view /*id*/, mlgo::DataType /*data_type*/) {
  toolkit::fail_without_opencl();
}

#endif

}  // namespace graft::detail::cli
