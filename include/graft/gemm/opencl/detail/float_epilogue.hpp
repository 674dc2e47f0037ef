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

#define EPILOGUE_PARAMETERS \
  float alpha, float beta, float minimum, float maximum, ARRAY(C_TYPE, column_bias), ARRAY(C_TYPE, row_bias)
#define EPILOGUE(item) {alpha, beta, minimum, maximum, VALUES_OF(column_bias, item), VALUES_OF(row_bias, item)}
#define PRODUCT(a, b, row, epilogue) (a) * (b)
)cl",
                         R"cl(
INLINE void FINISH(WIDE(SUM, WIDTH) sums, global C_TYPE* to, int row, int column, const Epilogue* epilogue) {
  WIDE(float, WIDTH) values = epilogue->alpha * sums;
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

template <class T>
auto float_arguments(const Epilogue<T>& epilogue, const Sizes& sizes, const cl::Context& context) {
  return std::tuple_cat(
      std::tuple(epilogue.alpha, epilogue.beta, epilogue.minimum, epilogue.maximum),
      array_arguments("column", "bias", epilogue.column_bias, sizes.n, sizes.batch, context),
      array_arguments("row", "bias", epilogue.row_bias, sizes.m, sizes.batch, context));
}

}  // namespace graft::gemm::opencl::detail
