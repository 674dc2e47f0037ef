#pragma once

// The OpenCL C that sums tiles, for the GEMM and for a Session's layers. `recipe.hpp` says which definitions
// specialise it.

#include <string>

namespace graft::gemm::opencl::detail {

/// What each way to sum a tile needs. A block is read in chunks: vectors that divide its lines, or single
/// lanes where those are not adjacent. Once the loops are unrolled, every array is registers.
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

#ifndef LOAD_OF_B  // a layer may keep its weights smaller
#define LOAD_OF_B LOAD_VALUES
#endif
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
#define LOAD_CHUNK_OF_B(at) LOAD_OF_B(B_CHUNK, b + (at))
#define LOAD_ONE_OF_B(at) LOAD_OF_B(1, b + (at))
#endif

#ifndef A_MEMORY  // a convolution brings an address for each row
#define A_MEMORY global const A_TYPE*
#define A_ROW(i) a
#endif

INLINE void add_outer_product(Run sums[M0][PARTS], const VALUE column[M0], const Values row[PARTS],
                              const Epilogue* epilogue) {
  EACH_PART sums[i][part].whole += PRODUCT(column[i], row[part].whole, i, epilogue);
}
)cl";

/// A work-item on its own. `band` tiles that share their columns come before the next columns.
inline constexpr const char* lone_tile_source = R"cl(
#define FIND_TILE \
  const int a_panel = get_global_id(1) * band + get_global_id(0) % band, b_panel = get_global_id(0) / band; \
  const int first_row = a_panel * M0, first_column = b_panel * N0, item = get_global_id(2); \
  if (first_row >= m || first_column >= n) return
#define JOIN_PARTS

INLINE void add_run(Run sums[M0][PARTS], int k, A_MEMORY a, Walk a_walk, B_MEMORY b, INDEX b_at, int b_row,
                    Walk b_walk, const Epilogue* epilogue) {
  VALUE column[M0];
  Values row[PARTS];
  INDEX a_at = 0;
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
#if !B_ALONG_K && B_CHUNK == LANES  // an image's three channels are all such steps
    UNROLL for (int part = 0; part < PARTS; ++part) row[part].whole = LOAD_CHUNK_OF_B(b_at + OFFSET(B, part * LANES, p));
#else
    UNROLL for (int j = 0; j < N0; ++j) {
      row[j / LANES].lanes[j % LANES] = LOAD_ONE_OF_B(b_at + OFFSET(B, j, p));
    }
#endif
    add_outer_product(sums, column, row, epilogue);
  }
}

