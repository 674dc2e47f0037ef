#pragma once

// What all generated OpenCL C but the packing starts with.

namespace graft::gemm::opencl::detail {

/// Vectors of any width, one included, and how each stored type is read and written.
inline constexpr const char* vector_source = R"cl(
// Drivers rename built-ins with macros, so no part of a name that is pasted may itself be a built-in's name.
#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define UNROLL _Pragma("unroll")
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // the largest blocks are not unrolled, which is only slower
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#endif

#define SUFFIX_1
#define SUFFIX_2 2
#define SUFFIX_3 3
#define SUFFIX_4 4
#define SUFFIX_8 8
#define SUFFIX_16 16
#define SUFFIX(width) JOIN(SUFFIX_, width, )
#define WIDE(type, width) JOIN(type, SUFFIX(width), )
#define CONVERT(type, width, value) JOIN(convert_, type, SUFFIX(width))(value)
#define AS(type, width, value) JOIN(as_, type, SUFFIX(width))(value)
#define LANES_OF(type, width) union { WIDE(type, width) whole; type lanes[width]; }

#define vload1(offset, from) (from)[offset]
#define vstore1(value, offset, to) (to)[offset] = (value)
#define LOAD(width, from) JOIN(v, load, width)(0, from)
#define STORE(width, value, to) JOIN(v, store, width)(value, 0, to)
#define LOAD_HALF(width, from) JOIN(v, load_half, SUFFIX(width))(0, from)
#define STORE_HALF(width, value, to) JOIN(v, store_half, SUFFIX(width))(value, 0, to)

// An optional array comes with its place: an offset, and a stride for each product of the batch.
#define ARRAY(type, array) global const type* array, WIDE(INDEX, 2) array##_place
#define VALUES_OF(array, item) (array ? array + array##_place.s0 + (item) * array##_place.s1 : array)

#if STORES_HALF && !SUMS_IN_HALF
#define LOAD_VALUES LOAD_HALF
#elif QUANTIZED
#define LOAD_VALUES(width, from) CONVERT(int, width, LOAD(width, from))
#else
#define LOAD_VALUES LOAD
#endif

#if SUMS_IN_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define READ_PIXEL read_imageh
#else
#define READ_PIXEL read_imagef
#endif
)cl";

}  // namespace graft::gemm::opencl::detail
