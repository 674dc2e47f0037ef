#pragma once

// The OpenCL C of the multiplying kernel. One source serves every family and element type; `recipe.hpp` says
// which definitions specialise it.

#include <graft/gemm/opencl/detail/pack_source.hpp>
#include <string>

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
#define LANES_OF(type, width) union { WIDE(type, width) whole; type lanes[width]; }

#define vload1(offset, from) (from)[offset]
#define vstore1(value, offset, to) (to)[offset] = (value)
#define LOAD(width, from) JOIN(v, load, width)(0, from)
#define STORE(width, value, to) JOIN(v, store, width)(value, 0, to)
#define LOAD_HALF(width, from) JOIN(v, load_half, SUFFIX(width))(0, from)
#define STORE_HALF(width, value, to) JOIN(v, store_half, SUFFIX(width))(value, 0, to)

// An optional array comes with its place: an offset, and a stride for each product of the batch.
#define ARRAY(type, array) global const type* array, long2 array##_place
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

/// Sums one tile. A block is read in chunks: vectors that divide its lines, or single lanes where those are
/// not adjacent. Once the loops are unrolled, every array is registers.
inline constexpr const char* tile_source = R"cl(
#define PARTS (N0 / LANES)
#define EACH_PART UNROLL for (int i = 0; i < M0; ++i) UNROLL for (int part = 0; part < PARTS; ++part)
typedef LANES_OF(VALUE, LANES) Values;
typedef LANES_OF(SUM, LANES) Sums;
#if SUMS_IN_HALF
typedef Values Run;
#else
typedef Sums Run;
#endif
typedef LANES_OF(VALUE, A_CHUNK) ChunkOfA;
typedef LANES_OF(VALUE, B_CHUNK) ChunkOfB;

// Where step p of row x of A, or of column x of B, is in its block.
#define LINE(side, x, p) (side##_ALONG_K ? (x) : (p))
#define LANE(side, x, p) (side##_ALONG_K ? (p) : (x))
#define OFFSET(side, x, p) (LINE(side, x, p) * side##_LINE_STRIDE + LANE(side, x, p) * side##_LANE_STRIDE)
#define CHUNK_INDEX(side, x) (side##_ALONG_K ? (x) : (x) / side##_CHUNK)

#if B_IN_IMAGE
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
#define B_MEMORY read_only image2d_t
#define LOAD_CHUNK_OF_B(at) READ_PIXEL(b, exact, (int2)((int)(at) / 4, b_row))
#define LOAD_ONE_OF_B(at) lane_of(LOAD_CHUNK_OF_B(at), (int)(at) % 4)
INLINE VALUE lane_of(WIDE(VALUE, 4) pixel, int lane) {
  return lane == 0 ? pixel.s0 : lane == 1 ? pixel.s1 : lane == 2 ? pixel.s2 : pixel.s3;
}
#else
#define B_MEMORY global const B_TYPE*
#define LOAD_CHUNK_OF_B(at) LOAD_VALUES(B_CHUNK, b + (at))
#define LOAD_ONE_OF_B(at) LOAD_VALUES(1, b + (at))
#endif

#ifndef A_MEMORY  // a convolution brings an address for each row
#define A_MEMORY global const A_TYPE*
#define A_ROW(i) a
#endif

INLINE void add_outer_product(Run sums[M0][PARTS], const VALUE column[M0], const Values row[PARTS],
                              const Epilogue* epilogue) {
  EACH_PART sums[i][part].whole += PRODUCT(column[i], row[part].whole, epilogue);
}

INLINE void add_run(Run sums[M0][PARTS], int k, A_MEMORY a, Walk a_walk, B_MEMORY b, long b_at, int b_row,
                    Walk b_walk, const Epilogue* epilogue) {
  VALUE column[M0];
  Values row[PARTS];
  long a_at = 0;
  for (int blocks = k / K0; blocks > 0; --blocks, a_at += a_walk.block_stride, b_at += b_walk.block_stride) {
    ChunkOfA a_chunks[M0];
    ChunkOfB b_chunks[N0];
    UNROLL for (int p = 0; p < K0; ++p) {
      UNROLL for (int j = 0; j < N0; ++j) {
        const int chunk = CHUNK_INDEX(B, j), lane = LANE(B, j, p) % B_CHUNK;
        if (lane == 0) b_chunks[chunk].whole = LOAD_CHUNK_OF_B(b_at + OFFSET(B, j, p));
        row[j / LANES].lanes[j % LANES] = b_chunks[chunk].lanes[lane];
      }
      UNROLL for (int i = 0; i < M0; ++i) {
        const int chunk = CHUNK_INDEX(A, i), lane = LANE(A, i, p) % A_CHUNK;
        if (lane == 0) a_chunks[chunk].whole = LOAD_VALUES(A_CHUNK, A_ROW(i) + a_at + OFFSET(A, i, p));
        column[i] = a_chunks[chunk].lanes[lane];
      }
      add_outer_product(sums, column, row, epilogue);
    }
  }
  // The last steps go one by one, so padding is never summed and nothing is read beyond an operand in place.
  for (int p = 0; p < k % K0; ++p) {
    UNROLL for (int i = 0; i < M0; ++i) column[i] = LOAD_VALUES(1, A_ROW(i) + a_at + OFFSET(A, i, p));
    UNROLL for (int j = 0; j < N0; ++j) {
      row[j / LANES].lanes[j % LANES] = LOAD_ONE_OF_B(b_at + OFFSET(B, j, p));
    }
    add_outer_product(sums, column, row, epilogue);
  }
}

