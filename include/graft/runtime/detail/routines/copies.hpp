#pragma once

// Node types that only move elements, of any whole number of bytes.

#include <cstring>
#include <graft/ops/generation.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/rearrangement.hpp>
#include <graft/ops/strided_slice.hpp>
#include <graft/ops/tflite.hpp>
#include <graft/runtime/detail/routines/walk.hpp>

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

inline bool has_usual_width(const Value& value) {
  return value.width() == 1 || value.width() == 2 || value.width() == 4 || value.width() == 8;
}

/// Copies a box of elements from one layout to another.
class StridedCopy {
 public:
  StridedCopy(const Extents& sizes, const Layout& from, const Layout& to, Index width)
      : walk_(sizes, {from.strides, to.strides}), from_(from.offset), to_(to.offset), width_(width) {
    if (walk_.column_stride(0) != 1) walk_.bring_in_contiguous_axis(0);
  }

  bool changes_nothing() const { return from_ == 0 && walk_.all_rows() == 1 && walk_.column_stride(0) == 1; }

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

inline Layout dense_layout(const Value& value, Index offset = 0) {
  return {offset, row_major_strides(value.extents)};
}

/// One copy from an operand to a result.
struct Piece {
  std::size_t operand, result;
  StridedCopy copy;
};

inline Routine copying(const Request& request, std::vector<Piece> pieces) {
  Index size = 0;
  for (const Value& result : request.results) size += result.size();
  const Index tasks = request.machine.tasks_for(static_cast<double>(size) / 3, size);
  return {"copy", [pieces = std::move(pieces), tasks](const Frame& frame) {
            frame.split(tasks, tasks, [&](Range, Index task) {
              for (const Piece& piece : pieces)
                piece.copy.run(frame.operand<std::byte>(piece.operand), frame.result<std::byte>(piece.result),
                               task, tasks);
            });
          }};
}

inline Routine prepare_view() { return {"view"}; }

/// `sizes` are the result's, with its axes cut up in any way.
inline MaybeRoutine prepare_rearranged(const Request& request, const Extents& sizes, const Layout& source) {
  const Value& result = request.result();
  if (!has_usual_width(result)) return {};
  const StridedCopy copy(sizes, source, {0, row_major_strides(sizes)}, result.width());
  if (copy.changes_nothing() && result.size() == request[0].size()) return prepare_view();
  return copying(request, {{0, 0, copy}});
}

/// Transposes the operand, seen as having `sizes`.
inline MaybeRoutine prepare_transposed(const Request& request, const Extents& sizes, const Extents& order) {
  Extents moved;
  for (const std::size_t axis : permutation(order, sizes.size())) moved.push_back(sizes[axis]);
  return prepare_rearranged(request, moved, transposed_layout(sizes, order));
}

inline MaybeRoutine prepare(const op::Transpose& op, const Request& request) {
  return prepare_transposed(request, request[0].extents, op.perm);
}

inline MaybeRoutine prepare(const op::DepthToSpace& op, const Request& request) {
  const Extents& x = request[0].extents;
  const Index block = op.blocksize, channels = request.result().extents[1];
  if (op.mode == op::DepthToSpaceMode::dcr)
    return prepare_transposed(request, {x[0], block, block, channels, x[2], x[3]}, {0, 3, 4, 1, 5, 2});
  return prepare_transposed(request, {x[0], channels, block, block, x[2], x[3]}, {0, 1, 4, 2, 5, 3});
}

inline MaybeRoutine prepare(const op::SpaceToDepth& op, const Request& request) {
  const Extents& x = request[0].extents;
  const Index block = op.blocksize;
  return prepare_transposed(
      request, {x[0], x[1], x[2] / block, block, x[3] / block, block},
      op.mode == op::DepthToSpaceMode::dcr ? Extents{0, 3, 5, 1, 2, 4} : Extents{0, 1, 3, 5, 2, 4});
}

/// An Expand along a new axis before each old one.
inline MaybeRoutine prepare(const op::Tile&, const Request& request) {
  const Extents& x = request[0].extents;
  Extents once, repeated;
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    once.insert(once.end(), {1, x[axis]});
    repeated.insert(repeated.end(), {request.result().extents[axis] / x[axis], x[axis]});
  }
  return prepare_rearranged(request, repeated, broadcast_layout(once, once.size()));
}

