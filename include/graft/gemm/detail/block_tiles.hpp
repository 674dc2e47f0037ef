#pragma once

// All that a micro-kernel which only sums a Block needs around it: packing, edges and the epilogue.

#include <array>
#include <graft/gemm/block.hpp>
#include <graft/gemm/detail/interleave.hpp>
#include <graft/gemm/detail/kernel.hpp>
#include <utility>

namespace graft::gemm::detail {

template <class T, Layout Wanted, Index Lanes>
struct BlockPacking {
  static constexpr Index size = sizeof(T), group = Wanted.group;
  static constexpr Format format{.lanes = Lanes,
                                 .group = group,
                                 .stack = Wanted.stacks_rows ? Lanes : 1,
                                 .converted_a_size = Quantized<T> || Wanted.stacks_rows ? size : 0,
                                 .converted_b_size = Quantized<T> || group > 1 ? size : 0,
                                 .signed_a = Wanted.signed_a,
                                 .converts_a_in_kernel = false,
                                 .converts_b_in_kernel = false,
                                 .depth_unit = Wanted.depth_unit};

  static void pack_a(std::byte* to, Bytes from, Recoding recoding) {
    using Chunk = Generic<Byte, (Wanted.stacks_rows ? group : a_chunk) * size>;
    store_unaligned(to, load_unaligned<Chunk>(from) ^ recoding.flip);
  }

  static void pack_b(std::byte* to, Bytes from, Index row_stride, Byte flip) {
    if constexpr (size == 1 && group == 4 && Lanes == 16) {
      GroupsOfFour::pack_b(to, from, row_stride, flip);
    } else if constexpr (size == 2 && group == 2 && Lanes >= 8) {
      GRAFT_UNROLLED for (Index i = 0; i < Lanes * size; i += 16) {
        auto even = load_unaligned<SixteenBytes>(from + i),
             odd = load_unaligned<SixteenBytes>(from + row_stride + i);
        zip<2>(even, odd);
        store_unaligned(to + 2 * i, even);
        store_unaligned(to + 2 * i + 16, odd);
      }
    } else {
      for (Index i = 0; i < Lanes * group; ++i) {
        const Bytes element = from + i % group * row_stride + i / group * size;
        store_unaligned(to + i * size, load_unaligned<Generic<Byte, size>>(element) ^ flip);
      }
    }
  }
};

/// The epilogue of one tile, from `sums` to `c`.
inline void finish_block(const float* sums, float* c, Index columns, const float* column_bias,
                         const TileJob& job) {
  using Isa = PortableFloats;
  Isa::Vector low, high, sum, other;
  Isa::fill(low, job.minimum);
  Isa::fill(high, job.maximum);
  for (Index row = 0; row < job.rows; ++row, c += job.sums_row_stride / sum_size) {
    for (Index column = 0; column < columns; column += Isa::lanes, sums += Isa::lanes) {
      Isa::load(sum, sums);
      Isa::scale(sum, job.alpha);
      if (job.adds) {
        Isa::load(other, c + column);
        sum.value += other.value * job.beta;
      }
      if (column_bias != nullptr) {
        Isa::load(other, column_bias + column);
        Isa::add(sum, other);
      }
      if (job.row_bias != nullptr) sum.value += job.row_bias[row];
      if (job.clamps) Isa::clamp(sum, low, high);
      Isa::store(c + column, sum);
    }
  }
}

template <class T>
[[gnu::noinline]] void run_blocks(const TileJob& job, Index columns, void (*multiply)(const Block<T>&)) {
  using Weight = typename Block<T>::Weight;
  using Sum = typename Block<T>::Sum;
  constexpr Index size = sizeof(T);
  for (Index tile = 0; tile < job.tiles; ++tile) {
    Sum* const place = reinterpret_cast<Sum*>(job.sums) + tile * columns;
    Block<T> block{job.rows,
                   job.groups,
                   reinterpret_cast<const T*>(job.a),
                   job.a_row_stride / size,
                   reinterpret_cast<const Weight*>(job.b + tile * job.b_tile_stride),
                   job.b_vector_stride / size,
                   job.b_group_stride / size,
                   place,
                   job.sums_row_stride / sum_size,
                   job.adds};
    if constexpr (std::is_same_v<T, float>) {
      if (job.does_more_than_add || (job.adds && job.beta != 1)) {
        alignas(cache_line_bytes) float sums[max_tile_sums];
        block.sums = sums;
        block.sums_row_stride = columns;
        block.adds = false;
        multiply(block);
        finish_block(sums, place, columns, job.column_bias ? job.column_bias + tile * columns : nullptr, job);
        continue;
      }
    }
    multiply(block);
  }
}

/// The kernels of `Own`, a micro-kernel of `Set`, where a vector has this many lanes.
template <class Set, class Own, Index Lanes>
class BlockTiles {
  using T = typename Own::Element;
  using Packing = BlockPacking<T, Own::layout, Lanes>;
  using Floats = typename WithVectors<Set>::Floats;
  static constexpr Index stack = Packing::format.stack, group = Packing::group;
  static_assert(
      requires { static_cast<void (*)(const Block<T>&)>(&Own::template multiply<1, 1>); },
      "graft: a kernel needs `template <int Rows, int Vectors> static void multiply(const Block<Element>&)`");
  static_assert(Lanes == 4 || Lanes == 8 || Lanes == 16, "graft: a layout has 4, 8 or 16 lanes");
  static_assert(group > 0 && 8 % group == 0 && (group == 1 || sizeof(T) < 4),
                "graft: a layout's group is 1, 2, 4 or 8, and for f32 it is 1");
  static_assert(Own::layout.depth_unit >= 8 && 64 % Own::layout.depth_unit == 0,
                "graft: a layout's depth_unit is 8, 16, 32 or 64");