#if SUMS_IN_HALF
// A long sum in f16 stalls, so short runs are added up in f32.
INLINE void add_tile(Sums sums[M0][PARTS], int k, global const A_TYPE* a, Walk a_walk, B_MEMORY b, long b_at,
                     int b_row, Walk b_walk, const Epilogue* epilogue) {
  for (int block = 0; block * K0 < k; block += 32 / K0) {
    Run run[M0][PARTS];
    EACH_PART run[i][part].whole = 0;
    add_run(run, min(32 / K0 * K0, k - block * K0), a + block * a_walk.block_stride, a_walk, b,
            b_at + block * b_walk.block_stride, b_row, b_walk, epilogue);
    EACH_PART sums[i][part].whole += CONVERT(float, LANES, run[i][part].whole);
  }
}
#else
#define add_tile add_run
#endif
)cl";

/// A work-item makes one tile of C. `band` tiles that share their columns come before the next columns.
inline constexpr const char* kernel_source = R"cl(
// The tile starts at `corner`, a row and a column. Only what lies from `first` up to `end` is stored.
INLINE void store_tile(Sums sums[M0][PARTS], int2 corner, int2 first, int2 end, global C_TYPE* c, Walk walk,
                       const Epilogue* epilogue) {
  // The loops index a copy, so that the sums themselves can stay in registers.
  Sums tile[M0][PARTS];
  EACH_PART tile[i][part].whole = sums[i][part].whole;
  for (int row = first.s0; row < min(corner.s0 + M0, end.s0); ++row) {
    global C_TYPE* line = c + row * walk.line_stride;
    for (int part = 0; part < PARTS; ++part) {
      const Sums* from = &tile[row - corner.s0][part];
      const int start = corner.s1 + part * LANES;
      if (walk.lane_stride == 1 && start >= first.s1 && start + LANES <= end.s1) {
        finish_vector(from->whole, line + start, row, start, epilogue);
        continue;
      }
      for (int column = max(start, first.s1); column < min(start + LANES, end.s1); ++column) {
        finish_one(from->lanes[column - start], line + column * walk.lane_stride, row, column, epilogue);
      }
    }
  }
}

kernel void multiply(int m, int n, int k, int band, global const A_TYPE* a, Walk a_walk, B_MEMORY b,
                     Walk b_walk, global C_TYPE* c, Walk c_walk, EPILOGUE_PARAMETERS) {
  const int a_panel = get_global_id(1) * band + get_global_id(0) % band;
  const int b_panel = get_global_id(0) / band;
  const long item = get_global_id(2);
  const int first_row = a_panel * M0, first_column = b_panel * N0;
  if (first_row >= m || first_column >= n) return;

  // Over an operand in place, a ragged tile moves back to end where that does. It stores only its own part.
  const int top = A_PACKED ? first_row : min(first_row, m - M0);
  const int left = B_PACKED ? first_column : min(first_column, n - N0);
  a += a_walk.offset + item * a_walk.item_stride +
       (A_PACKED ? packed_panel_start(a_walk, a_panel) : top * a_walk.row_stride);
  long b_at = b_walk.offset + item * b_walk.item_stride +
              (B_PACKED ? packed_panel_start(b_walk, b_panel) : left * b_walk.row_stride);
  int b_row = 0;
#if B_IN_IMAGE
  b_row = b_at / b_walk.row_stride;
  b_at %= b_walk.row_stride;
#endif

  const Epilogue epilogue = EPILOGUE(item);
  Sums sums[M0][PARTS];
  EACH_PART sums[i][part].whole = 0;
  add_tile(sums, k, a, a_walk, b, b_at, b_row, b_walk, &epilogue);
  store_tile(sums, (int2)(top, left), (int2)(first_row, first_column), (int2)(m, n),
             c + c_walk.offset + item * c_walk.item_stride, c_walk, &epilogue);
}
)cl";

/// `epilogue` defines Epilogue, EPILOGUE_PARAMETERS, EPILOGUE and PRODUCT. `finish` defines a function that
/// stores WIDTH sums, and is used twice: for whole vectors, and for ragged or strided rows.
inline std::string multiply_source(const char* epilogue, const char* finish) {
  return std::string(vector_source) + walk_source + epilogue +
         "#define FINISH finish_vector\n#define WIDTH LANES\n" + finish +
         "#undef FINISH\n#undef WIDTH\n#define FINISH finish_one\n#define WIDTH 1\n" + finish + tile_source +
         kernel_source;
}

}  // namespace graft::gemm::opencl::detail
