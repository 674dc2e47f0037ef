#pragma once

#include <algorithm>
#include <array>
#include <graft/gemm/block.hpp>
#include <graft/gemm/isa/avx512_bf16.hpp>
#include <utility>

namespace graft::gemm {
namespace detail {

/// AMX's instructions, on tile registers by number. Tests put a model of them in its place.
struct TileUnit {
  /// In the form that the instruction reads.
  struct alignas(64) Shapes {
    std::uint8_t palette = 1;
    std::uint8_t reserved[15]{};
    std::uint16_t row_bytes[16]{};
    std::uint8_t rows[16]{};
  };

#if defined(__x86_64__)
  static void configure(const Shapes& shapes) { asm volatile("ldtilecfg %0" : : "m"(shapes)); }
  static void release() { asm volatile("tilerelease"); }
  // The intrinsics of g++ 12 are macros, to which a template parameter cannot name a tile.
  template <int Number>
  static void clear() {
    asm volatile("tilezero %%tmm%c0" : : "i"(Number));
  }
  template <int Number>
  static void load(const void* from, Index row_stride) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" : : "r"(from), "r"(row_stride), "i"(Number) : "memory");
  }
  template <int Number>
  static void store(void* to, Index row_stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" : : "r"(to), "r"(row_stride), "i"(Number) : "memory");
  }
  template <class T, int Sums, int A, int B>
  static void multiply_add() {
    if constexpr (sizeof(T) == 1) {
      asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(A), "i"(B));
    } else {
      asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(A), "i"(B));
    }
  }
#endif
};

/// Sums are in tiles 0 to 3, two by two. A's upper and lower rows are in 4 and 5, and B's two vectors in 6
/// and 7. Their rows are up to 16 groups long and B's are one group each, so the operands lie as for VNNI.
template <class T, class Unit = TileUnit>
class TileKernel {
 public:
  using Element = T;
  static constexpr Layout layout{.lanes = 16, .group = 4 / sizeof(T), .depth_unit = 64 / sizeof(T)};
  static constexpr std::array tiles{Registers{32, 2}};

  template <int Rows, int Vectors>
  static void multiply(const Block<T>& block) {
    multiply_tiles<(Rows > side), Vectors == 2>(block);
  }

  /// Other code may use the tiles between products. And the system need not save them once they are released.
  static void release() {
    if (std::exchange(configured(), {}).rows != 0) Unit::release();
  }

 private:
  static constexpr Index side = 16, row_size = 64, size = sizeof(T);

  struct Operands {
    Bytes a;
    Index a_stride;
    Bytes b;
    Index b_vector_stride, b_stride;
  };

  /// What this thread's tiles are set up for. `depth` is the groups in one of A's.
  struct Configuration {
    Index rows = 0, groups = 0, depth = 0;
  };

  static Configuration& configured() {
    thread_local Configuration configuration;
    return configuration;
  }

  /// Shorter tiles that leave nothing over are faster than padding the last.
  static Index depth_for(Index groups) {
    for (Index depth = side; depth >= side / 2; --depth) {
      if (groups % depth == 0) return depth;
    }
    return std::min(groups, side);
  }

  /// A tile of just the block's rows touches nothing past them. Returns the depth.
  static Index configure(Index rows, Index groups) {
    const Configuration old = configured();
    const Index depth = old.rows != 0 && old.groups == groups ? old.depth : depth_for(groups);
    configured() = {rows, groups, depth};
    if (old.rows == rows && old.depth == depth) return depth;
    const Index upper = std::min(rows, side), lower = rows - upper;
    const Index heights[]{upper, upper, lower, lower, upper, lower, depth, depth};
    TileUnit::Shapes shapes;
    for (int i = 0; i < 8; ++i) {
      shapes.rows[i] = static_cast<std::uint8_t>(heights[i]);
      if (heights[i] != 0)
        shapes.row_bytes[i] = static_cast<std::uint16_t>(i == 4 || i == 5 ? 4 * depth : row_size);
    }
    Unit::configure(shapes);
    return depth;
  }

