#pragma once

// Copies between the host and a device, for callers who have no buffers of their own. Each waits for its
// copy.

#include <graft/gemm/epilogue.hpp>
#include <graft/gemm/opencl/detail/view.hpp>
#include <graft/gemm/opencl/device.hpp>
#include <graft/gemm/opencl/epilogue.hpp>
#include <graft/gemm/opencl/matrix.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace graft::gemm::opencl {
namespace detail {

inline cl::Buffer upload_bytes(const Device& device, const void* data, Index bytes) {
  if (bytes == 0) return {};
  return create<cl::Buffer>("copy to a new buffer", device.context(),
                            cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR},
                            static_cast<std::size_t>(bytes), const_cast<void*>(data));
}

template <class T>
bool is_dense(const gemm::Matrix<T>& matrix) {
  return (matrix.columns == 1 || matrix.column_stride == 1) &&
         (matrix.rows == 1 || matrix.row_stride == matrix.columns) &&
         (matrix.batch == 1 || matrix.batch_stride == matrix.rows * matrix.columns);
}

template <class From, class To>
void copy_elements(const gemm::Matrix<From>& from, const gemm::Matrix<To>& to) {
  for (Index item = 0; item < to.batch; ++item) {
    for (Index row = 0; row < to.rows; ++row) {
      for (Index column = 0; column < to.columns; ++column) to(row, column, item) = from(row, column, item);
    }
  }
}

}  // namespace detail

/// A dense row-major matrix whose values are unset.
template <class T>
Matrix<T> allocate(const Device& device, Index rows, Index columns, Index batch = 1) {
  gemm::detail::check_sizes("the matrix", gemm::Matrix<T>{.rows = rows, .columns = columns, .batch = batch});
  const Index bytes = detail::size_in_bytes({rows, columns, batch, sizeof(T)});
  return Matrix<T>{detail::queue_of(device).allocate(bytes), rows, columns}.batched(batch);
}

/// A dense row-major copy.
template <class T>
Matrix<std::remove_const_t<T>> upload(const Device& device, const gemm::Matrix<T>& matrix) {
  using Value = std::remove_const_t<T>;
  gemm::detail::check_sizes("the matrix", matrix);
  gemm::detail::check_data("the matrix", matrix);
  const Index bytes = detail::size_in_bytes({matrix.rows, matrix.columns, matrix.batch, sizeof(T)});
  std::vector<Value> dense(detail::is_dense(matrix) ? 0 : bytes / sizeof(T));
  if (!dense.empty())
    detail::copy_elements(matrix,
                          gemm::Matrix{dense.data(), matrix.rows, matrix.columns}.batched(matrix.batch));
  const cl::Buffer buffer = detail::upload_bytes(device, dense.empty() ? matrix.data : dense.data(), bytes);
  return Matrix<Value>{buffer, matrix.rows, matrix.columns}.batched(matrix.batch);
}

/// A copy of an array.
template <class T>
Span<T> upload(const Device& device, std::span<const T> values) {
  return {detail::upload_bytes(device, values.data(), static_cast<Index>(values.size_bytes())),
          std::ssize(values)};
}

/// The same epilogue, with copies of its arrays.
template <class T>
Epilogue<T> upload(const Device& device, const gemm::Epilogue<T>& epilogue) {
  return {epilogue.alpha,
          epilogue.beta,
          upload(device, epilogue.column_bias),
          upload(device, epilogue.row_bias),
          epilogue.minimum,
          epilogue.maximum};
}

/// The same for an 8-bit product.
inline Requantization upload(const Device& device, const gemm::Requantization& epilogue) {
  return {epilogue.a_zero_point,
          epilogue.b_zero_point,
          epilogue.c_zero_point,
          epilogue.multiplier,
          upload(device, epilogue.column_multipliers),
          upload(device, epilogue.row_multipliers),
          upload(device, epilogue.column_bias),
          upload(device, epilogue.row_bias),
          epilogue.minimum,
          epilogue.maximum};
}

/// Copies the elements of `from` into a host matrix of the same sizes, once earlier commands have run.
template <class T>
void download(const Device& device, const Matrix<T>& from, const gemm::Matrix<T>& to) {
  const detail::View view = detail::view_of(from);
  detail::check_fits("the device's matrix", view, sizeof(T), device.context());
  if (from.rows != to.rows || from.columns != to.columns || from.batch != to.batch)
    detail::fail("cannot download ", from.batch, " of ", from.rows, "x", from.columns, " into ", to.batch,
                 " of ", to.rows, "x", to.columns);
  gemm::detail::check_data("the host's matrix", to);
  if (detail::is_empty(view)) return;

  const detail::Extent extent = detail::extent_of("the device's matrix", view);
  const Index count = extent.highest - extent.lowest + 1;
  const bool is_direct = detail::is_dense(detail::shape_of(view)) && detail::is_dense(to);
  std::vector<T> staged(is_direct ? 0 : count);
  detail::queue_of(device).in_order("read a buffer", [&] {
    return device.queue().enqueueReadBuffer(from.buffer, CL_TRUE, extent.lowest * sizeof(T),
                                            count * sizeof(T), is_direct ? to.data : staged.data());
  });
  if (is_direct) return;
  detail::copy_elements(gemm::Matrix{staged.data() + (from.offset - extent.lowest), from.rows, from.columns,
                                     from.row_stride, from.column_stride, from.batch, from.batch_stride},
                        to);
}

}  // namespace graft::gemm::opencl
