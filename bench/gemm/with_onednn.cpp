#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>
#include <vector>

#include "contender.hpp"

namespace {

using Type = dnnl::memory::data_type;

using Tag = dnnl::memory::format_tag;
using Arguments = std::unordered_map<int, dnnl::memory>;

const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

#if DNNL_VERSION_MAJOR >= 3
template <class T>
dnnl::memory list_of(const std::vector<T>& values, Type type) {
  dnnl::memory list({{std::ssize(values)}, type, Tag::a}, cpu());
  std::copy(values.begin(), values.end(), static_cast<T*>(list.get_data_handle()));
  return list;
}

/// Bytes have zero points, and a result of bytes a scale for each column.
dnnl::matmul::primitive_desc describe_matmul(const Problem& problem, const dnnl::memory::desc& b,
                                             Arguments& arguments) {
  const dnnl::memory::desc a = arguments.at(DNNL_ARG_SRC).get_desc(),
                           c = arguments.at(DNNL_ARG_DST).get_desc();
  dnnl::primitive_attr attributes;
  const auto set_zero_point = [&](int operand, std::int32_t value) {
    attributes.set_zero_points_mask(operand, 0);
    arguments[DNNL_ARG_ATTR_ZERO_POINTS | operand] = list_of(std::vector{value}, Type::s32);
  };
  if (a.get_data_type() == Type::u8) set_zero_point(DNNL_ARG_SRC, a_zero_point);
  if (c.get_data_type() == Type::u8) {
    set_zero_point(DNNL_ARG_DST, c_zero_point);
    std::vector<float> scales(problem.n);
    for (int column = 0; column < problem.n; ++column) scales[column] = scale_of_column(column, problem.k);
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, 1 << 1);
    arguments[DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS] = list_of(scales, Type::f32);
  }
  return {cpu(), a, b, c, attributes, true};
}
#else
/// Only version 3 is compared.
dnnl::matmul::primitive_desc describe_matmul(const Problem&, const dnnl::memory::desc&, Arguments&) {
  return {};
}
#endif

/// The matmul primitive. Weights that are packed ahead get the layout that it prefers.
Run matmul(const Problem& problem, bool packs_ahead, Type activations, Type weights, Type results) {
  const auto wrap = [](const void* data, int rows, int columns, Type type) {
    return dnnl::memory({{rows, columns}, type, Tag::ab}, cpu(), const_cast<void*>(data));
  };
  dnnl::memory b = wrap(problem.b, problem.k, problem.n, weights);
  Arguments arguments{{DNNL_ARG_SRC, wrap(problem.a, problem.m, problem.k, activations)},
                      {DNNL_ARG_WEIGHTS, b},
                      {DNNL_ARG_DST, wrap(problem.c, problem.m, problem.n, results)}};
  const auto description = describe_matmul(
      problem, {{problem.k, problem.n}, weights, packs_ahead ? Tag::any : Tag::ab}, arguments);
  // Its reference code is no contender, and would take minutes.
  if (!description || std::string_view(description.impl_info_str()).starts_with("ref")) return {};
  dnnl::stream stream(cpu());
  if (packs_ahead) {
    dnnl::memory& packed = arguments[DNNL_ARG_WEIGHTS] = dnnl::memory(description.weights_desc(), cpu());
    dnnl::reorder(b, packed).execute(stream, b, packed);
    stream.wait();
  }
  return [=, primitive = dnnl::matmul(description)]() mutable {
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
  const bool ahead = way.ends_with("-ahead");
  if (way.starts_with("f32")) return matmul(problem, ahead, Type::f32, Type::f32, Type::f32);
  if (way.starts_with("bf16")) return matmul(problem, ahead, Type::bf16, Type::bf16, Type::f32);
  if (way.starts_with("sums")) return matmul(problem, ahead, Type::u8, Type::s8, Type::s32);
  if (way.starts_with("requantized")) return matmul(problem, ahead, Type::u8, Type::s8, Type::u8);
  if (way == "gemm-sums") {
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