#if SUMS_IN_HALF
// A long sum in f16 stalls, so short runs are added up in f32.
INLINE void add_tile(Sums sums[M0][PARTS], int k, global const A_TYPE* a, Walk a_walk, B_MEMORY b, INDEX b_at,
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

/// A work-group makes V0 by H0 tiles. The work-items that share rows take turns to fetch their steps into
/// local memory, and so do those that share columns. Those beyond C's edge fetch too, and store nothing.
///
/// With k in several `parts`, the kernel runs twice: first to store each part's sums, and then with `gathers`
/// to add those up in a fixed order.
inline constexpr const char* shared_tile_source = R"cl(
#define A_STEPS ((K0 + H0 - 1) / H0)
#define B_STEPS ((K0 + V0 - 1) / V0)
#define EACH_STEP(count, first, stride) \
  UNROLL for (int s = 0, p = first; s < count; ++s, p += stride) if (p < K0)
#define EACH_OF(i, count) UNROLL for (int i = 0; i < count; ++i)

// Neighbours read neighbouring vectors of B, and the padding spreads A's steps over the banks.
typedef struct {
  WIDE(VALUE, LANES) b[K0][PARTS][H0];
  VALUE a[K0][V0 * M0 + 4] __attribute__((aligned(16)));
} Slabs;

#define FIND_TILE \
  local Slabs slabs; \
  const int a_panel = get_group_id(1) * V0 + get_local_id(0) / H0; \
  const int b_panel = get_group_id(0) * H0 + get_local_id(0) % H0; \
  const int first_row = a_panel * M0, first_column = b_panel * N0; \
  const int item = get_global_id(2) / (gathers ? 1 : parts); \
  const int blocks_of_part = ((k + K0 - 1) / K0 + parts - 1) / parts; \
  const int first_block = get_global_id(2) % parts * blocks_of_part; \
  const int steps = gathers ? 0 : min(k - first_block * K0, blocks_of_part * K0)
#define add_tile(sums, k, a, a_walk, b, b_at, b_row, b_walk, epilogue) \
  add_slabs(sums, steps, first_block, &slabs, a, a_walk, b, b_at, b_row, b_walk, epilogue)
#define JOIN_PARTS if (parts > 1 && !join_parts(sums, partials, parts, gathers)) return

INLINE void add_slabs(Sums sums[M0][PARTS], int k, int first_block, local Slabs* slabs, A_MEMORY a, Walk a_walk,
                      B_MEMORY b, INDEX b_at, int b_row, Walk b_walk, const Epilogue* epilogue) {
  const int x = get_local_id(0) % H0, y = get_local_id(0) / H0;
  INDEX a_at = first_block * a_walk.block_stride;
  b_at += first_block * b_walk.block_stride;
  VALUE next_a[A_STEPS][M0], column[M0];
  Values next_b[B_STEPS][PARTS], row[PARTS];
#if !B_ALONG_K && B_CHUNK == LANES
#define FETCH_OF_B next_b[s][part].whole = LOAD_CHUNK_OF_B(b_at + OFFSET(B, part * LANES, p))
#else
#define FETCH_OF_B EACH_OF(j, LANES) next_b[s][part].lanes[j] = LOAD_ONE_OF_B(b_at + OFFSET(B, part * LANES + j, p))
#endif
#define FETCH(left) \
  EACH_STEP(A_STEPS, x, H0) if (p < left) EACH_OF(i, M0) \
    next_a[s][i] = LOAD_VALUES(1, A_ROW(i) + a_at + OFFSET(A, i, p)); \
  EACH_STEP(B_STEPS, y, V0) if (p < left) EACH_OF(part, PARTS) FETCH_OF_B
#define ADD_STEP { \
    EACH_OF(i, M0) column[i] = slabs->a[p][y * M0 + i]; \
    EACH_OF(part, PARTS) row[part].whole = slabs->b[p][part][x]; \
    add_outer_product(sums, column, row, epilogue); \
  }
  FETCH(k);
  for (int left = k; left > 0; left -= K0) {
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_STEP(A_STEPS, x, H0) if (p < left) EACH_OF(i, M0) slabs->a[p][y * M0 + i] = next_a[s][i];
    EACH_STEP(B_STEPS, y, V0) if (p < left) EACH_OF(part, PARTS) slabs->b[p][part][x] = next_b[s][part].whole;
    barrier(CLK_LOCAL_MEM_FENCE);
    // The next slab is on its way while this one is summed.
    a_at += a_walk.block_stride;
    b_at += b_walk.block_stride;
    FETCH(left - K0);
    if (left >= K0) {
      EACH_OF(p, K0) ADD_STEP
    } else {
      for (int p = 0; p < left; ++p) ADD_STEP
    }
  }
}

// Whether the sums are now whole.
INLINE bool join_parts(Sums sums[M0][PARTS], global SUM* partials, int parts, int gathers) {
  const int count = get_global_size(0) * get_global_size(1), z = get_global_id(2);
  partials += (get_global_id(1) * get_global_size(0) + get_global_id(0)) * LANES;
#define PARTIAL(which) (partials + (((which) * M0 + i) * PARTS + part) * count * LANES)
  if (!gathers) {
    EACH_PART STORE(LANES, sums[i][part].whole, PARTIAL(z));
    return false;
  }
  for (int which = z * parts; which < (z + 1) * parts; ++which)
    EACH_PART sums[i][part].whole += LOAD(LANES, PARTIAL(which));
  return true;
}
)cl";

/// Defines FIND_TILE, which starts a kernel, `add_tile`, and JOIN_PARTS, which follows the last `add_tile`.
inline std::string tiles_source() {
  return std::string(tile_source) + "#ifdef V0" + shared_tile_source + "#else" + lone_tile_source +
         "#endif\n";
}

}  // namespace graft::gemm::opencl::detail
