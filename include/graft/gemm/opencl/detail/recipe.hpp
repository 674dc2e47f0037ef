#pragma once

// The definitions that specialise the multiplying kernel. Sizes, strides and the packed layouts' v0 and h0
// are arguments instead, so that one program serves many shapes.

#include <algorithm>
#include <graft/core/half.hpp>
#include <graft/gemm/opencl/detail/float_epilogue.hpp>
#include <graft/gemm/opencl/detail/layout.hpp>
#include <graft/gemm/opencl/detail/quantized_epilogue.hpp>
#include <graft/gemm/opencl/detail/queue.hpp>
#include <graft/gemm/opencl/detail/selector.hpp>
#include <string>

namespace graft::gemm::opencl::detail {

/// An element type, as kernels and tables know it.
struct Element {
  const char* name = nullptr;
  Index size = 0;
  mlgo::DataType data_type{};
};

template <class T>
inline constexpr Element element_of{};
template <>
inline constexpr Element element_of<float>{"float", 4, mlgo::DataType::f32};
template <>
inline constexpr Element element_of<Half>{"half", 2, mlgo::DataType::f16};

template <>
inline constexpr Element element_of<std::uint8_t>{"uchar", 1, mlgo::DataType::qasymm8};
template <>
inline constexpr Element element_of<std::int8_t>{"char", 1, mlgo::DataType::qasymm8};
template <>
inline constexpr Element element_of<std::int32_t>{"int", 4, mlgo::DataType::qasymm8};

struct Arithmetic {
  Element a, b, c;
  bool sums_in_half = false;

  bool is_quantized() const { return a.data_type == mlgo::DataType::qasymm8; }
};

template <class Value>
std::string define(std::string_view name, const Value& value) {
  return cat(" -D", name, "=", value);
}

inline std::string define(std::string_view name, bool value) { return define(name, value ? 1 : 0); }

/// The widest vector that divides a line.
inline Index widest_vector(Index width) { return width % 3 == 0 ? 3 : std::min<Index>(width & -width, 16); }

/// Those of the vectors that hold a tile's sums. A GPU's local memory serves four to a work-item at once.
inline Index lanes_of(const Capabilities& device, const Config& config) {
  const Index widest = widest_vector(config.n0);
  return config.family == Family::work_group && !device.is_cpu ? std::min<Index>(widest, 4) : widest;
}

inline std::string define_arithmetic(const Arithmetic& arithmetic) {
  const bool is_quantized = arithmetic.is_quantized();
  const char* value = is_quantized ? "int" : arithmetic.sums_in_half ? "half" : "float";
  return cat(define("A_TYPE", arithmetic.a.name), define("B_TYPE", arithmetic.b.name),
             define("C_TYPE", arithmetic.c.name), define("VALUE", value),
             define("SUM", is_quantized ? "uint" : "float"), define("QUANTIZED", is_quantized),
             define("STORES_BYTES", arithmetic.c.size == 1), define("STORES_HALF", arithmetic.c.size == 2),
             define("SUMS_IN_HALF", arithmetic.sums_in_half));
}

/// `side` is "A_" or "B_", and `walk` the name of its kernel argument. A stride is a number where the config
/// decides it.
inline std::string define_input(const std::string& side, const std::string& walk, const Input& input,
                                Index chunk) {
  const bool has_adjacent_lanes = input.walk.lane_stride == 1;
  const bool has_adjacent_lines = input.is_packed && !input.blocking.interleaved;
  return cat(define(side + "PACKED", input.is_packed),
             define(side + "ALONG_K", input.blocking.lines_along_depth),
             define(side + "CHUNK", has_adjacent_lanes ? chunk : 1),
             define(side + "LANE_STRIDE", has_adjacent_lanes ? "1" : walk + ".lane_stride"),
             define(side + "LINE_STRIDE",
                    has_adjacent_lines ? cat(input.blocking.line_width()) : walk + ".line_stride"));
}

inline Recipe multiply_recipe(const Capabilities& device, const Arithmetic& arithmetic, const Config& config,
                              const Input& a, const Input& b) {
  // A CPU broadcasts a float straight from memory, and has no registers to spare for chunks of A.
  const bool broadcasts_a = device.is_cpu && arithmetic.a.data_type == mlgo::DataType::f32;
  const Index a_chunk = broadcasts_a ? 1 : widest_vector(a.blocking.line_width());
  const bool shares = config.family == Family::work_group;
  const Index b_chunk = shares                   ? lanes_of(device, config)
                        : config.export_cl_image ? elements_per_pixel
                                                 : widest_vector(b.blocking.line_width());
  return {"multiply", arithmetic.is_quantized() ? &quantized_source : &float_source,
          cat(define_arithmetic(arithmetic), define("M0", config.m0), define("N0", config.n0),
              define("K0", config.k0), define("LANES", lanes_of(device, config)),
              define_input("A_", "a_walk", a, a_chunk), define_input("B_", "b_walk", b, b_chunk),
              define("B_IN_IMAGE", config.export_cl_image),
              shares ? define("V0", config.v0) + define("H0", config.h0) : "")};
}

}  // namespace graft::gemm::opencl::detail
