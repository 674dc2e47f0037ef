#pragma once

#include <graft/runtime/options.hpp>

namespace cli {

/// The first GPU, or else any OpenCL device. Throws if there is none.
std::shared_ptr<const graft::Accelerator> opencl_accelerator(const std::optional<graft::mlgo::Table>& table);

}  // namespace cli
