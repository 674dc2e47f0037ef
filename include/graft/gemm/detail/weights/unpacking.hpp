#pragma once

// From stored weights to vectors of floats.

#include <graft/gemm/detail/weights/routines.hpp>

namespace graft::gemm::detail {

template <class Isa, mlgo::DataType Type>
struct Unpacker {
  using Vector = typename Isa::Vector;
  using Floats = Generic<float, Isa::lanes>;
  using Ints = Generic<std::int32_t, Isa::lanes>;
  using Words = Generic<std::uint32_t, Isa::lanes>;
  static constexpr int steps = steps_in_unit(Type);

  /// One step of a unit's columns from `lane` on. Integers come as their distance from the middle.
  [[gnu::always_inline]] static void weights(Vector& out, Bytes unit, Index lane, int step) {
    Words words;
    if constexpr (Type == mlgo::DataType::f32_f16) {
      Isa::load_halves(out, unit + 2 * (step * panel_columns + lane));
    } else if constexpr (Type == mlgo::DataType::f32_bf16) {
      load_into(words, unit + 4 * lane);
      out.value = reinterpret_cast<decltype(out.value)>(step == 0 ? words << 16 : words & 0xffff0000U);
    } else {
      // Loading from a later byte saves a shift.
      constexpr int bits = 32 / steps;
      constexpr bool looks_up = bits == 4 && requires { Isa::convert_nibbles(out, words); };
      constexpr int bits_in_load = looks_up ? 8 : 16;
      const int position = step * bits % bits_in_load;
      load_into(words, unit + 4 * lane + (step * bits - position) / 8);
      if constexpr (looks_up) {
        if (position == 0) return Isa::convert_nibbles(out, words);
      }
      // Under the right exponent, the field counts ones in a float's mantissa.
      const std::uint32_t exponent = (127U + 23 - position) << 23;
      const auto biased = reinterpret_cast<Floats>((words & ((1U << bits) - 1) << position) | exponent);
      out.value = reinterpret_cast<decltype(out.value)>(biased -
                                                        (std::bit_cast<float>(exponent) + (1 << (bits - 1))));
    }
  }

  [[gnu::always_inline]] static void zero_points(Vector& out, Bytes unit, Index lane, Index block) {
    Words words;
    load_into(words, unit + 4 * lane);
    const Ints byte = reinterpret_cast<Ints>(words << (24 - 8 * static_cast<int>(block & 3))) >> 24;
    out.value = reinterpret_cast<decltype(out.value)>(__builtin_convertvector(byte, Floats));
  }
};

/// The job's steps start on a unit, and its columns on a vector.
template <class Isa, mlgo::DataType Type>
class ExpandKernel {
 public:
  [[gnu::always_inline]] static void compute(const ExpandJob job) {
    for (Index tile = 0; tile < job.columns.size(); tile += job.tile_columns) {
      const Index width = std::min(job.tile_columns, round_up(job.columns.size() - tile, panel_columns));
      for (Index i = 0; i < width; i += Isa::lanes) {
        std::byte* to = job.to + tile * job.line_size + i * sum_size;
        if (tile + i < job.columns.size()) {
          expand_vector(job, job.columns.begin + tile + i, to);
        } else {
          // A kernel with wider vectors reads these too.
          for (Index step = 0; step < job.steps.size(); ++step, to += job.tile_columns * sum_size)
            std::fill_n(to, Isa::lanes * sum_size, std::byte{});
        }
      }
    }
  }

 private:
  using Unpack = Unpacker<Isa, Type>;
  using Vector = typename Isa::Vector;

  [[gnu::always_inline]] static void expand_vector(const ExpandJob& job, Index column, std::byte* to) {
    const WeightCoding coding = job.panels.coding;
    const Index lane = column % panel_columns;
    const Bytes panel = job.weights + (column - lane) * job.panels.line_size;
    Vector scale, zero;
    Isa::clear(scale);
    Isa::clear(zero);
    if constexpr (has_scales(Type)) {
      for (Index step = job.steps.begin, block = step / coding.block; step < job.steps.end;
           step = ++block * coding.block) {
        const Bytes scales = panel + scales_offset(coding, Unpack::steps, block);
        Isa::load(scale, scales + 4 * lane);
        if (coding.has_zero_points)
          Unpack::zero_points(zero, panel + zero_points_offset(coding, Unpack::steps, block), lane, block);
        expand_steps(to, job.tile_columns * sum_size,
                     scales + (1 + (step - block * coding.block) / Unpack::steps) * unit_size, lane,
                     std::min(job.steps.end, (block + 1) * coding.block) - step, scale, zero);
      }
    } else {
      expand_steps(to, job.tile_columns * sum_size, panel + job.steps.begin / Unpack::steps * unit_size, lane,
                   job.steps.size(), scale, zero);
    }
  }

  [[gnu::always_inline]] static void expand_steps(std::byte*& to, Index stride, Bytes unit, Index lane,
                                                  Index count, const Vector& scale, const Vector& zero) {
    for (; count > 0; count -= Unpack::steps, unit += unit_size) {
      GRAFT_UNROLLED for (int step = 0; step < Unpack::steps; ++step) {
        if (step >= count) break;
        Vector weights;
        Unpack::weights(weights, unit, lane, step);
        if constexpr (has_scales(Type)) weights.value = (weights.value - zero.value) * scale.value;
        Isa::store(to, weights);
        to += stride;
      }
    }
  }
};

}  // namespace graft::gemm::detail
