#pragma once

// The end of an f32 or f16 product: its OpenCL C, and the arguments that go with it.

#include <graft/gemm/opencl/detail/multiply_source.hpp>
#include <graft/gemm/opencl/detail/view.hpp>
#include <graft/gemm/opencl/epilogue.hpp>
#include <tuple>

namespace graft::gemm::opencl::detail {

inline std::string float_source() {
  return multiply_source(R"cl(
#if STORES_HALF
#define LOAD_FLOATS LOAD_HALF
#define STORE_FLOATS STORE_HALF
#else
#define LOAD_FLOATS LOAD
#define STORE_FLOATS STORE
#endif

typedef struct {
  float alpha, beta, minimum, maximum;
  global const C_TYPE *column_bias, *row_bias;
} Epilogue;

#define EPILOGUE_PARAMETERS                                               \
  float alpha, float beta, float minimum, float maximum,                  \
      global const C_TYPE *column_bias, long2 column_bias_place,          \
      global const C_TYPE *row_bias, long2 row_bias_place
#define EPILOGUE(item, top, left, m, n) \
  {alpha, beta, minimum, maximum, VALUES_OF(column_bias, item), VALUES_OF(row_bias, item)}
#define PRODUCT(a, b, epilogue, i, part) (a) * (b)
)cl",
                         R"cl(
INLINE void FINISH(WIDE(SUM, WIDTH) sums, global C_TYPE* to, int row, int column, const Epilogue* epilogue) {
  WIDE(float, WIDTH) values = epilogue->alpha * CONVERT(float, WIDTH, sums);
  if (epilogue->beta != 0) values += epilogue->beta * LOAD_FLOATS(WIDTH, to);
  if (epilogue->column_bias) values += LOAD_FLOATS(WIDTH, epilogue->column_bias + column);
  if (epilogue->row_bias) values += LOAD_FLOATS(1, epilogue->row_bias + row);
  // Unlike clamp(), comparisons keep a NaN.
  const WIDE(float, WIDTH) minimum = epilogue->minimum, maximum = epilogue->maximum;
  values = values < minimum ? minimum : values;
  values = values > maximum ? maximum : values;
  STORE_FLOATS(WIDTH, values, to);
}
)cl");
}

/// A bias as a kernel takes it: a buffer, which is null if there is none, then an offset and an item stride.
template <class T>
std::tuple<cl::Buffer, cl_long2> bias_arguments(const char* line, const Span<T>& bias, Index lines,
                                                Index batch, const cl::Context& context) {
  if (bias.size == 0) return {};
  if (bias.size != lines && bias.size != lines * batch)
    fail("the ", line, " bias has ", bias.size, " values but C has ", lines, " ", line, "s");
  check_fits(cat("the ", line, " bias").c_str(), view_of(bias), sizeof(T), context);
  return {bias.buffer, {{bias.offset, bias.size == lines ? 0 : lines}}};
}

template <class T>
auto arguments_of(const Epilogue<T>& epilogue, const Sizes& sizes, const cl::Context& context) {
  return std::tuple_cat(std::tuple(epilogue.alpha, epilogue.beta, epilogue.minimum, epilogue.maximum),
                        bias_arguments("column", epilogue.column_bias, sizes.n, sizes.batch, context),
                        bias_arguments("row", epilogue.row_bias, sizes.m, sizes.batch, context));
}

}  // namespace graft::gemm::opencl::detail
