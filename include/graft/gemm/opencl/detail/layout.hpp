#pragma once

// Where the blocks of an operand are. A and B follow one rule once B is transposed: a panel is `tile` rows,
// and a block is `depth` columns of a panel, stored as lines that run along one of those two axes.

#include <graft/gemm/opencl/choice.hpp>
#include <graft/gemm/opencl/detail/view.hpp>

namespace graft::gemm::opencl::detail {

/// The strides that take a kernel through an operand, packed or not. It is `Walk` in the kernels' source.
struct Walk {
  Index offset = 0;
  Index item_stride = 0;
  /// Between packed rows, or between the rows of an operand in place.
  Index row_stride = 0;
  /// How many panels share a packed row, and how far apart they start.
  Index group = 1;
  Index slot_stride = 0;
  Index block_stride = 0;
  Index line_stride = 0;
  Index lane_stride = 1;

  Indices<8> indices() const {
    return {offset, item_stride, row_stride, group, slot_stride, block_stride, line_stride, lane_stride};
  }
};

struct Blocking {
  Index tile = 1;
  Index depth = 1;
  bool lines_along_depth = false;
  Index group = 1;
  bool interleaved = false;

  Index line_width() const { return lines_along_depth ? depth : tile; }
  Index packed_rows(Index rows) const { return divide_up(divide_up(rows, tile), group); }
  Index packed_row_length(Index columns) const { return round_up(columns, depth) * tile * group; }
};

inline Blocking blocking_of_a(const Config& config) {
  return {config.m0, config.k0, config.transpose_rhs, config.v0, config.interleave_lhs};
}

inline Blocking blocking_of_b(const Config& config) {
  const bool interleaves = config.interleave_rhs || config.family == mlgo::Family::work_group;
  return {config.n0, config.k0, config.transpose_rhs, config.h0, interleaves};
}

/// An operand as the multiplying kernel reads it.
struct Input {
  /// A buffer, or an image.
  cl::Memory memory{};
  Blocking blocking{};
  Walk walk{};
  bool is_packed = false;
};

/// `row_pitch` is at least the length of a packed row.
inline Walk packed_walk(const Blocking& blocking, const View& source, Index row_pitch) {
  const Index block = blocking.tile * blocking.depth;
  return {.item_stride = source.batch == 1 ? 0 : blocking.packed_rows(source.rows) * row_pitch,
          .row_stride = row_pitch,
          .group = blocking.group,
          .slot_stride = blocking.interleaved ? blocking.line_width() : block,
          .block_stride = block * blocking.group,
          .line_stride = blocking.line_width() * (blocking.interleaved ? blocking.group : 1)};
}

inline Walk walk_in_place(const Blocking& blocking, const View& source) {
  // The stride of an axis with one element means nothing, and may be anything.
  const Index down = source.rows > 1 ? source.row_stride : 1;
  const Index along = source.columns > 1 ? source.column_stride : 1;
  return {.offset = source.offset,
          .item_stride = source.batch == 1 ? 0 : source.batch_stride,
          .row_stride = down,
          .block_stride = blocking.depth * along,
          .line_stride = blocking.lines_along_depth ? down : along,
          .lane_stride = blocking.lines_along_depth ? along : down};
}

/// Its lines run along whichever axis is contiguous.
inline Input input_in_place(const View& source, Index tile, Index depth) {
  const Blocking blocking{tile, depth, source.column_stride == 1 || source.row_stride != 1};
  return {source.buffer, blocking, walk_in_place(blocking, source)};
}

}  // namespace graft::gemm::opencl::detail
