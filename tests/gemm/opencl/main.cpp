#define DOCTEST_CONFIG_IMPLEMENT  // NOLINT(readability-identifier-naming)
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <graft/gemm/opencl/device.hpp>

int main(int argc, char** argv) {
  if (!std::getenv("GRAFT_TEST_WITHOUT_DEVICE") && graft::gemm::opencl::devices().empty()) {
    std::puts("skipped: needs an OpenCL device, such as pocl-opencl-icd's");
    return 77;
  }
  return doctest::Context(argc, argv).run();
}
