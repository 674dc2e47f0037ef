#pragma once

// The parts of `graft tune` that are compiled apart.

#include <graft/gemm/engine.hpp>
#include <graft/gemm/tuning/candidates.hpp>
#include <string>
#include <vector>

namespace cli {

/// The distinct products that the model's Conv, Gemm and MatMul nodes come to in a Session.
std::vector<graft::gemm::tuning::Problem> problems_of_model(const std::string& path);

/// For f16 or qasymm8.
graft::gemm::tuning::Candidates narrow_cpu_candidates(graft::mlgo::DataType data_type,
                                                      const graft::gemm::Options& options);

/// Throws an Error if there is no device, or if the command was built without OpenCL.
graft::gemm::tuning::Candidates opencl_candidates(graft::mlgo::DataType data_type);

}  // namespace cli
