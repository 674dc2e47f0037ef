#pragma once

// Node types that only move elements, of any whole number of bytes.

#include <cstring>
#include <graft/runtime/detail/forms/movement.hpp>

namespace graft::detail::fast {

/// For runs that are often too short to be worth a call.
[[gnu::always_inline]] inline void copy_run(std::byte* to, const std::byte* from, Index count) {
  if (count >= 8 && count < 16) {
    std::memcpy(to, from, 8);
    std::memcpy(to + count - 8, from + count - 8, 8);
    return;
  }
  if (count < 8 || count > 256) {
    std::memcpy(to, from, static_cast<std::size_t>(count));
    return;
  }
  for (Index at = 0; at < count - 16; at += 16) {
    std::memcpy(to + at, from + at, 16);
    asm("" : "+r"(at));  // or the loop is turned back into a call
  }
  std::memcpy(to + count - 16, from + count - 16, 16);
}

/// Calls `action.operator()<T>()` with a type of that many bytes, at any address.
template <class Action>
void with_width(Index width, const Action& action) {
  if (width == 1) return action.template operator()<gemm::Unaligned<std::uint8_t>>();
  if (width == 2) return action.template operator()<gemm::Unaligned<std::uint16_t>>();
  if (width == 4) return action.template operator()<gemm::Unaligned<float>>();
  action.template operator()<gemm::Unaligned<double>>();
}

/// Copies a box of elements from one layout to another.
class StridedCopy {
 public:
  StridedCopy(const Extents& sizes, const Layout& from, const Layout& to, Index width)
      : walk_(sizes, {from.strides, to.strides}), from_(from.offset), to_(to.offset), width_(width) {
    if (walk_.column_stride(0) != 1) walk_.bring_in_contiguous_axis(0);
  }

  /// Does one of `tasks` even shares.
  void run(const std::byte* from, std::byte* to, Index task = 0, Index tasks = 1) const {
    const Index all = walk_.all_rows();
    for_each_band({all * task / tasks, all * (task + 1) / tasks}, walk_.rows(), all,
                  [&](Index plane, Range rows) {
                    copy_plane(from + (from_ + walk_.offset(0, plane, rows.begin)) * width_,
                               to + (to_ + walk_.offset(1, plane, rows.begin)) * width_, rows.size());
                  });
  }

 private:
  void copy_plane(const std::byte* from, std::byte* to, Index rows) const {
    const Index columns = walk_.columns(), from_row = walk_.row_stride(0), to_row = walk_.row_stride(1);
    const Index from_column = walk_.column_stride(0), to_column = walk_.column_stride(1);
    if (from_column == 1 && to_column == 1 && columns * width_ == 2 * float_size) {  // complex numbers
      for (Index row = 0, width = width_; row < rows; ++row)
        std::memcpy(to + row * to_row * width, from + row * from_row * width, 2 * float_size);
    } else if (from_column == 1 && to_column == 1) {
      for (Index row = 0; row < rows; ++row)
        copy_run(to + row * to_row * width_, from + row * from_row * width_, columns * width_);
    } else if (width_ == float_size && from_row == 1 && to_column == 1) {
      turn({reinterpret_cast<const gemm::Unaligned<float>*>(from), rows, columns, 1, from_column},
           reinterpret_cast<gemm::Unaligned<float>*>(to), to_row);
    } else {
      // A few columns are too short a loop.
      if (columns <= 4 && rows > columns)
        return copy_elements(from, to, {columns, from_column, to_column}, {rows, from_row, to_row});
      copy_elements(from, to, {rows, from_row, to_row}, {columns, from_column, to_column});
    }
  }

  struct Loop {
    Index count, from_stride, to_stride;
  };

  void copy_elements(const std::byte* from, std::byte* to, Loop outer, Loop inner) const {
    with_width(width_, [=]<class T>() {
      const auto [count, from_stride, to_stride] = inner;
      for (Index line = 0; line < outer.count; ++line) {
        const T* source = reinterpret_cast<const T*>(from) + line * outer.from_stride;
        T* target = reinterpret_cast<T*>(to) + line * outer.to_stride;
        for (Index i = 0; i < count; ++i) target[i * to_stride] = source[i * from_stride];
      }
    });
  }

