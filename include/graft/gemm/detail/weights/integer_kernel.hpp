#pragma once

// Rows that are rounded to 8 bits, block by block, times quantised weights.

#include <bit>
#include <graft/gemm/detail/weights/job.hpp>

namespace graft::gemm::detail {

template <class Isa, mlgo::DataType Type>
struct BytesTimesWeights {
  using Code = Isa;
  static constexpr Index a_size = 1;
  static constexpr int most_rows = Isa::most_rows;
  static constexpr Index columns = 4 * Isa::lanes;

  class Row {
   public:
    [[gnu::always_inline]] static void compute(const RowJob job) {
      for (Index step = 0, block = 0; step < job.depth; step += job.block, ++block) {
        const Index count = std::min(job.block, job.depth - step), padded = align_up(count, least_block);
        const float* from = job.from + step * job.stride;
        float copy[largest_block];
        if (job.stride != 1 || count != padded) {
          for (Index i = 0; i < padded; ++i) copy[i] = i < count ? from[i * job.stride] : 0;
          from = copy;
        }
        quantize(from, padded, job.to + step, job.blocks[block]);
      }
    }

   private:
    using Four = Generic<std::int32_t, 4>;

    /// By their bits, so that a NaN is the largest and spreads through the scale.
    [[gnu::always_inline]] static float largest_magnitude(const float* from, Index count) {
      const auto raise = [](Four& x, const Four& other) { x = x > other ? x : other; };
      Four largest{};
      for (Index i = 0; i < count; i += least_block) {
        GRAFT_UNROLLED for (Index j = 0; j < least_block; j += 4)
            raise(largest, load_unaligned<Four>(from + i + j) & INT32_MAX);
      }
      raise(largest, __builtin_shufflevector(largest, largest, 2, 3, 0, 1));
      return std::bit_cast<float>(std::max(largest[0], largest[1]));
    }

    [[gnu::always_inline]] static void quantize(const float* from, Index count, std::byte* to,
                                                BlockOfA& block) {
      using Words = Generic<std::uint32_t, 4>;
      using Sixteen = Generic<Byte, 16>;
      // Added to a small number, this leaves the nearest integer in the lowest bits.
      constexpr float rounder = 0x1.8p23F;
      const float largest = largest_magnitude(from, count);
      const float inverse = largest > 0x1p-120F ? 127 / largest : 0;
      const auto rounded = [&](Index i) {
        return reinterpret_cast<Words>(load_unaligned<Generic<float, 4>>(from + i) * inverse + rounder);
      };
      Words sums{};
      for (Index i = 0; i < count; i += 8) {
        const Words early = rounded(i), late = rounded(i + 4);
        sums += early + late;
        const auto x = reinterpret_cast<Sixteen>(early), y = reinterpret_cast<Sixteen>(late);
        // The low halves of a word's bytes are its even steps.
        if constexpr (bits == 4)
          store_unaligned(to + i, __builtin_shufflevector(x, y, 0, 8, 16, 24, 4, 12, 20, 28));
        if constexpr (bits == 8)
          store_unaligned(to + i, __builtin_shufflevector(x, y, 0, 4, 8, 12, 16, 20, 24, 28));
      }
      const auto sum = static_cast<std::int16_t>(sums[0] + sums[1] + sums[2] + sums[3]);
      block = {static_cast<float>(sum), largest / 127, centers_weights ? 0 : -sum * (1 << (bits - 1))};
    }
  };

  template <int Rows>
  class Tile {
   public:
    [[gnu::always_inline]] static void compute(const WeightJob job) {
      for (Index column = 0; column < job.columns; column += vectors * Isa::lanes) {
        Reader b(job, column);
        for (Index step = 0, block = 0; step < job.steps; ++block) {
          Sums sums;
          GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
            const auto start = reinterpret_cast<Bytes>(&job.blocks[row * job.blocks_in_row + block].start);
            GRAFT_UNROLLED for (int v = 0; v < vectors; ++v) Isa::load_four(sums[row][v], start);
          }
          b.start_block(block);
          for (const Index end = std::min(job.steps, step + job.coding.block); step < end;
               step += Unpack::steps, b.skip())
            add_unit(sums, job.a + step, job.a_row_stride, b);
          add_to_totals(job.sums + column, sums, job, b, block);
        }
      }
    }

   private:
    static constexpr int vectors = Rows <= 2 ? 4 : Isa::vectors;
    using Reader = PanelReader<Isa::lanes, vectors>;
    using Ints = typename Isa::Ints;
    using Sums = Ints[Rows][vectors];

    [[gnu::always_inline]] static void add_unit(Sums& sums, Bytes a, Index a_row_stride, const Reader& b) {
      GRAFT_UNROLLED for (int half = 0; half < 8 / bits; ++half) {
        Ints weights[vectors];
        GRAFT_UNROLLED for (int v = 0; v < vectors; ++v) {
          Ints words;
          load_into(words, b.unit(v) + 4 * b.lane(v));
          weights[v] = bits == 4         ? words >> 4 * half & 0x0f0f0f0f
                       : centers_weights ? words ^ ~0x7f7f7f7f
                                         : words;
        }
        GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
          Ints four;
          Isa::load_four(four, a + row * a_row_stride + Index{4} * half);
          GRAFT_UNROLLED for (int v = 0; v < vectors; ++v)
              Isa::template add_dots<bits>(sums[row][v], weights[v], four);
        }
        // Loading a unit again is cheaper than keeping it in registers that the sums need.
        if constexpr (Rows > 2) asm volatile("" ::: "memory");
      }
    }

    [[gnu::always_inline]] static void add_to_totals(float* totals, Sums& sums, const WeightJob& job,
                                                     const Reader& b, Index block) {
      if (job.coding.has_zero_points) return add_to_totals<true>(totals, sums, job, b, block);
      add_to_totals<false>(totals, sums, job, b, block);
    }

    template <bool HasZeroPoints>
    [[gnu::always_inline]] static void add_to_totals(float* totals, Sums& sums, const WeightJob& job,
                                                     const Reader& b, Index block) {
      GRAFT_UNROLLED for (int v = 0; v < vectors; ++v) {
        Vector scales, zero;
        Isa::load(scales, b.scales(v));
        if constexpr (HasZeroPoints) {
          Unpack::zero_points(zero, b.zero_points(v), b.lane(v), block);
          Isa::scale(zero, -1);
        }
        GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
          const BlockOfA& a = job.blocks[row * job.blocks_in_row + block];
          Vector sum, other;
          sum.value = reinterpret_cast<decltype(sum.value)>(
              __builtin_convertvector(sums[row][v], typename Unpack::Floats));
          if constexpr (HasZeroPoints) {
            Isa::fill(other, a.sum);
            Isa::multiply_add(sum, zero, other);
          }
          other = scales;
          Isa::scale(other, a.scale);
          add_scaled<Isa>(totals + row * widest_weight_tile + v * Isa::lanes, sum, other);
        }
      }
    }
  };

  static bool needs_blocks(const WeightCoding&) { return true; }

 private:
  using Unpack = Unpacker<Isa, Type>;
  using Vector = typename Isa::Vector;
  static constexpr int bits = 32 / Unpack::steps;
  /// Halves of bytes are the same whether or not they are taken as signed.
  static constexpr bool centers_weights = bits == 8 && requires { Isa::takes_signed_weights; };
};

}  // namespace graft::gemm::detail
