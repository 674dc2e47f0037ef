#pragma once

// A "line" is a row of A or a column of B. A packed A keeps each row in one piece. A packed B is panels of
// adjacent columns, which a kernel reads from front to back. Both are padded with zeros.

#include <algorithm>
#include <cstring>
#include <graft/gemm/detail/traits.hpp>

namespace graft::gemm::detail {

template <class T>
using Source = Matrix<const Unaligned<T>>;

/// Part of one batch item.
template <class T>
Source<T> part_of(const Source<T>& all, Index item, Index row, Index rows, Index column, Index columns) {
  return {&all(row, column, item), rows, columns, all.row_stride, all.column_stride};
}

template <class T>
bool has_contiguous_rows(const Matrix<T>& matrix) {
  return matrix.column_stride == 1 || matrix.columns <= 1;
}

template <class T>
struct PackJob {
  Source<T> source;
  std::byte* to = nullptr;
  /// The bytes that each line takes up.
  Index line_size = 0;
  /// The vectors in a panel of B.
  Index vectors = 1;
  Recoding recoding;
};

/// Copies four columns of four contiguous elements, as four rows.
template <class T>
void turn_four_by_four(const Unaligned<T>* from, Index column_stride, Unaligned<T>* to, Index row_stride) {
  using Four = Generic<std::conditional_t<sizeof(T) == sizeof(Half), std::uint16_t, T>, 4>;
  const auto load = [&](Index column) { return load_unaligned<Four>(from + column * column_stride); };
  const Four a = load(0), b = load(1), c = load(2), d = load(3);
  const Four early_ab = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Four early_cd = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Four late_ab = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Four late_cd = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store_unaligned(to, __builtin_shufflevector(early_ab, early_cd, 0, 1, 4, 5));
  store_unaligned(to + row_stride, __builtin_shufflevector(early_ab, early_cd, 2, 3, 6, 7));
  store_unaligned(to + 2 * row_stride, __builtin_shufflevector(late_ab, late_cd, 0, 1, 4, 5));
  store_unaligned(to + 3 * row_stride, __builtin_shufflevector(late_ab, late_cd, 2, 3, 6, 7));
}

/// Copies a matrix of any strides to contiguous rows.
template <class T>
[[gnu::noinline]] void copy_to_rows(const Source<T> from, void* destination, Index row_stride) {
  auto* to = static_cast<Unaligned<T>*>(destination);
  if (from.column_stride == 1 && from.columns > 4) {
    for (Index row = 0; row < from.rows; ++row)
      std::memcpy(to + row * row_stride, &from(row, 0), static_cast<std::size_t>(from.columns) * sizeof(T));
  } else if (from.row_stride == 1 && from.rows >= 4 && from.columns >= 4) {
    for (Index next_row = 0; next_row < from.rows; next_row += 4) {
      const Index row = std::min(next_row, from.rows - 4);  // the last four may overlap those before
      for (Index next_column = 0; next_column < from.columns; next_column += 4) {
        const Index column = std::min(next_column, from.columns - 4);
        turn_four_by_four(&from(row, column), from.column_stride, to + row * row_stride + column, row_stride);
      }
    }
  } else {
    for (Index column = 0; column < from.columns; ++column) {
      for (Index row = 0; row < from.rows; ++row) to[row * row_stride + column] = from(row, column);
    }
  }
}

/// A small piece of an operand in contiguous rows, padded with what becomes zero once it is flipped.
template <class T, Index Rows, Index Columns>
class Patch {
 public:
  Patch(const Source<T>& source, Index row, Index column, Byte flip) {
    const Index rows = std::min(Rows, source.rows - row),
                columns = std::min(Columns, source.columns - column);
    if (rows < Rows || columns < Columns) std::memset(bytes_, flip, sizeof bytes_);
    if (rows > 0) copy_to_rows(part_of(source, 0, row, rows, column, columns), bytes_, Columns);
  }

  static constexpr Index row_stride = Columns * sizeof(T);
  Bytes at(Index row, Index column) const { return bytes_ + row * row_stride + column * Index{sizeof(T)}; }

 private:
  std::byte bytes_[Rows * row_stride];
};

template <class Isa, class T>
class PackA {
 public:
  [[gnu::always_inline]] static void compute(const PackJob<T>& job) {
    if constexpr (format.converted_a_size == 0) {
      copy_to_rows(job.source, job.to, job.line_size / Index{sizeof(T)});
    } else {
      for (Index row = 0; row < round_up(job.source.rows, format.stack); ++row) convert_row(job, row);
    }
    if constexpr (format.group > 1 && format.stack == 1) pad_rows(job);
  }

 private:
  static constexpr Format format = Isa::format;
  static constexpr Index chunk = format.stack > 1 ? format.group : a_chunk;

  /// What lay there might be a NaN, which B's zeros would not cancel.
  static void pad_rows(const PackJob<T>& job) {
    constexpr Index size = format.converted_a_size != 0 ? format.converted_a_size : Index{sizeof(T)};
    for (Index step = job.source.columns; !is_multiple(step, format.group); ++step) {
      for (Index row = 0; row < job.source.rows; ++row)
        std::memset(job.to + row * job.line_size + step * size, 0, size);
    }
  }