  static constexpr Routines<T> routines = [] {
    constexpr Routine<PackJob<T>> pack_b = &Floats::template run<PackB<Packing, T>, PackJob<T>>;
    Routines<T> list{Packing::format, &Floats::template run<PackA<Packing, T>, PackJob<T>>, pack_b,
                     Packing::format, pack_b};
    if constexpr (!std::is_same_v<T, float>) {
      using Finish = std::conditional_t<Quantized<T>, typename WithVectors<Set>::Integers, Floats>;
      list.finish = &Finish::template run<FinishKernel<Finish, T>, FinishJob<T>>;
    } else if constexpr (stack == 1) {
      list.dot = &Floats::template run<DotKernel<Floats>, DotJob>;
    }
    if constexpr (requires { Own::set_up(); }) list.set_up = &Own::set_up;
    if constexpr (requires { Own::release(); }) list.release = &Own::release;
    return list;
  }();

  template <int Stacks, int Vectors>
  static void run(const TileJob& job) {
    run_blocks<T>(job, Vectors * Lanes, &Own::template multiply<Stacks, Vectors>);
  }

  template <int Rows, int Vectors>
  static constexpr auto functions = []<int... Position>(std::integer_sequence<int, Position...>) {
    static_assert(Rows > 0 && Vectors > 0 && Rows <= max_tile_rows && Rows * Lanes * Vectors <= max_tile_sums,
                  "graft: a tile has 1 to 32 rows, and 1 to 1024 sums");
    return std::array<Routine<TileJob>, sizeof...(Position)>{
        &run<Position / Vectors / stack + 1, Position % Vectors + 1>...};
  }(std::make_integer_sequence<int, Rows * Vectors>());

  template <Registers Size>
  static constexpr Kernel<T> kernel_of() {
    const TileFunctions all = functions<Size.rows * stack, Size.vectors>.data();
    return {{Size.rows * stack, Size.vectors * Lanes},
            Size.vectors,
            &routines,
            {{all, all, all}, {all, all, all}}};
  }

 public:
  static std::span<const Kernel<T>> kernels() {
    static constexpr auto list = []<std::size_t... Position>(std::index_sequence<Position...>) {
      return std::array{kernel_of<Own::tiles[Position]>()...};
    }(std::make_index_sequence<std::size(Own::tiles)>());
    return list;
  }
};

template <class Set, class Own>
std::span<const Kernel<typename Own::Element>> block_kernels() {
  if constexpr (Own::layout.lanes != at_run_time) {
    return BlockTiles<Set, Own, Own::layout.lanes>::kernels();
  } else {
    static_assert(
        requires { Own::lanes(); }, "graft: with lanes at_run_time, a kernel needs a `static Index lanes()`");
    switch (const Index lanes = Own::lanes()) {
      case 4: return BlockTiles<Set, Own, 4>::kernels();
      case 8: return BlockTiles<Set, Own, 8>::kernels();
      case 16: return BlockTiles<Set, Own, 16>::kernels();
      default: graft::detail::fail("a kernel of ", Set::name, " has ", lanes, " lanes, and not 4, 8 or 16");
    }
  }
}

}  // namespace graft::gemm::detail
