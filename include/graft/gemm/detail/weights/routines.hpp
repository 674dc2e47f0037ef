#pragma once

// The code for one format of small weights, with its instruction set erased.

#include <graft/gemm/detail/weights/layout.hpp>

namespace graft::gemm::detail {

/// Writes some of the weights as f32 panels, each as wide as a tile.
struct ExpandJob {
  Bytes weights;
  const Panels& panels;
  Range steps;
  Range columns;
  std::byte* to;
  Index line_size;
  Index tile_columns;
};

struct WeightRoutines {
  mlgo::DataType data_type;
  InstructionSet instruction_set;
  Tile tile;
  /// Beyond this many rows, expanding the weights once is faster than unpacking them for each tile.
  Index most_rows_by_default;
  void (*multiply_part)(const Product<float>&, const Part&);
  /// Null if A is quantised.
  Routine<ExpandJob> expand;
};

}  // namespace graft::gemm::detail
