#pragma once

// AMX's instructions as plain loops, with the checks on which the processor would fault.

#include <cstring>
#include <graft/gemm.hpp>

namespace graft::test {

struct TileModel {
  using Index = gemm::Index;
  using Shapes = gemm::detail::TileUnit::Shapes;

  static inline thread_local bool is_configured = false;
  static inline thread_local Shapes shapes;
  static inline thread_local std::byte tiles[8][16][64];

  static void configure(const Shapes& wanted) {
    for (int i = 0; i < 16; ++i) {
      const int most = i < 8 ? 16 : 0;
      require(wanted.rows[i] <= most && wanted.row_bytes[i] <= 4 * most &&
              (wanted.rows[i] == 0) == (wanted.row_bytes[i] == 0));
    }
    require(wanted.palette == 1);
    shapes = wanted;
    is_configured = true;
    std::memset(tiles, 0, sizeof tiles);
  }

  static void release() { is_configured = false; }

  template <int Number>
  static void clear() {
    std::memset(tiles[Number], 0, rows_of(Number) * sizeof tiles[0][0]);
  }

  template <int Number>
  static void load(const void* from, Index row_stride) {
    for (Index row = 0; row < rows_of(Number); ++row)
      std::memcpy(tiles[Number][row], static_cast<const std::byte*>(from) + row * row_stride,
                  shapes.row_bytes[Number]);
  }

  template <int Number>
  static void store(void* to, Index row_stride) {
    for (Index row = 0; row < rows_of(Number); ++row)
      std::memcpy(static_cast<std::byte*>(to) + row * row_stride, tiles[Number][row],
                  shapes.row_bytes[Number]);
  }

  template <class T, int Sums, int A, int B>
  static void multiply_add() {
    require(rows_of(Sums) == rows_of(A) && shapes.row_bytes[A] == 4 * rows_of(B) &&
            shapes.row_bytes[Sums] == shapes.row_bytes[B]);
    add_products<T>(Sums, A, B);
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Error("the processor would fault");
  }

  static Index rows_of(int number) {
    require(is_configured && shapes.rows[number] != 0);
    return shapes.rows[number];
  }

  template <class T>
  static void add_products(int sums, int left, int right) {
    using Sum = typename gemm::Block<T>::Sum;
    constexpr int group = 4 / sizeof(T);
    T a[16][16][group];
    typename gemm::Block<T>::Weight b[16][16][group];
    Sum c[16][16];
    std::memcpy(static_cast<void*>(a), tiles[left], sizeof a);
    std::memcpy(static_cast<void*>(b), tiles[right], sizeof b);
    std::memcpy(c, tiles[sums], sizeof c);
    const int rows = shapes.rows[sums], depth = shapes.rows[right];
    for (int i = 0; i < rows; ++i) {
      for (int p = 0; p < depth * group; ++p) {
        const Sum factor = a[i][p / group][p % group];
        if (sizeof(T) == 1 && factor == 0) continue;  // it is mostly padding
        for (int j = 0; j < 16; ++j) c[i][j] += factor * b[p / group][j][p % group];
      }
    }
    std::memcpy(tiles[sums], c, sizeof c);
  }
};

/// The AMX kernels on that model, as an instruction set of one's own.
struct ModelledAmx {
  static constexpr std::string_view name = "amx-model";
  static bool is_available() { return true; }
  using Base = gemm::isa::Portable;
  using Kernels = TypeList<gemm::detail::TileKernel<std::uint8_t, TileModel>,
                           gemm::detail::TileKernel<BFloat16, TileModel>>;
};

}  // namespace graft::test