  template <bool IsTall, bool IsWide>
  [[gnu::noinline]] static void multiply_tiles(const Block<T>& block) {
    const Index depth = configure(block.rows, block.groups);
    const Index stride = block.sums_row_stride * 4;
    for_each_sum<IsTall, IsWide>(block, [&]<int Number>(void* sums) {
      block.adds ? Unit::template load<Number>(sums, stride) : Unit::template clear<Number>();
    });
    Operands next{reinterpret_cast<Bytes>(block.a), block.a_row_stride * size,
                  reinterpret_cast<Bytes>(block.b), block.b_vector_stride * size,
                  block.b_group_stride * size};
    Index left = block.groups;
    for (; left >= depth; left -= depth, next.a += 4 * depth, next.b += depth * next.b_stride)
      add<IsTall, IsWide>(next);
    if (left > 0) add_padded<IsTall, IsWide>(next, block.rows, left);
    for_each_sum<IsTall, IsWide>(block,
                                 [&]<int Number>(void* sums) { Unit::template store<Number>(sums, stride); });
  }

  template <bool IsTall, bool IsWide>
  static void for_each_sum(const Block<T>& block, const auto& visit) {
    visit.template operator()<0>(block.sums);
    if constexpr (IsWide) visit.template operator()<1>(block.sums + side);
    if constexpr (IsTall) visit.template operator()<2>(block.sums + side * block.sums_row_stride);
    if constexpr (IsTall && IsWide)
      visit.template operator()<3>(block.sums + side * block.sums_row_stride + side);
  }

  template <bool IsTall, bool IsWide>
  [[gnu::always_inline]] static void add(const Operands x) {
    Unit::template load<4>(x.a, x.a_stride);
    Unit::template load<6>(x.b, x.b_stride);
    Unit::template multiply_add<T, 0, 4, 6>();
    if constexpr (IsWide) {
      Unit::template load<7>(x.b + x.b_vector_stride, x.b_stride);
      Unit::template multiply_add<T, 1, 4, 7>();
    }
    if constexpr (IsTall) {
      Unit::template load<5>(x.a + side * x.a_stride, x.a_stride);
      Unit::template multiply_add<T, 2, 5, 6>();
      if constexpr (IsWide) Unit::template multiply_add<T, 3, 5, 7>();
    }
  }

  /// The last groups, which do not fill a tile.
  template <bool IsTall, bool IsWide>
  [[gnu::always_inline]] static void add_padded(const Operands x, Index rows, Index groups) {
    alignas(row_size) std::byte a[2 * side][row_size]{}, b[2][side][row_size]{};
    for (Index row = 0; row < rows; ++row)
      std::memcpy(a[row], x.a + row * x.a_stride, static_cast<std::size_t>(groups) * 4);
    for (Index vector = 0; vector < (IsWide ? 2 : 1); ++vector) {
      for (Index group = 0; group < groups; ++group)
        std::memcpy(b[vector][group], x.b + vector * x.b_vector_stride + group * x.b_stride, row_size);
    }
    add<IsTall, IsWide>(
        {reinterpret_cast<Bytes>(&a), row_size, reinterpret_cast<Bytes>(&b), side * row_size, row_size});
  }
};

}  // namespace detail

namespace isa {

/// Intel's tile registers, for bytes and bf16.
struct Amx {
  static constexpr std::string_view name = "amx";
  static constexpr bool compiles_here = detail::is_x86;
  static bool is_available() {
    static const bool is_granted = detail::x86().amx && graft::detail::os::request_tile_registers();
    return is_granted;
  }
  static constexpr bool yields_to_tuned = true;
  using Base = Avx512Bf16;
  using Kernels = TypeList<detail::TileKernel<std::uint8_t>, detail::TileKernel<BFloat16>>;
  using Floats = Base::Floats;
  using Integers = Base::Integers;
  using Dots = void;
};

}  // namespace isa
}  // namespace graft::gemm
