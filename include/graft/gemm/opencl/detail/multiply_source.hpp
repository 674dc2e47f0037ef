#pragma once

// The OpenCL C of the multiplying kernel. One source serves every family and element type.

#include <graft/gemm/opencl/detail/pack_source.hpp>
#include <graft/gemm/opencl/detail/tile_source.hpp>
#include <graft/gemm/opencl/detail/vector_source.hpp>
#include <string>

namespace graft::gemm::opencl::detail {

/// A work-item makes one tile of C.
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

#ifdef V0
__attribute__((reqd_work_group_size(V0 * H0, 1, 1)))
#endif
kernel void multiply(int gathers, int m, int n, int k, int band, int parts, global SUM* partials,
                     global const A_TYPE* a, Walk a_walk, B_MEMORY b, Walk b_walk, global C_TYPE* c, Walk c_walk,
                     EPILOGUE_PARAMETERS) {
  FIND_TILE;

  // Over an operand in place, a ragged tile moves back to end where that does. It stores only its own part.
  const int top = A_PACKED ? first_row : min(first_row, m - M0);
  const int left = B_PACKED ? first_column : min(first_column, n - N0);
  a += a_walk.offset + item * a_walk.item_stride +
       (A_PACKED ? packed_panel_start(a_walk, a_panel) : top * a_walk.row_stride);
  INDEX b_at = b_walk.offset + item * b_walk.item_stride +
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
  JOIN_PARTS;
  store_tile(sums, (int2)(top, left), (int2)(first_row, first_column), (int2)(m, n),
             c + c_walk.offset + item * c_walk.item_stride, c_walk, &epilogue);
}
)cl";

/// `epilogue` defines Epilogue, EPILOGUE_PARAMETERS, EPILOGUE and PRODUCT. `finish` defines a function that
/// stores WIDTH sums, and is used twice: for whole vectors, and for ragged or strided rows.
inline std::string multiply_source(const char* epilogue, const char* finish) {
  return std::string(vector_source) + walk_source + epilogue +
         "#define FINISH finish_vector\n#define WIDTH LANES\n" + finish +
         "#undef FINISH\n#undef WIDTH\n#define FINISH finish_one\n#define WIDTH 1\n" + finish +
         tiles_source() + kernel_source;
}

}  // namespace graft::gemm::opencl::detail
