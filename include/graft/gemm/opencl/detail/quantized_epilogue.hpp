#pragma once

// The end of a qasymm8 product: its OpenCL C, and the arguments that go with it.

#include <algorithm>
#include <array>
#include <bit>
#include <graft/gemm/opencl/detail/multiply_source.hpp>
#include <graft/gemm/opencl/detail/view.hpp>
#include <graft/gemm/opencl/epilogue.hpp>
#include <limits>
#include <tuple>

namespace graft::gemm::opencl::detail {

static_assert(std::bit_cast<std::array<std::int32_t, 2>>(Multiplier()) ==
                  std::array{Multiplier().mantissa(), Multiplier().shift()},
              "the kernels read a Multiplier as two integers");

/// Defines REQUANTIZE, which makes levels of `values`, a vector of that many ints. It rounds twice: first
/// with ties upwards, then with ties away from zero. Oclgrind miscomputes built-ins that mix vectors with
/// scalars, and comparisons that are used as numbers.
inline constexpr const char* requantizing_source = R"cl(
#define REQUANTIZE(width, values, mantissa, shift, zero_point, minimum, maximum) { \
    typedef WIDE(int, width) Signed; \
    typedef WIDE(uint, width) Unsigned; \
    const Signed zero = 0, left = max(-(shift), zero), right = max(shift, zero); \
    const Signed raised = AS(int, width, AS(uint, width, values) << AS(uint, width, left)); \
    values = raised >> left == values ? raised : values >> 31 ^ INT_MAX; \
    const Unsigned bits = AS(uint, width, values), factor = AS(uint, width, mantissa); \
    const Unsigned high = mul_hi(bits, factor) - (bits >> 31) * factor, low = bits * factor; \
    values = AS(int, width, high * 2 + (((low >> 30) + 1) >> 1)); \
    const Unsigned mask = AS(uint, width, (Signed)(INT_MAX) >> (31 - right)), last = AS(uint, width, values); \
    const Unsigned lift = mask - (mask >> 1) - (last >> 31 & mask); \
    values = (values >> right) + AS(int, width, ((last & mask) + lift) >> AS(uint, width, right)); \
    values = min(max(values, (Signed)((minimum) - (zero_point))), (Signed)((maximum) - (zero_point))) + (zero_point); \
  }
)cl";

/// Zero points are subtracted as bytes are read. Sums are unsigned, so that overflow is defined and wraps.
inline std::string quantized_source() {
  return requantizing_source + multiply_source(R"cl(
typedef struct { int mantissa, shift; } Multiplier;

typedef struct {
  short a_zero, b_zero, c_zero;
  int minimum, maximum, mantissa, shift;
  global const Multiplier *column_multipliers, *row_multipliers;
  global const uint *column_bias, *row_bias;
} Epilogue;

#define EPILOGUE_PARAMETERS                                                                     \
  short a_zero, short b_zero, short c_zero, int minimum, int maximum, int mantissa, int shift,  \
      ARRAY(Multiplier, column_multipliers), ARRAY(Multiplier, row_multipliers),                \
      ARRAY(uint, column_bias), ARRAY(uint, row_bias)
#define EPILOGUE(item)                                                                          \
  {a_zero, b_zero, c_zero, minimum, maximum, mantissa, shift, VALUES_OF(column_multipliers, item), \
   VALUES_OF(row_multipliers, item), VALUES_OF(column_bias, item), VALUES_OF(row_bias, item)}
#define PRODUCT(a, b, row, epilogue) AS(uint, LANES, ((a) - epilogue->a_zero) * ((b) - epilogue->b_zero))
)cl",
                                               R"cl(
INLINE void FINISH(WIDE(uint, WIDTH) sums, global C_TYPE* to, int row, int column, const Epilogue* epilogue) {
  if (epilogue->column_bias) sums += LOAD(WIDTH, epilogue->column_bias + column);
  if (epilogue->row_bias) sums += epilogue->row_bias[row];
#if STORES_BYTES
  LANES_OF(int, WIDTH) mantissa, shift;
  mantissa.whole = epilogue->row_multipliers ? epilogue->row_multipliers[row].mantissa : epilogue->mantissa;
  shift.whole = epilogue->row_multipliers ? epilogue->row_multipliers[row].shift : epilogue->shift;
  if (epilogue->column_multipliers) {
    UNROLL for (int lane = 0; lane < WIDTH; ++lane) {
      mantissa.lanes[lane] = epilogue->column_multipliers[column + lane].mantissa;
      shift.lanes[lane] = epilogue->column_multipliers[column + lane].shift;
    }
  }
  WIDE(int, WIDTH) values = AS(int, WIDTH, sums);
  REQUANTIZE(WIDTH, values, mantissa.whole, shift.whole, epilogue->c_zero, epilogue->minimum, epilogue->maximum)
  STORE(WIDTH, CONVERT(C_TYPE, WIDTH, values), to);
#else
  STORE(WIDTH, AS(int, WIDTH, sums), to);
#endif
}
)cl");
}

template <class A, class B, class C>
auto quantized_arguments(const Requantization& epilogue, const Sizes& sizes, const cl::Context& context) {
  gemm::detail::check_zero_point("A", epilogue.a_zero_point, std::is_signed_v<A>);
  gemm::detail::check_zero_point("B", epilogue.b_zero_point, std::is_signed_v<B>);
  if constexpr (Quantized<C>) gemm::detail::check_zero_point("C", epilogue.c_zero_point, std::is_signed_v<C>);
  if (epilogue.column_multipliers.size != 0 && epilogue.row_multipliers.size != 0)
    fail("there are multipliers for both columns and rows");

  const auto within_c = [](cl_int bound) {
    return std::clamp<cl_int>(bound, std::numeric_limits<C>::min(), std::numeric_limits<C>::max());
  };
  return std::tuple_cat(
      std::tuple<cl_short, cl_short, cl_short>(epilogue.a_zero_point, epilogue.b_zero_point,
                                               epilogue.c_zero_point),
      std::tuple(within_c(epilogue.minimum), within_c(epilogue.maximum), epilogue.multiplier.mantissa(),
                 epilogue.multiplier.shift()),
      array_arguments("column", "multiplier array", epilogue.column_multipliers, sizes.n, sizes.batch,
                      context),
      array_arguments("row", "multiplier array", epilogue.row_multipliers, sizes.m, sizes.batch, context),
      array_arguments("column", "bias", epilogue.column_bias, sizes.n, sizes.batch, context),
      array_arguments("row", "bias", epilogue.row_bias, sizes.m, sizes.batch, context));
}

}  // namespace graft::gemm::opencl::detail
