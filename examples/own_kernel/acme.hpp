#pragma once

// A micro-kernel of one's own, and the instruction set that brings it. This one is plain C++, so that it runs
// anywhere; a real one would use the instructions of its chip.

#include <array>
#include <cstring>
#include <graft/gemm.hpp>

namespace acme {

using namespace graft::gemm;

struct OuterProduct {
  using Element = float;
  static constexpr Layout layout{.lanes = 4};
  static constexpr std::array tiles{Registers{4, 2}, Registers{2, 4}, Registers{1, 8}};

  template <int Rows, int Vectors>
  static void multiply(const Block<float>& block) {
    using Vector [[gnu::vector_size(16)]] = float;
    const auto place = [&](Index i) {
      return block.sums + i / Vectors * block.sums_row_stride + i % Vectors * 4;
    };
    Vector sums[Rows * Vectors]{};
    for (Index step = 0; step < block.groups; ++step) {
#pragma GCC unroll 8
      for (Index i = 0; i < Index{Rows} * Vectors; ++i) {
        Vector b;
        std::memcpy(&b, block.b + step * block.b_group_stride + i % Vectors * block.b_vector_stride,
                    sizeof b);
        sums[i] += b * block.a[i / Vectors * block.a_row_stride + step];
      }
    }
#pragma GCC unroll 8
    for (Index i = 0; i < Index{Rows} * Vectors; ++i) {
      Vector old{};
      if (block.adds) std::memcpy(&old, place(i), sizeof old);
      sums[i] += old;
      std::memcpy(place(i), &sums[i], sizeof old);
    }
  }
};

struct Chip {
  static constexpr std::string_view name = "acme";
  static bool is_available() { return true; }
  using Base = isa::Portable;
  using Kernels = graft::TypeList<OuterProduct>;
};

}  // namespace acme