  [[gnu::always_inline]] static void convert_row(const PackJob<T> job, Index row) {
    constexpr Index chunk_size = chunk * format.converted_a_size;
    const Source<T>& a = job.source;
    const Index place_in_stack = row % format.stack;
    std::byte* to = job.to + (row - place_in_stack) * job.line_size + place_in_stack * chunk_size;
    const Index direct = a.column_stride == 1 && row < a.rows ? a.columns / chunk * chunk : 0;
    Index step = 0;
    for (; step < direct; step += chunk, to += format.stack * chunk_size)
      Isa::pack_a(to, (&a(row, 0))[step].bytes, job.recoding);
    if (format.stack == 1 && step > 0 && step < a.columns) {
      // The last chunk may overlap the one before.
      return Isa::pack_a(to - (step + chunk - a.columns) * format.converted_a_size,
                         (&a(row, 0))[a.columns - chunk].bytes, job.recoding);
    }
    for (; step < a.columns; step += chunk, to += format.stack * chunk_size)
      Isa::pack_a(to, Patch<T, 1, chunk>(a, row, step, job.recoding.flip).at(0, 0), job.recoding);
  }
};

template <class Isa, class T>
class PackB {
 public:
  [[gnu::always_inline]] static void compute(const PackJob<T>& job) {
    const Source<T>& b = job.source;
    const Index direct_rows = b.column_stride == 1 ? b.rows / format.group * format.group : 0;
    const Index direct_columns = b.columns / lanes * lanes;
    // A few rows at a time from end to end, which the processor's prefetcher can follow.
    for (Index row = 0; row < direct_rows; row += rows_at_once)
      pack_rows(job, row, std::min(rows_at_once, direct_rows - row), direct_columns);
    for (Index column = direct_rows == b.rows ? direct_columns : 0; column < b.columns; column += lanes)
      pack_through_patches(job, column < direct_columns ? direct_rows : 0, column);
  }

 private:
  static constexpr Format format = Isa::format;
  static constexpr Index lanes = format.lanes;
  static constexpr bool converts = format.converted_b_size != 0;
  static constexpr Index vector_size =
      lanes * format.group * (converts ? format.converted_b_size : Index{sizeof(T)});
  static constexpr Index rows_at_once = 8;

  [[gnu::always_inline]] static void pack_vector(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    if constexpr (converts) {
      Isa::pack_b(to, from, row_stride, flip);
    } else {
      std::memcpy(to, from, vector_size);
    }
  }

  [[gnu::always_inline]] static void pack_rows(const PackJob<T> job, Index row, Index rows, Index columns) {
    const Index row_stride = job.source.row_stride * Index{sizeof(T)};
    const Index group_size = job.vectors * vector_size;
    std::byte* panel = job.to + row / format.group * group_size;
    for (Index column = 0, vector = 0; column < columns; column += lanes) {
      const Bytes from = job.source(row, column).bytes;
      GRAFT_UNROLLED for (Index i = 0; i < rows_at_once; i += format.group) {
        if (i < rows)
          pack_vector(panel + vector * vector_size + i / format.group * group_size, from + i * row_stride,
                      row_stride, job.recoding.flip);
      }
      if (++vector < job.vectors) continue;
      vector = 0;
      panel += job.vectors * lanes * job.line_size;
    }
  }

  /// One vector's columns, from `first_row` down.
  [[gnu::always_inline]] static void pack_through_patches(const PackJob<T> job, Index first_row,
                                                          Index column) {
    constexpr Index height = 64;
    const Index vector = column / lanes % job.vectors;
    const Index group_size = job.vectors * vector_size;
    std::byte* to = job.to + (column - vector * lanes) * job.line_size + vector * vector_size +
                    first_row / format.group * group_size;
    for (Index row = first_row; row < job.source.rows; row += height) {
      const Patch<T, height, lanes> patch(job.source, row, column, job.recoding.flip);
      for (Index i = 0; i < std::min(height, job.source.rows - row); i += format.group, to += group_size)
        pack_vector(to, patch.at(i, 0), patch.row_stride, job.recoding.flip);
    }
  }
};

/// The bytes in a packed element of A, and of B.
template <class T>
constexpr Index packed_a_size(const Format& format) {
  return format.converted_a_size != 0 ? format.converted_a_size : Index{sizeof(T)};
}
template <class T>
constexpr Index packed_b_size(const Format& format) {
  return format.converted_b_size != 0 ? format.converted_b_size : Index{sizeof(T)};
}

// Rows of A, and vectors of B, are read side by side. Each takes up an odd number of cache lines, or of the
// fewest that divide evenly, which keeps them out of each other's cache sets.

template <class T>
constexpr Index a_line_size(const Format& format, Index depth) {
  return (divide_up(round_up(depth, a_chunk) * packed_a_size<T>(format), cache_line_bytes) | 1) *
         cache_line_bytes;
}

template <class T>
constexpr Index b_line_size(const Format& format, Index depth) {
  const Index unit = std::max(cache_line_bytes / format.lanes, format.group * packed_b_size<T>(format));
  return (divide_up(depth * packed_b_size<T>(format), unit) | 1) * unit;
}

}  // namespace graft::gemm::detail
