#pragma once

#include <graft/gemm/matrix.hpp>

namespace graft::gemm::detail {

/// One tile's work. The strides describe packed and unpacked operands alike, so all three families share
/// their micro-kernels. A kernel touches whole vectors of B, C and the column bias; the caller sees to edges.
template <class T>
struct TileJob {
  Index depth = 0;
  const T* a = nullptr;
  Index a_row_stride = 0;
  Index a_depth_stride = 0;
  const T* b = nullptr;
  Index b_vector_stride = 0;
  Index b_depth_stride = 0;
  T* c = nullptr;
  Index c_row_stride = 0;
  T alpha = 1;
  T beta = 0;
  const T* column_bias = nullptr;
  const T* row_bias = nullptr;
  bool clamps = false;
  T minimum = 0;
  T maximum = 0;
};

// The sums stay in registers only if every loop over them is unrolled whole.
#define GRAFT_UNROLLED _Pragma("GCC unroll 32")

/// Computes `Rows` rows by `Vectors` vectors of C as a sum of outer products.
template <class Isa, class T, int Rows, int Vectors>
class MicroKernel {
 public:
  [[gnu::always_inline]] static void compute(const TileJob<T>& job) {
    Sums sums;
    start(sums, job);
    accumulate(sums, job);
    if (job.alpha != 1) scale(sums, job.alpha);
    if (job.beta != 0) add_old_c(sums, job);
    if (job.column_bias) add_column_bias(sums, job.column_bias);
    if (job.row_bias) add_row_bias(sums, job.row_bias);
    if (job.clamps) clamp(sums, job);
    store(sums, job.c, job.c_row_stride);
  }

 private:
  using Vector = typename Isa::Vector;
  static constexpr int count = Rows * Vectors;
  using Sums = Vector[count];

  [[gnu::always_inline]] static Index offset_in_c(int sum, Index row_stride) {
    return sum / Vectors * row_stride + sum % Vectors * Isa::lanes;
  }

  [[gnu::always_inline]] static void start(Sums& sums, const TileJob<T>& job) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) Isa::fill(sums[i], 0);
    GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
      __builtin_prefetch(job.c + row * job.c_row_stride + Vectors * Isa::lanes - 1);
    }
  }

  [[gnu::always_inline]] static void accumulate(Sums& sums, const TileJob<T>& job) {
    const T* a = job.a;
    const T* b = job.b;
    for (Index left = job.depth; left > 0; --left, a += job.a_depth_stride, b += job.b_depth_stride) {
      Vector b_row[Vectors];
      GRAFT_UNROLLED for (int v = 0; v < Vectors; ++v) Isa::load(b_row[v], b + v * job.b_vector_stride);
      GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
        Isa::multiply_add(sums[i], b_row[i % Vectors], a[i / Vectors * job.a_row_stride]);
      }
    }
  }

  [[gnu::always_inline]] static void scale(Sums& sums, T alpha) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) Isa::scale(sums[i], alpha);
  }

  [[gnu::always_inline]] static void add_old_c(Sums& sums, const TileJob<T>& job) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      Vector old;
      Isa::load(old, job.c + offset_in_c(i, job.c_row_stride));
      Isa::multiply_add(sums[i], old, job.beta);
    }
  }

  [[gnu::always_inline]] static void add_column_bias(Sums& sums, const T* values) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      Vector bias;
      Isa::load(bias, values + i % Vectors * Isa::lanes);
      Isa::add(sums[i], bias);
    }
  }

  [[gnu::always_inline]] static void add_row_bias(Sums& sums, const T* values) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      Vector bias;
      Isa::fill(bias, values[i / Vectors]);
      Isa::add(sums[i], bias);
    }
  }

  [[gnu::always_inline]] static void clamp(Sums& sums, const TileJob<T>& job) {
    Vector low;
    Vector high;
    Isa::fill(low, job.minimum);
    Isa::fill(high, job.maximum);
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) Isa::clamp(sums[i], low, high);
  }

  [[gnu::always_inline]] static void store(const Sums& sums, T* c, Index row_stride) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) Isa::store(c + offset_in_c(i, row_stride), sums[i]);
  }
};

#undef GRAFT_UNROLLED

}  // namespace graft::gemm::detail
