#pragma once

// The OpenCL C that each of a Session's kernels starts with.

#include <graft/gemm/opencl/detail/vector_source.hpp>
#include <string>

namespace graft::detail::fast::on_opencl {

/// W is the lanes of a work-item, and TEAM the work-items that share a row.
inline std::string common_source() {
  return std::string(gemm::opencl::detail::vector_source) + R"cl(
typedef WIDE(float, W) Floats;
typedef WIDE(int, W) Ints;
typedef LANES_OF(float, W) FloatLanes;
typedef LANES_OF(int, W) IntLanes;

// A share is the rows, the columns, and how many of each a work-item takes.
#define EACH_ROW \
  for (int row = get_global_id(1) * share.s2, end_row = min(row + share.s2, share.s0); row < end_row; ++row)
#define EACH_COLUMN \
  for (int column = get_global_id(0) * share.s3, end = min(column + share.s3, share.s1); column < end; column += W)
#define EACH_COLUMN_OF_TEAM for (int column = get_local_id(0) * W, end = share.s1; column < end; column += TEAM * W)
#define EACH_LANE for (int lane = 0; lane < W; ++lane)

INLINE Floats load_or(global const float* from, int count, float rest) {
#if READS_PAST_END
  IntLanes which;
  UNROLL EACH_LANE which.lanes[lane] = lane;
  return which.whole < count ? LOAD(W, from) : (Floats)rest;
#else
  if (count >= W) return LOAD(W, from);
  FloatLanes x;
  x.whole = rest;
  for (int lane = 0; lane < count; ++lane) x.lanes[lane] = from[lane];
  return x.whole;
#endif
}
INLINE Floats load_some(global const float* from, int count) { return load_or(from, count, 0); }

INLINE void store_some(Floats values, global float* to, int count) {
  if (count >= W) {
    STORE(W, values, to);
    return;
  }
  FloatLanes x;
  x.whole = values;
  int lane = 0;
  for (; W > 4 && lane + 4 <= count; lane += 4) vstore4(vload4(0, x.lanes + lane), 0, to + lane);
  for (; lane < count; ++lane) to[lane] = x.lanes[lane];
}

// The same for integers, which are ints once they are loaded. Storing keeps their low bits.
#define DEFINE_ACCESS(type) \
  INLINE Ints load_##type(global const type* from, int count) { \
    if (READS_PAST_END || count >= W) return CONVERT(int, W, LOAD(W, from)); \
    IntLanes x; \
    x.whole = 0; \
    for (int lane = 0; lane < count; ++lane) x.lanes[lane] = from[lane]; \
    return x.whole; \
  } \
  INLINE void store_##type(Ints values, global type* to, int count) { \
    IntLanes x; \
    x.whole = values; \
    if (count >= W) STORE(W, CONVERT(type, W, values), to); \
    for (int lane = 0; count < W && lane < count; ++lane) to[lane] = x.lanes[lane]; \
  }
DEFINE_ACCESS(char)
DEFINE_ACCESS(uchar)
DEFINE_ACCESS(int)

#define real(number) ((Floats)(number))

// In PoCL's vector forms of these, one large lane spoils the others.
#define DEFINE_PERIODIC(name, function) \
  INLINE Floats name(Floats x) { \
    FloatLanes each; \
    each.whole = x; \
    int are_small = 1; \
    UNROLL EACH_LANE are_small &= fabs(each.lanes[lane]) < 0x1p22f; \
    if (are_small) return function(x); \
    EACH_LANE each.lanes[lane] = function(each.lanes[lane]); \
    return each.whole; \
  }
DEFINE_PERIODIC(sine_of, sin)
DEFINE_PERIODIC(cosine_of, cos)
DEFINE_PERIODIC(tangent_of, tan)
#undef sin
#undef cos
#undef tan
#define sin sine_of
#define cos cosine_of
#define tan tangent_of

// Unlike fmax and fmin, these keep a NaN: the first two that of x alone.
INLINE Floats at_least(Floats x, Floats low) { return x < low ? low : x; }
INLINE Floats at_most(Floats x, Floats high) { return x > high ? high : x; }
INLINE Floats larger(Floats x, Floats y) { return y != y ? y : at_least(x, y); }
INLINE Floats smaller(Floats x, Floats y) { return y != y ? y : at_most(x, y); }

// `sizes` has a count, and from s2 on that many outer axes, the innermost first.
INLINE int8 coordinates_of(int row, int8 sizes) {
  LANES_OF(int, 8) at, size;
  at.whole = 0;
  size.whole = sizes;
  UNROLL for (int axis = 0; axis < 6; ++axis) {
    if (axis + 1 < sizes.s0) {
      at.lanes[2 + axis] = row % size.lanes[2 + axis];
      row /= size.lanes[2 + axis];
    } else if (axis < sizes.s0) {
      at.lanes[2 + axis] = row;
    }
  }
  return at.whole;
}

// `strides` has an offset, the columns' stride, and those of the outer axes.
INLINE int place_of(int8 at, int8 strides) {
  const int8 terms = at * strides;
  return strides.s0 + terms.s2 + terms.s3 + terms.s4 + terms.s5 + terms.s6 + terms.s7;
}

// An i64 is read as an int2, since a device need not have 64-bit integers.
INLINE int2 widened(int x) { return (int2)(x, x >> 31); }
INLINE int saturated(int2 x) { return x.s1 == x.s0 >> 31 ? x.s0 : x.s1 < 0 ? INT_MIN : INT_MAX; }

#define REPORT(culprit) \
  if (atomic_cmpxchg((volatile global int*)fault, 0, fault_mark) == 0) vstore2(culprit, 1, fault)
)cl";
}

}  // namespace graft::detail::fast::on_opencl
