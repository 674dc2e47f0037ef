#pragma once

// Packing serves both operands. A "line" is a row of A or a column of B, and a panel holds `Width` lines
// interleaved, so that a kernel reads it from front to back.

#include <algorithm>
#include <cstring>
#include <graft/gemm/matrix.hpp>

namespace graft::gemm::detail {

/// Lines to pack: the rows of `source`. For B, that is its transpose.
template <class T>
using Lines = Matrix<const Unaligned<T>>;

/// The part of one batch item that starts at (`line`, `step`).
template <class T>
Lines<T> part_of(const Lines<T>& all, Index item, Index line, Index lines, Index step, Index depth) {
  return {&all(line, step, item), lines, depth, all.row_stride, all.column_stride};
}

/// Copies four lines of four contiguous steps, turning them so that the lines are adjacent.
template <Index Width>
void turn_four_by_four(const Unaligned<float>* from, Index line_stride, float* to) {
  using Four [[gnu::vector_size(16)]] = float;
  const auto load = [&](Index line) {
    Four values;
    std::memcpy(&values, from + line * line_stride, sizeof values);
    return values;
  };
  const auto store = [&](Index step, Four values) { std::memcpy(to + step * Width, &values, sizeof values); };
  const Four a = load(0), b = load(1), c = load(2), d = load(3);
  const Four early_ab = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Four early_cd = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Four late_ab = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Four late_cd = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store(0, __builtin_shufflevector(early_ab, early_cd, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(early_ab, early_cd, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(late_ab, late_cd, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(late_ab, late_cd, 2, 3, 6, 7));
}

/// Packs one panel of at most `Width` lines with any strides. Missing lines are zero.
template <class T, Index Width>
void pack_panel(const Lines<T> source, T* panel) {
  if (source.rows < Width) std::fill_n(panel, Width * source.columns, T{});
  Index step = 0;
  if (source.row_stride == 1) {
    for (; step < source.columns; ++step)
      std::memcpy(panel + step * Width, &source(0, step), static_cast<std::size_t>(source.rows) * sizeof(T));
  } else if (Width >= 4 && source.rows >= 4 && source.column_stride == 1) {
    for (; step + 4 <= source.columns; step += 4) {
      for (Index group = 0; group < source.rows; group += 4) {
        const Index line = std::min(group, source.rows - 4);  // the last group may overlap the one before
        turn_four_by_four<Width>(&source(line, step), source.row_stride, panel + step * Width + line);
      }
    }
  }
  for (Index line = 0; line < source.rows; ++line) {
    for (Index rest = step; rest < source.columns; ++rest)
      std::memcpy(panel + rest * Width + line, &source(line, rest), sizeof(T));
  }
}

/// Packs whole panels whose lines are already adjacent. It reads a few steps at a time from end to end, which
/// the processor's prefetcher can follow.
template <class T, Index Width>
void copy_panels(const Lines<T> source, Index line_size, T* panels) {
  constexpr Index steps_at_once = 8;
  for (Index first = 0; first < source.columns; first += steps_at_once) {
    const Index end = std::min(first + steps_at_once, source.columns);
    for (Index line = 0; line < source.rows; line += Width) {
      for (Index step = first; step < end; ++step)
        std::memcpy(panels + line * line_size + step * Width, &source(line, step), Width * sizeof(T));
    }
  }
}

/// Packs all the lines. Each takes up `line_size` elements, which is at least their depth.
template <class T, Index Width>
void pack_panels(const Lines<T>& source, Index line_size, T* panels) {
  Index line = 0;
  if (source.row_stride == 1) {
    line = source.rows / Width * Width;
    copy_panels<T, Width>(part_of(source, 0, 0, line, 0, source.columns), line_size, panels);
  }
  for (; line < source.rows; line += Width) {
    const Index lines = std::min(Width, source.rows - line);
    pack_panel<T, Width>(part_of(source, 0, line, lines, 0, source.columns), panels + line * line_size);
  }
}

inline constexpr Index cache_line_bytes = 64;

/// The `line_size` for B. Panels are read and written side by side, so each vector's worth of lines takes up
/// an odd number of cache lines, which keeps them out of each other's cache sets.
template <class T>
constexpr Index padded_line_size(Index depth, Index lanes) {
  const Index steps_per_cache_line = std::max<Index>(1, cache_line_bytes / Index{sizeof(T)} / lanes);
  return (divide_up(depth, steps_per_cache_line) | 1) * steps_per_cache_line;
}

}  // namespace graft::gemm::detail
