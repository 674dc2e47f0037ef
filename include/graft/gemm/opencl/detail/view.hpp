#pragma once

// Device matrices without their element type, and the checks on them.

#include <algorithm>
#include <array>
#include <cstdint>
#include <graft/core/detail/checked.hpp>
#include <graft/gemm/detail/checks.hpp>
#include <graft/gemm/opencl/matrix.hpp>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

namespace graft::gemm::opencl::detail {

using gemm::detail::divide_up;
using gemm::detail::round_up;

/// Its strides and offset still count elements.
using View = Matrix<void>;

/// Kernels count rows, columns and depth in 32 bits, with room to round up.
inline constexpr Index largest_size = Index{1} << 30;

template <class T>
View view_of(const Matrix<T>& matrix) {
  return {matrix.buffer,        matrix.rows,  matrix.columns,      matrix.row_stride,
          matrix.column_stride, matrix.batch, matrix.batch_stride, matrix.offset};
}

template <class T>
View view_of(const Span<T>& span) {
  return {.buffer = span.buffer, .rows = 1, .columns = span.size, .offset = span.offset};
}

/// For the checks that host matrices get. They only compare `data` with null, so the handle stands in.
inline gemm::Matrix<const char> shape_of(const View& view) {
  return {reinterpret_cast<const char*>(view.buffer()),
          view.rows,
          view.columns,
          view.row_stride,
          view.column_stride,
          view.batch,
          view.batch_stride};
}

inline bool is_empty(const View& view) { return gemm::detail::is_empty(shape_of(view)); }

/// The lowest and the highest element of a matrix that has some.
struct Extent {
  Index lowest = 0;
  Index highest = 0;
};

inline Extent extent_of(const char* name, const View& view) {
  Extent extent{view.offset, view.offset};
  for (const auto& [count, stride] : {std::pair{view.rows, view.row_stride},
                                      {view.columns, view.column_stride},
                                      {view.batch, view.batch_stride}}) {
    Index& end = stride < 0 ? extent.lowest : extent.highest;
    const auto reach = graft::detail::checked_multiply(count - 1, stride);
    const auto moved = reach ? graft::detail::checked_add(end, *reach) : std::nullopt;
    if (!moved) fail(name, " has a stride of ", stride, ", which no memory can hold");
    end = *moved;
  }
  return extent;
}

inline void check_context(const char* name, const cl::Memory& memory, const cl::Context& context) {
  if (info<cl::Context>(memory, CL_MEM_CONTEXT)() != context())
    fail(name, " is in another OpenCL context than the queue");
}

/// A kernel cannot check its addresses, and a device may not either.
inline void check_fits(const char* name, const View& view, Index element_size, const cl::Context& context) {
  gemm::detail::check_sizes(name, shape_of(view));
  if (std::max({view.rows, view.columns, view.batch}) > largest_size)
    fail(name, " has a size above ", largest_size, ", which is the most that the OpenCL kernels take");
  if (is_empty(view)) return;
  if (!view.buffer()) fail(name, " has elements but its buffer is null");
  check_context(name, view.buffer, context);
  const Index capacity = static_cast<Index>(info<std::size_t>(view.buffer, CL_MEM_SIZE)) / element_size;
  const auto [lowest, highest] = extent_of(name, view);
  if (lowest < 0 || highest >= capacity)
    fail(name, " spans elements ", lowest, " to ", highest, " of a buffer that holds ", capacity);
}

/// A kernel's argument of so many INDEX, which is `int` unless a buffer is too large for that.
template <std::size_t Count>
using Indices = std::array<Index, Count>;

/// An optional array as a kernel takes it: a buffer, which is null if there is none, and a place in it.
using ArrayArguments = std::tuple<cl::Buffer, Indices<2>>;

/// For an array of `what` with a value for each `line` of C, of which there are `lines`.
template <class T>
ArrayArguments array_arguments(const char* line, const char* what, const Span<T>& values, Index lines,
                               Index batch, const cl::Context& context) {
  if (values.size == 0) return {};
  const std::string name = cat("the ", line, " ", what);
  if (values.size != lines && values.size != lines * batch)
    fail(name, " has ", values.size, " values but C has ", lines, " ", line, "s");
  check_fits(name.c_str(), view_of(values), sizeof(T), context);
  return {values.buffer, {values.offset, values.size == lines ? 0 : lines}};
}

inline Index size_in_bytes(std::initializer_list<Index> factors) {
  std::optional<std::int64_t> bytes = 1;
  for (const Index factor : factors) bytes = bytes ? graft::detail::checked_multiply(*bytes, factor) : bytes;
  if (!bytes) fail("cannot allocate a buffer: its size overflows");
  return *bytes;
}

}  // namespace graft::gemm::opencl::detail
