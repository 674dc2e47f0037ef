#pragma once

#include <graft/gemm/matrix.hpp>
#include <graft/gemm/opencl/detail/bindings.hpp>

namespace graft::gemm::opencl {

/// A `gemm::Matrix` in an OpenCL buffer. `Matrix<float>{buffer, rows, columns}` is dense and row-major.
template <class T>
struct Matrix {
  cl::Buffer buffer{};
  Index rows = 0;
  Index columns = 0;
  Index row_stride = columns;
  Index column_stride = 1;
  /// An input with a batch of 1 is shared by all the products.
  Index batch = 1;
  Index batch_stride = 0;
  /// Where in the buffer the first element is. Like the strides, it counts elements.
  Index offset = 0;

  /// The same memory with rows and columns swapped.
  Matrix transposed() const {
    return {buffer, columns, rows, column_stride, row_stride, batch, batch_stride, offset};
  }

  /// `count` such matrices, `stride` elements apart.
  Matrix batched(Index count, Index stride) const {
    return {buffer, rows, columns, row_stride, column_stride, count, stride, offset};
  }

  /// `count` dense matrices, one after another.
  Matrix batched(Index count) const { return batched(count, rows * columns); }
};

/// `size` adjacent elements of an OpenCL buffer, from element `offset` on.
template <class T>
struct Span {
  cl::Buffer buffer{};
  Index size = 0;
  Index offset = 0;
};

}  // namespace graft::gemm::opencl
