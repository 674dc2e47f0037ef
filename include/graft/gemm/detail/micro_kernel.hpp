#pragma once

#include <graft/gemm/detail/traits.hpp>

namespace graft::gemm::detail {

/// The work of some tiles side by side. The strides, in bytes, describe packed and unpacked operands alike.
/// A kernel touches whole groups of steps, and whole vectors of B, the sums and the column bias; the caller
/// sees to edges.
struct TileJob {
  Index tiles = 0;
  Index rows = 0;
  Index groups = 0;
  Bytes a = nullptr;
  Index a_row_stride = 0;
  Bytes b = nullptr;
  Index b_tile_stride = 0;
  Index b_vector_stride = 0;
  Index b_group_stride = 0;
  Recoding a_recoding;
  Byte b_flip = 0;
  /// For a kernel that packs B.
  std::byte* panels = nullptr;
  Index panel_stride = 0;
  /// From what is being read of B to what should be on its way to the cache.
  Index prefetch_distance = 0;
  /// If that is zero, the next rows of A are fetched instead, which lie one after another from here.
  Bytes next_a = nullptr;

  /// For f32 this is C itself. Every kind of sum takes four bytes.
  std::byte* sums = nullptr;
  Index sums_row_stride = 0;
  /// Whether what is there counts.
  bool adds = false;

  // The epilogue of f32.
  bool does_more_than_add = false;
  bool clamps = false;
  float alpha = 1;
  float beta = 0;
  float minimum = 0;
  float maximum = 0;
  const float* column_bias = nullptr;
  const float* row_bias = nullptr;
  /// Where the format masks the last vector: how many of its columns C has.
  Index last_columns = max_lanes;
};

inline constexpr Index sum_size = 4;

/// Computes `Rows` rows by `Vectors` vectors as a sum of outer products. An operand is "raw" if the kernel
/// must convert it as it reads. f32 has no such operands, so its three families share their kernels.
/// With `PacksB`, the kernel also writes out the B that it reads, as panels.
template <class Isa, class T, int Rows, int Vectors, bool RawA, bool RawB, bool PacksB = false>
class MicroKernel {
 public:
  [[gnu::always_inline]] static void compute(const TileJob& job) {
    Bytes b = job.b;
    std::byte* place = job.sums;
    for (Index left = job.tiles; left > 0; --left, b += job.b_tile_stride, place += row_size) {
      Sums sums;
      start(sums, place, job.sums_row_stride);
      accumulate(sums, b, job.panels + (PacksB ? (job.tiles - left) * job.panel_stride : 0), job);
      if constexpr (std::is_same_v<T, float>) {
        finish(sums, place, job);
      } else if (job.adds) {
        store_sums(sums, place, job.sums_row_stride, true);
      } else {
        store_sums(sums, place, job.sums_row_stride, false);
      }
    }
  }

 private:
  static constexpr Format format = Isa::format;
  static constexpr int stacks = divide_up(Rows, format.stack);
  static constexpr int count = stacks * Vectors;
  static constexpr Index a_group_size =
      format.group *
      (RawA || format.converted_a_size == 0 ? Index{sizeof(T)} : format.stack * format.converted_a_size);
  static constexpr int unrolled =
      Index{Rows} * Vectors >= format.main_tile_vectors && !RawA && !RawB && !PacksB ? 4 : 1;
  static constexpr Index vector_size = format.lanes * sum_size, row_size = Vectors * vector_size;
  using Sum = typename Isa::Sum;
  using Sums = Sum[count];

  /// Steps to the next row. Left to itself, a compiler works out every row's address early and spills them.
  template <class Pointer>
  [[gnu::always_inline]] static void advance(Pointer& row, Index stride) {
    row += stride;
    asm volatile("" : "+r"(row));
  }

