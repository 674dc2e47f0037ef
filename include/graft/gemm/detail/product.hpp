#pragma once

// One call's work, as the driver sees it.

#include <algorithm>
#include <graft/gemm/detail/kernel.hpp>
#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/matrix.hpp>
#include <span>

namespace graft::gemm::detail {

struct WeightRoutines;

/// How weights that are smaller than f32 are stored.
struct WeightCoding {
  /// Null for any other operand.
  const WeightRoutines* routines = nullptr;
  /// The steps that share a scale.
  Index block = 0;
  bool has_zero_points = false;
};

/// An operand that is packed ahead.
struct Panels {
  Bytes data = nullptr;
  /// The bytes that each line takes up, and each item of the batch.
  Index line_size = 0;
  Index item_size = 0;
  /// For bytes, each item has the sums of its lines, this far in.
  Index sums_offset = 0;
  WeightCoding coding{};
};

/// An operand. A shared one has a batch stride, or an item size, of zero.
template <class T>
struct Input {
  Source<T> matrix{};
  Panels panels{};
  /// For bytes.
  Recoding recoding{};
  bool is_signed = false;

  bool is_matrix() const { return panels.data == nullptr; }
  const WeightRoutines* small_weights() const {
    return std::is_same_v<T, float> ? panels.coding.routines : nullptr;
  }
  /// Into what the tiles read.
  bool is_packed() const { return !is_matrix() && small_weights() == nullptr; }
  Bytes packed_item(Index item) const { return panels.data + item * panels.item_size; }
};

/// C and how to make it.
template <class T>
struct Result {
  Matrix<T> c;
  const Epilogue<T>& epilogue;
};

template <ShortFloat T>
struct Result<T> {
  /// One of these has data.
  Destination<T> narrow;
  Destination<float> wide;
};

template <>
struct Result<Byte> {
  /// One of these has data.
  Matrix<Byte> c;
  Matrix<std::uint32_t> wide_c;
  const Requantization& epilogue;
  bool is_signed = false;
};

template <class T>
struct Product {
  Sizes sizes;
  Input<T> a;
  Input<T> b;
  Result<T> result;
  Family family;
  const Kernel<T>& kernel;

  const Routines<T>& routines() const { return *kernel.routines; }
  const Format& format() const { return b.is_packed() ? routines().ahead_format : routines().format; }
};

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  /// At most `length` of this range, from `start` on.
  Range piece(Index start, Index length) const { return {start, std::min(start + length, end)}; }
};

/// The part of C that one task computes. It starts on a tile's corner.
struct Part {
  Range items;
  Range rows;
  Range columns;
};

/// One item's values, from a span that is empty, or shared by the batch, or has a set for each item.
template <class V>
std::span<const V> values_of_item(std::span<const V> values, Index lines, Index item) {
  return std::ssize(values) <= lines ? values : values.subspan(item * lines, lines);
}

/// One item's bias from `first` on, if there is any.
template <class V>
std::span<const V> bias_from(std::span<const V> bias, Index lines, Index item, Index first) {
  return bias.empty() ? bias : values_of_item(bias, lines, item).subspan(static_cast<std::size_t>(first));
}

/// Those rows and columns of an item, with their biases.
template <class U>
Destination<U> part_of(const Matrix<U>& c, Epilogue<U> epilogue, Index item, Range rows, Range columns) {
  if (c.data == nullptr) return {};
  epilogue.column_bias = bias_from(epilogue.column_bias, c.columns, item, columns.begin);
  epilogue.row_bias = bias_from(epilogue.row_bias, c.rows, item, rows.begin);
  return {{&c(rows.begin, columns.begin, item), rows.size(), columns.size(), c.row_stride, c.column_stride},
          epilogue};
}

/// Some columns as whole tiles, and the vectors that cover the rest.
struct Widths {
  Index tiles = 0;
  Index vectors = 0;

  template <class T>
  Widths(Index columns, const Kernel<T>& kernel)
      : tiles(columns / kernel.tile.columns),
        vectors(units_in(columns - tiles * kernel.tile.columns, kernel.routines->format.lanes)) {}
};

/// A few rows of A against a block of B: what the driver hands to an output.
struct Strip {
  Range rows;
  Range columns;
  /// The micro-kernels of this height, by vectors.
  TileFunctions functions = nullptr;
  /// Where B's first column is.
  Bytes b = nullptr;
  Widths widths;
};

}  // namespace graft::gemm::detail
