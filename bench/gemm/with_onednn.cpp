#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>
#include <vector>

#include "contender.hpp"

namespace {

using Type = dnnl::memory::data_type;

/// The matmul primitive. With u8 it requantises each column by its own scale.
Run matmul(const Problem& problem, Type activations, Type weights) {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto wrap = [](const void* data, int rows, int columns, Type type) {
    return dnnl::memory({{rows, columns}, type, dnnl::memory::format_tag::ab}, engine,
                        const_cast<void*>(data));
  };
  const dnnl::memory a = wrap(problem.a, problem.m, problem.k, activations);
  const dnnl::memory b = wrap(problem.b, problem.k, problem.n, weights);
  const dnnl::memory c = wrap(problem.c, problem.m, problem.n, activations);
  dnnl::primitive_attr attributes;
  if (activations == Type::u8) {
    std::vector<float> scales(problem.n);
    for (int column = 0; column < problem.n; ++column) scales[column] = scale_of_column(column, problem.k);
    attributes.set_output_scales(1 << 1, scales);
    attributes.set_zero_points(DNNL_ARG_SRC, 0, {a_zero_point});
    attributes.set_zero_points(DNNL_ARG_DST, 0, {c_zero_point});
  }
  const dnnl::matmul primitive({{a.get_desc(), b.get_desc(), c.get_desc()}, attributes, engine});
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}};
  return [=, stream = dnnl::stream(engine)]() mutable {
    primitive.execute(stream, arguments);
    stream.wait();
  };
}

}  // namespace

std::string describe() {
  const dnnl_version_t& version = *dnnl_version();
  return "oneDNN " + std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.patch);
}

Run prepare(std::string_view way, const Problem& problem) {
  const int m = problem.m, n = problem.n, k = problem.k;
  omp_set_num_threads(problem.threads);
  if (way == "matmul") return matmul(problem, Type::f32, Type::f32);
  if (way == "requantized") return matmul(problem, Type::u8, Type::s8);
  if (way == "sums") {
    return [=] {
      const std::int32_t no_offset = 0;
      dnnl_gemm_u8s8s32('N', 'N', 'F', m, n, k, 1, static_cast<const std::uint8_t*>(problem.a), k,
                        a_zero_point, static_cast<const std::int8_t*>(problem.b), n, 0, 0,
                        static_cast<std::int32_t*>(problem.c), n, &no_offset);
    };
  }
  return [=] {
    dnnl_sgemm('N', 'N', m, n, k, 1, static_cast<const float*>(problem.a), k,
               static_cast<const float*>(problem.b), n, 0, static_cast<float*>(problem.c), n);
  };
}