  [[gnu::always_inline]] static void start(Sums& sums, Bytes place, Index row_stride) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) Isa::clear(sums[i]);
    if constexpr (std::is_same_v<T, float>) {
      GRAFT_UNROLLED for (int row = 0; row < Rows; ++row, advance(place, row_stride)) {
        GRAFT_UNROLLED for (Index end = row_size; end > 0; end -= cache_line_bytes)
            __builtin_prefetch(place + end - 1, 1);
      }
    }
  }

  [[gnu::always_inline]] static void accumulate(Sums& sums, Bytes b, std::byte* panel, const TileJob job) {
    Bytes a = job.a;
    Index left = job.groups;
    if constexpr (unrolled > 1) {
      for (; left % unrolled != 0; --left) add_group(sums, a, b, panel, job);
    }
    constexpr Index a_step = format.group * Rows * unrolled * Index{sizeof(T)};
    Bytes ahead = job.prefetch_distance != 0 ? b + job.prefetch_distance : job.next_a;
    const Index ahead_step = job.prefetch_distance != 0 ? unrolled * job.b_group_stride : a_step;
    for (; left != 0; left -= unrolled) {
      if constexpr (unrolled > 1) {
        GRAFT_UNROLLED for (Index i = 0; i < a_step; i += cache_line_bytes)
            __builtin_prefetch(ahead + i, 0, 2);
        ahead += ahead_step;
      }
      GRAFT_UNROLLED for (int i = 0; i < unrolled; ++i) add_group(sums, a, b, panel, job);
    }
  }

  /// The shorter side of the tile waits in registers while the longer one goes by.
  [[gnu::always_inline]] static void add_group(Sums& sums, Bytes& a, Bytes& b, std::byte*& panel,
                                               const TileJob& job) {
    typename Isa::A rows[stacks];
    typename Isa::B columns[Vectors];
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      const int stack = stacks > Vectors ? i / Vectors : i % stacks;
      const int vector = stacks > Vectors ? i % Vectors : i / stacks;
      if (stack == 0) fetch_b(columns[vector], b + vector * job.b_vector_stride, job);
      if (vector == 0) fetch_a(rows[stack], a, stack * format.stack, job);
      Isa::multiply_add(sums[stack * Vectors + vector], columns[vector], rows[stack]);
    }
    if constexpr (PacksB) {
      GRAFT_UNROLLED for (Index i = 0; i < row_size; i += cache_line_bytes)
          __builtin_prefetch(b + job.prefetch_distance + i);
      GRAFT_UNROLLED for (int i = 0; i < Vectors; ++i, panel += vector_size) Isa::store(panel, columns[i]);
    }
    a += a_group_size;
    advance(b, job.b_group_stride);
  }

  [[gnu::always_inline]] static void fetch_a(typename Isa::A& out, Bytes a, Index row, const TileJob& job) {
    if constexpr (RawA) {
      Isa::read_a(out, a + row * job.a_row_stride, row + 1 < Rows ? job.a_row_stride : 0, job.a_recoding);
    } else {
      Isa::load_a(out, a + row * job.a_row_stride);
    }
  }

  [[gnu::always_inline]] static void fetch_b(typename Isa::B& out, Bytes b, const TileJob& job) {
    if constexpr (RawB) {
      std::byte packed[format.lanes * format.group * format.converted_b_size];  // never leaves the registers
      Isa::pack_b(packed, b, job.b_group_stride >> std::countr_zero(std::size_t{format.group}), job.b_flip);
      Isa::load_b(out, packed);
    } else {
      Isa::load_b(out, b);
    }
  }

  [[gnu::always_inline]] static void store_sums(Sums& sums, std::byte* place, Index row_stride, bool adds) {
    GRAFT_UNROLLED for (int i = 0; i < Rows * Vectors; ++i) {
      const int row = i / Vectors, vector = i % Vectors;
      if (row > 0 && vector == 0) advance(place, row_stride);
      Isa::store_sums(place + vector * vector_size, sums[row / format.stack * Vectors + vector],
                      row % format.stack, adds);
    }
  }

  [[gnu::always_inline]] static void finish(Sums& sums, std::byte* c, const TileJob& job) {
    const Index row_stride = job.sums_row_stride, last_columns = job.last_columns;
    if (job.does_more_than_add && job.alpha != 1) {
      GRAFT_UNROLLED for (int i = 0; i < count; ++i) Isa::scale(sums[i], job.alpha);
    }
    if (job.adds) add_old_c(sums, c, job);
    if (job.does_more_than_add) {
      if (job.column_bias) add_column_bias(sums, job.column_bias + (c - job.sums) / sum_size, job);
      if (job.row_bias) add_row_bias(sums, job.row_bias);
      if (job.clamps) clamp(sums, job);
    }
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      if (i > 0 && i % Vectors == 0) advance(c, row_stride);
      if (is_masked(i)) {
        Isa::store_some(reinterpret_cast<float*>(c + i % Vectors * vector_size), sums[i], last_columns);
      } else {
        Isa::store(c + i % Vectors * vector_size, sums[i]);
      }
    }
  }

  static constexpr bool is_masked(int sum) {
    return format.masks_last_vector && sum % Vectors == Vectors - 1;
  }

  /// What lies under a sum, from a row of C or a bias.
  [[gnu::always_inline]] static void load_under(Sum& out, const void* row, int sum, const TileJob& job) {
    const float* from = static_cast<const float*>(row) + sum % Vectors * format.lanes;
    if (!is_masked(sum)) return Isa::load(out, from);
    Isa::clear(out);
    Isa::load_some(out, from, job.last_columns);
  }

  [[gnu::always_inline]] static void add_old_c(Sums& sums, Bytes c, const TileJob& job) {
    Sum beta;
    Isa::fill(beta, job.beta);
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      if (i > 0 && i % Vectors == 0) advance(c, job.sums_row_stride);
      Sum old;
      load_under(old, c, i, job);
      Isa::multiply_add(sums[i], old, beta);
    }
  }

  [[gnu::always_inline]] static void add_column_bias(Sums& sums, const float* values, const TileJob& job) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      Sum bias;
      load_under(bias, values, i, job);
      Isa::add(sums[i], bias);
    }
  }

  [[gnu::always_inline]] static void add_row_bias(Sums& sums, const float* values) {
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) {
      Sum bias;
      Isa::fill(bias, values[i / Vectors]);
      Isa::add(sums[i], bias);
    }
  }

  [[gnu::always_inline]] static void clamp(Sums& sums, const TileJob& job) {
    Sum low;
    Sum high;
    Isa::fill(low, job.minimum);
    Isa::fill(high, job.maximum);
    GRAFT_UNROLLED for (int i = 0; i < count; ++i) Isa::clamp(sums[i], low, high);
  }
};

}  // namespace graft::gemm::detail
