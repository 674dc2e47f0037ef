#pragma once

#include <string>

namespace graft::gemm::opencl::detail {

/// What both programs start with. The members of a Walk are those of its namesake on the host.
inline constexpr const char* walk_source = R"cl(
typedef struct {
  INDEX offset, item_stride, row_stride, group, slot_stride, block_stride, line_stride, lane_stride;
} Walk;

INDEX packed_panel_start(Walk walk, int panel) {
  return panel / (int)walk.group * walk.row_stride + panel % (int)walk.group * walk.slot_stride;
}
)cl";

/// Packs A, or a transposed B. It moves bits, so it depends only on an element's size and a line's WIDTH.
inline std::string pack_source() {
  return std::string(walk_source) + R"cl(
typedef struct { BITS lanes[WIDTH]; } Line;

void pack_line(global const BITS* source, INDEX at, INDEX lane_stride, int lanes, global BITS* line) {
  if (lanes >= WIDTH && lane_stride == 1) {
    *(global Line*)line = *(global const Line*)(source + at);
  } else {
    for (int lane = 0; lane < WIDTH; ++lane) line[lane] = lane < lanes ? source[at + lane * lane_stride] : 0;
  }
}

// A work-item packs a run of blocks of one panel. What lies beyond the source becomes zero.
kernel void pack(global const BITS* source, Walk from, global BITS* packed, Walk to, int rows, int columns,
                 int tile, int depth, int lines_along_depth, int panels, int run) {
  const int panel = get_global_id(0);
  const INDEX item = get_global_id(2);
  if (panel >= panels) return;
  const int row = panel * tile;
  const INDEX source_start = from.offset + item * from.item_stride + row * from.row_stride;
  packed += item * to.item_stride + packed_panel_start(to, panel);

  const int first = get_global_id(1) * run;
  for (int block = first; block < first + run && block * depth < columns; ++block) {
    const int rows_left = rows - row, columns_left = columns - block * depth;
    const int lines_left = lines_along_depth ? rows_left : columns_left;
    const int lanes_left = lines_along_depth ? columns_left : rows_left;
    for (int line = 0; line < (lines_along_depth ? tile : depth); ++line) {
      pack_line(source, source_start + block * from.block_stride + line * from.line_stride, from.lane_stride,
                line < lines_left ? lanes_left : 0, packed + block * to.block_stride + line * to.line_stride);
    }
  }
}
)cl";
}

}  // namespace graft::gemm::opencl::detail
