// Multiplies matrices on an OpenCL device. Usage: opencl TABLE.mlgo

#include <cstdio>
#include <graft/gemm/opencl.hpp>
#include <graft/mlgo.hpp>
#include <vector>

using namespace graft;
using namespace graft::gemm;

constexpr Index m = 24, n = 32, k = 16;
const std::vector<float> x(m* k, 0.5F), w(k* n, 2.0F);

bool runs_a_dense_layer() {
  std::vector<float> y(m * n);

  const opencl::Device device;  // the first GPU, or else any device
  const opencl::Engine<float> engine(device);

  const auto weights = engine.pack_b(opencl::upload(device, Matrix{w.data(), k, n}), m);
  const auto result = opencl::allocate<float>(device, m, n);
  engine.multiply(opencl::upload(device, Matrix{x.data(), m, k}), weights, result, {.minimum = 0});
  opencl::download(device, result, Matrix{y.data(), m, n});

  return y == std::vector<float>(m * n, k);
}

bool uses_the_callers_buffers(const char* table_path) {
  const cl::Context context(opencl::devices().front());
  const cl::CommandQueue queue(context);
  const cl::Buffer a(queue, x.begin(), x.end(), true);
  const cl::Buffer b(queue, w.begin(), w.end(), true);
  const cl::Buffer c(context, CL_MEM_READ_WRITE, sizeof(float) * m * n);

  const opencl::Engine<float> engine(opencl::Device(queue), {.table = mlgo::read(table_path)});
  const opencl::Choice used = engine.multiply({a, m, k}, {b, k, n}, {c, m, n});
  std::puts(to_string(used).c_str());         // such as "native [6,16,1]"
  std::puts(explain_fallback(used).c_str());  // empty, or why the table's answer was not used

  std::vector<float> y(m * n);
  cl::copy(queue, c, y.begin(), y.end());
  return y == std::vector<float>(m * n, k);
}

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (argc != 2) return 2;
  if (opencl::devices().empty()) return skipped;
  return runs_a_dense_layer() && uses_the_callers_buffers(argv[1]) ? 0 : 1;
}