  /// In squares that stay in the cache.
  static void turn(const gemm::detail::Source<float>& from, gemm::Unaligned<float>* to, Index row_stride) {
    if (from.columns == 3 && row_stride == 3 && from.rows >= 4) return interleave_three(from, to);
    constexpr Index width = 32;
    const Index height = width * width / std::min(width, from.columns);
    for (Index row = 0; row < from.rows; row += height) {
      for (Index column = 0; column < from.columns; column += width) {
        const auto square = gemm::detail::part_of(from, 0, row, std::min(height, from.rows - row), column,
                                                  std::min(width, from.columns - column));
        gemm::detail::copy_to_rows(square, to + row * row_stride + column, row_stride);
      }
    }
  }

  /// Images come in three colours.
  static void interleave_three(const gemm::detail::Source<float> from, gemm::Unaligned<float>* to) {
    using Four = gemm::detail::Generic<float, 4>;
    for (Index next = 0; next < from.rows; next += 4) {
      const Index row = std::min(next, from.rows - 4);
      const auto load = [&](Index column) {
        return gemm::detail::load_unaligned<Four>(from.data + row + column * from.column_stride);
      };
      const Four a = load(0), b = load(1), c = load(2);
      const Four early = __builtin_shufflevector(a, b, 0, 4, 1, 5),
                 late = __builtin_shufflevector(a, b, 2, 6, 3, 7);
      const Four start = __builtin_shufflevector(early, c, 2, 3, 4, 5),
                 end = __builtin_shufflevector(late, c, 2, 3, 6, 7);
      gemm::detail::store_unaligned(to + 3 * row, __builtin_shufflevector(early, start, 0, 1, 6, 4));
      gemm::detail::store_unaligned(to + 3 * row + 4, __builtin_shufflevector(start, late, 1, 3, 4, 5));
      gemm::detail::store_unaligned(to + 3 * row + 8, __builtin_shufflevector(end, end, 2, 0, 1, 3));
    }
  }

  Walk walk_;
  Index from_, to_, width_;
};

inline MaybeRoutine copying(const MaybeMovement& movement, const Request& request) {
  if (!movement) return {};
  if (movement->empty()) return prepare_view();
  struct Copy {
    std::size_t operand, result;
    StridedCopy box;
  };
  std::vector<Copy> copies;
  for (const Piece& piece : *movement)
    copies.push_back(
        {piece.operand, piece.result, {piece.sizes, piece.from, piece.to, request.result().width()}});
  Index size = 0;
  for (const Value& result : request.results) size += result.size();
  const Index tasks = request.machine.tasks_for(static_cast<double>(size) / 3, size);
  return Routine{"copy", [copies = std::move(copies), tasks](const Frame& frame) {
                   frame.split(tasks, tasks, [&](Range, Index task) {
                     for (const Copy& copy : copies)
                       copy.box.run(frame.operand<std::byte>(copy.operand),
                                    frame.result<std::byte>(copy.result), task, tasks);
                   });
                 }};
}

inline MaybeRoutine prepare(const op::ConstantOfShape& op, const Request& request) {
  if (!has_usual_width(request.result()) || op.value.size() != 1) return {};
  const Index size = request.result().size(), tasks = request.tasks_for(times(size, 1) / 4, size);
  MaybeRoutine routine;
  with_width(request.result().width(), [&]<class T> {
    routine = {"copy",
               [=, element = gemm::detail::load_unaligned<T>(op.value.bytes().data())](const Frame& frame) {
                 frame.split(size, tasks, [&](Range share, Index) {
                   std::fill_n(frame.result<T>() + share.begin, share.size(), T(element));
                 });
               }};
  });
  return routine;
}

}  // namespace graft::detail::fast