inline MaybeRoutine prepare(const op::StridedSlice& op, const Request& request) {
  const auto slice = resolve_strided_slice(op, ValuesAsOperands(request.operands).operands());
  const auto layout = slice ? slice->layout(request[0].extents) : std::nullopt;
  return layout ? prepare_rearranged(request, *slice->counts().extents(), *layout) : std::nullopt;
}

inline MaybeRoutine prepare(const op::Expand&, const Request& request) {
  const Extents& sizes = request.result().extents;
  return prepare_rearranged(request, sizes, broadcast_layout(request[0].extents, sizes.size()));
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

inline MaybeRoutine prepare(const op::ov::Broadcast& op, const Request& request) {
  const Extents& sizes = request.result().extents;
  const auto aligned =
      aligned_for_broadcast(ValuesAsOperands(request.operands).operands(), op.mode, op.axis, sizes.size());
  if (!aligned) return {};
  return prepare_rearranged(request, sizes, broadcast_layout(*Shape(*aligned).extents(), sizes.size()));
}

inline MaybeRoutine prepare(const op::Slice&, const Request& request) {
  const auto is_known = [](const Value& value) { return !value || value.constant; };
  if (!std::all_of(request.operands.begin() + 1, request.operands.end(), is_known)) return {};
  const auto bounds = known_slice_bounds(ValuesAsOperands(request.operands).operands());
  const auto is_fixed = [](const SliceBounds& one) {
    return one.start.is_constant() && one.end.is_constant();
  };
  if (!bounds || !std::all_of(bounds->begin(), bounds->end(), is_fixed)) return {};
  return prepare_rearranged(request, request.result().extents, slice_layout(request[0].extents, *bounds));
}

/// Concat if it `joins`, or else Split.
inline MaybeRoutine prepare_parts(const Request& request, std::int64_t signed_axis, bool joins) {
  const Value& whole = joins ? request.result() : request[0];
  const std::vector<Value>& parts = joins ? request.operands : request.results;
  if (!has_usual_width(whole)) return {};
  const std::size_t axis = normalize_axis(signed_axis, whole.extents.size());
  Layout place = dense_layout(whole);
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].size() == 0) continue;
    const Layout own = dense_layout(parts[i]);
    pieces.push_back({joins ? i : 0,
                      joins ? 0 : i,
                      {parts[i].extents, joins ? own : place, joins ? place : own, whole.width()}});
    place.offset += parts[i].extents.at(axis) * place.strides[axis];
  }
  return copying(request, std::move(pieces));
}

inline MaybeRoutine prepare(const op::Concat& op, const Request& request) {
  return prepare_parts(request, op.axis, true);
}
inline MaybeRoutine prepare(const op::Split& op, const Request& request) {
  return prepare_parts(request, op.axis, false);
}

/// The same for parts that lack the axis.
inline MaybeRoutine prepare_slices(Request request, std::int64_t axis, bool joins) {
  for (Value& part : joins ? request.operands : request.results)
    part.extents.insert(
        part.extents.begin() + static_cast<Index>(normalize_axis(axis, part.extents.size() + 1)), 1);
  return prepare_parts(request, axis, joins);
}

inline MaybeRoutine prepare(const op::tflite::Pack& op, const Request& request) {
  return prepare_slices(request, op.axis, true);
}
inline MaybeRoutine prepare(const op::tflite::Unpack& op, const Request& request) {
  return prepare_slices(request, op.axis, false);
}

}  // namespace graft::detail::fast
