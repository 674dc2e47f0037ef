#pragma once

// f32 rows times weights that are unpacked in registers.

#include <graft/gemm/detail/weights/job.hpp>

namespace graft::gemm::detail {

template <class Isa, mlgo::DataType Type>
struct FloatsTimesWeights {
  using Code = Isa;
  static constexpr Index a_size = sizeof(float);
  static constexpr int most_rows = Isa::format.main_tile_vectors >= 24 ? 6 : 4;
  static constexpr Index columns = 4 * Isa::lanes;

  struct Row {
    [[gnu::always_inline]] static void compute(const RowJob job) {
      auto* to = reinterpret_cast<float*>(job.to);
      if (job.stride == 1) std::copy_n(job.from, job.depth, to);
      for (Index step = 0; job.stride != 1 && step < job.depth; ++step)
        to[step] = job.from[step * job.stride];
      const Index steps = align_up(job.depth, least_block);
      std::fill(to + job.depth, to + steps, 0.0F);
      for (Index step = 0, block = 0; job.blocks != nullptr && step < steps; ++block) {
        Vector sum, next;
        Isa::clear(sum);
        for (const Index end = std::min(steps, step + job.block); step < end; step += Isa::lanes) {
          Isa::load(next, to + step);
          Isa::add(sum, next);
        }
        job.blocks[block].sum = Isa::total(sum);
      }
    }
  };

  template <int Rows>
  class Tile {
   public:
    [[gnu::always_inline]] static void compute(const WeightJob job) {
      for (Index column = 0; column < job.columns; column += vectors * Isa::lanes) {
        Reader b(job, column);
        const Index length = has_scales(Type) ? job.coding.block : job.steps;
        for (Index step = 0, block = 0; step < job.steps; ++block) {
          Sums sums;
          GRAFT_UNROLLED for (int i = 0; i < Rows * vectors; ++i) Isa::clear(sums[i / vectors][i % vectors]);
          if constexpr (has_scales(Type)) b.start_block(block);
          for (const Index end = std::min(job.steps, step + length); step < end;
               step += Unpack::steps, b.skip())
            add_unit(sums, job.a + step * a_size, job.a_row_stride, b);
          add_to_totals(job.sums + column, sums, job, b, block);
        }
      }
    }

   private:
    static constexpr int vectors = Isa::lanes == 8 && Rows > 2 ? 2 : 4;
    using Reader = PanelReader<Isa::lanes, vectors>;
    using Sums = typename Isa::Vector[Rows][vectors];

    [[gnu::always_inline]] static void add_unit(Sums& sums, Bytes a, Index a_row_stride, const Reader& b) {
      GRAFT_UNROLLED for (int step = 0; step < Unpack::steps; ++step) {
        Vector weights[vectors];
        GRAFT_UNROLLED for (int v = 0; v < vectors; ++v)
            Unpack::weights(weights[v], b.unit(v), b.lane(v), step);
        GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
          typename Isa::A factor;
          Isa::load_a(factor, a + row * a_row_stride + step * a_size);
          GRAFT_UNROLLED for (int v = 0; v < vectors; ++v)
              Isa::multiply_add(sums[row][v], weights[v], factor);
        }
        // Loading a unit again is cheaper than keeping it in registers that the sums need.
        if constexpr (Rows > 2) asm volatile("" ::: "memory");
      }
    }

    [[gnu::always_inline]] static void add_to_totals(float* totals, Sums& sums, const WeightJob& job,
                                                     const Reader& b, Index block) {
      GRAFT_UNROLLED for (int v = 0; v < vectors; ++v) {
        Vector scale, zero, sum_of_a;
        Isa::fill(scale, 1);
        if constexpr (has_scales(Type)) {
          Isa::load(scale, b.scales(v));
          if (job.coding.has_zero_points) {
            Unpack::zero_points(zero, b.zero_points(v), b.lane(v), block);
            Isa::scale(zero, -1);
            GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
              Isa::fill(sum_of_a, job.blocks[row * job.blocks_in_row + block].sum);
              Isa::multiply_add(sums[row][v], zero, sum_of_a);
            }
          }
        }
        GRAFT_UNROLLED for (int row = 0; row < Rows; ++row)
            add_scaled<Isa>(totals + row * widest_weight_tile + v * Isa::lanes, sums[row][v], scale);
      }
    }
  };

  static bool needs_blocks(const WeightCoding& coding) { return coding.has_zero_points; }

 private:
  using Unpack = Unpacker<Isa, Type>;
  using Vector = typename Isa::Vector;
};

}  // namespace graft::gemm::detail
