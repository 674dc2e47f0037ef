#pragma once

// Dense layers whose weights stay at 4 or 8 bits, and are widened in registers.

#include <graft/runtime/detail/opencl/finishing.hpp>

namespace graft::detail::fast::on_opencl {

/// A word holds as many steps of one filter as fit, unsigned and the earliest lowest. Each block has a row of
/// scales, and one of zero points if they vary. A CPU's work-item reads its panel from end to end; elsewhere
/// neighbouring work-items read neighbouring words.
class SmallWeights {
 public:
  SmallWeights(const gemm::QuantizedWeights& weights, const Target& target)
      : bits_(weights.bits),
        depth_(weights.rows),
        block_(weights.block_size > 0 ? std::min(weights.block_size, depth_) : depth_),
        width_(target.facts().is_cpu ? target.lanes() * (target.lanes() == 16 ? 4 : 2) : target.lanes()),
        padded_(round_up(weights.columns, width_)),
        by_panels_(target.facts().is_cpu),
        has_zero_points_(weights.zero_points.data != nullptr) {
    const Index steps = 32 / bits_, lift = weights.is_signed ? 1 << (bits_ - 1) : 0;
    const auto* const bytes = static_cast<const std::uint8_t*>(weights.data);
    words_ = laid_out<std::uint32_t>(
        divide_up(depth_, steps), weights.columns, target, [&](Index row, Index column) {
          std::uint32_t word = 0;
          for (Index step = std::min(depth_, (row + 1) * steps); step-- > row * steps;) {
            const Index at = step * weights.row_stride + column * weights.column_stride;
            const int level = bits_ == 8 ? bytes[at] : bytes[at / 2] >> at % 2 * 4 & 15;
            word = word << bits_ | static_cast<std::uint32_t>(level ^ lift);
          }
          return word;
        });
    const Index blocks = divide_up(depth_, block_);
    scales_ = laid_out<float>(blocks, weights.columns, target,
                              [&](Index row, Index column) { return weights.scales(row, column); });
    zero_point_ = static_cast<float>(weights.zero_point + lift);
    zero_points_ = !has_zero_points_
                       ? scales_
                       : laid_out<float>(blocks, weights.columns, target, [&](Index row, Index column) {
                           const std::uint8_t stored = weights.zero_points(row, column);
                           return static_cast<float>(
                               weights.is_signed ? static_cast<std::int8_t>(stored) + lift : stored);
                         });
  }

  Routine routine(const Linear& op, const Request& request, const Target& target) const {
    const Index n = op.layout.filters, m = request.result().size() / n, height = m <= 2 ? 1 : 4;
    KernelText kernel(target, target.lanes());
    add_finish(kernel, op, request);
    kernel.define("BITS", bits_)
        .define("M0", height)
        .define("N0", width_)
        .define("HAS_ZERO_POINTS", has_zero_points_);
    kernel.operand("from", 0)
        .memory("global const uint* words", words_)
        .memory("global const float* scales", scales_);
    kernel.memory("global const float* zero_points", zero_points_).real("zero_point", zero_point_);
    kernel.number("m", m)
        .number("n", n)
        .number("k", depth_)
        .number("block", block_)
        .define("BY_PANELS", by_panels_);
    const Index panels = padded_ / width_, strips = divide_up(m, height);
    const Launch launch =
        kernel.on(by_panels_ ? driver::Grid{strips, panels, 1} : driver::Grid{panels, strips, 1}, body);
    return launching(cat("product on weights of ", bits_, " bits"), {launch});
  }

 private:
  template <class T>
  cl::Buffer laid_out(Index rows, Index columns, const Target& target, const auto& element) const {
    std::vector<T> all(static_cast<std::size_t>(rows * padded_));
    for (Index column = 0; column < columns; ++column) {
      T* const first = all.data() + (by_panels_ ? column / width_ * width_ * rows + column % width_ : column);
      for (Index row = 0; row < rows; ++row)
        first[row * (by_panels_ ? width_ : padded_)] = element(row, column);
    }
    return target.upload<T>(all);
  }

  static constexpr const char* body = R"cl(
#define STEPS (32 / BITS)
#define PARTS (N0 / W)
#define EACH_PART UNROLL for (int part = 0; part < PARTS; ++part)
#define EACH_OF_TILE UNROLL for (int i = 0; i < M0; ++i)
  const int first_row = get_global_id(BY_PANELS ? 0 : 1) * M0, first_column = get_global_id(BY_PANELS ? 1 : 0) * N0;
  if (first_row >= m || first_column >= n) return;
  const int stride = BY_PANELS ? N0 : (n + N0 - 1) / N0 * N0;
  words += first_column * (BY_PANELS ? (k + STEPS - 1) / STEPS : 1);
  int of_block = first_column * (BY_PANELS ? (k + block - 1) / block : 1);
  global const float* rows[M0];
  EACH_OF_TILE rows[i] = from + min(first_row + i, m - 1) * k;
  Floats totals[M0][PARTS];
  EACH_OF_TILE EACH_PART totals[i][part] = 0;
  for (int step = 0; step < k; of_block += stride) {
    const int end = min(step + block, k);
    Floats sums[M0][PARTS], zeros[PARTS];
    EACH_OF_TILE EACH_PART sums[i][part] = 0;
    EACH_PART zeros[part] = HAS_ZERO_POINTS ? LOAD(W, zero_points + of_block + part * W) : (Floats)zero_point;
    for (; step + STEPS <= end; step += STEPS, words += stride) {
      UNROLL for (int j = 0; j < STEPS; ++j) EACH_PART {
        // Under the right exponent, the field counts ones in a float's mantissa.
        const int position = j * BITS % 16;
        const uint exponent = (150u - position) << 23;
        const WIDE(uint, W) word = LOAD(W, words + part * W) >> (j * BITS - position);
        const Floats level = JOIN(as_, float, W)(word & ((1u << BITS) - 1) << position | exponent);
        const Floats weight = level - (as_float(exponent) + zeros[part]);
        EACH_OF_TILE sums[i][part] += rows[i][step + j] * weight;
      }
    }
    for (int shift = 0; step < end; ++step, shift += BITS) EACH_PART {
      const Floats weight = CONVERT(float, W, LOAD(W, words + part * W) >> shift & (1u << BITS) - 1) - zeros[part];
      EACH_OF_TILE sums[i][part] += rows[i][step] * weight;
    }
    EACH_OF_TILE EACH_PART totals[i][part] += sums[i][part] * LOAD(W, scales + of_block + part * W);
  }
  Floats tile[M0][PARTS];
  EACH_OF_TILE EACH_PART tile[i][part] = totals[i][part];
  for (int i = 0; i < min(M0, m - first_row); ++i) {
    for (int part = 0, channel = first_column; part < PARTS && channel < n; ++part, channel += W) {
      const int count = n - channel, at = (first_row + i) * n + channel;
      FINISH(tile[i][part]);
    }
  })cl";

  int bits_;
  Index depth_, block_, width_, padded_;
  bool by_panels_, has_zero_points_;
  float zero_point_ = 0;
  cl::Buffer words_, scales_, zero_points_;
};

}  // namespace graft::detail::fast::on_opencl
