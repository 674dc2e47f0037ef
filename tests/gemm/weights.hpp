#pragma once

// Checks small weights against the plain product with what they stand for. It needs no test framework.

#include <gemm/sweep.hpp>

namespace graft::test {

/// Random integers, scales and zero points between guard pages, and the floats that they mean. Scales are
/// powers of two, so sums are exact in any order.
class QuantizedSample {
 public:
  QuantizedSample(Index k, Index n, int bits, Dice& dice)
      : block_(std::array<Index, 7>{0, 16, 32, 48, 128, 256, 320}[dice.roll(7)]),
        blocks_(block_ == 0 ? std::min<Index>(k, 1) : (k + block_ - 1) / block_),
        bytes_((k * n * bits + 7) / 8, Touching::end),
        scales_(blocks_ * n, Touching::end),
        zero_points_(blocks_ * n, Touching::end),
        floats_(k * n),
        weights_{.data = bytes_.values().data(),
                 .rows = k,
                 .columns = n,
                 .bits = bits,
                 .is_signed = dice.one_in(2),
                 .block_size = block_,
                 .scales = gemm::Matrix<const float>{scales_.values().data(), n, blocks_}.transposed()} {
    if (dice.one_in(3)) {
      weights_.row_stride = n;
      weights_.column_stride = 1;
    }
    const int count = 1 << bits, lowest = weights_.is_signed ? -count / 2 : 0;
    weights_.zero_point = lowest + static_cast<int>(dice.one_in(2) ? count / 2 : dice.roll(count));
    if (dice.one_in(2)) weights_.zero_points = {zero_points_.values().data(), blocks_, n};
    for (std::uint8_t& byte : bytes_.values()) byte = dice.value<std::uint8_t>();
    for (float& scale : scales_.values()) scale = std::array{1.0F, -1.0F, 2.0F}[dice.roll(3)];
    for (std::uint8_t& zero : zero_points_.values())
      zero = static_cast<std::uint8_t>(lowest + dice.roll(count));
    for (Index i = 0; i < k * n; ++i) floats_[i] = meaning(i / n, i % n);
  }

  const gemm::QuantizedWeights& weights() const { return weights_; }
  gemm::Matrix<float> floats() { return {floats_.data(), weights_.rows, weights_.columns}; }

 private:
  float meaning(Index row, Index column) const {
    const Index bit = (row * weights_.row_stride + column * weights_.column_stride) * weights_.bits;
    const Index block = block_ == 0 ? 0 : row / block_;
    const int count = 1 << weights_.bits;
    int value = (bytes_.values()[bit / 8] >> bit % 8) % count, zero = weights_.zero_point;
    if (weights_.is_signed && value >= count / 2) value -= count;
    if (weights_.zero_points.data != nullptr) zero = weights_.zero_points(block, column);
    if (weights_.is_signed && zero >= 128) zero -= 256;
    return static_cast<float>(value - zero) * weights_.scales(block, column);
  }

  Index block_, blocks_;
  Guarded<std::uint8_t> bytes_;
  Guarded<float> scales_;
  Guarded<std::uint8_t> zero_points_;
  std::vector<float> floats_;
  gemm::QuantizedWeights weights_;
};

/// With `rounds_a`, each 16 steps of A have a 127, so that rounding to 8 bits changes nothing.
inline std::string check_packed(const gemm::Engine<float>& engine, const gemm::PackedB<float>& packed,
                                gemm::Matrix<float> b, Index m, bool rounds_a, Dice& dice) {
  const Index batch = b.batch > 1 ? b.batch : 1 + dice.roll(2),
              skipped = b.columns > 16 && dice.one_in(3) ? 16 : 0;
  if (b.rows > 0) b.data += skipped * b.column_stride;
  b.columns -= skipped;
  const Sample<float> a(m, b.rows, batch, dice), c(m, b.columns, batch, dice);
  for (Index row = 0; rounds_a && row < m * batch; ++row) {
    for (Index step = 0; step < b.rows; step += 16)
      a.matrix()(row % m, step + dice.roll(std::min<Index>(16, b.rows - step)), row / m) =
          dice.one_in(2) ? 127 : -127;
  }
  const PerLine<float> column_bias(b.columns, batch, dice), row_bias(m, batch, dice);
  gemm::Epilogue<float> epilogue{dice.one_in(2) ? 1 : -0.5F, static_cast<float>(dice.roll(3)),
                                 column_bias.values(), row_bias.values()};
  if (dice.one_in(4)) epilogue.minimum = -20;
  std::vector<float> expected(c.memory().begin(), c.memory().end());
  gemm::Matrix<float> expected_matrix = c.matrix();
  expected_matrix.data = expected.data();
  reference_multiply(a.matrix(), b, expected_matrix, epilogue);

  const gemm::PackedB<float> part = packed.slice(skipped, b.columns);
  const gemm::Choice choice = dice.one_in(5)
                                  ? engine.multiply(engine.pack_a(a.matrix()), part, c.matrix(), epilogue)
                                  : engine.multiply(a.matrix(), part, c.matrix(), epilogue);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const float got = c.memory()[i];
    if (got != expected[i] && !(std::isnan(got) && std::isnan(expected[i])))
      return detail::cat(choice, " at m ", m, ", n ", b.columns, ", k ", b.rows, ": element ", i, " is ", got,
                         ", not ", expected[i]);
  }
  return {};
}

template <class T>
std::string check_short_weights(const gemm::Engine<float>& engine, const gemm::Sizes& sizes, Dice& dice) {
  const Sample<T> b(sizes.k, sizes.n, 1 + dice.roll(2), dice);
  std::vector<float> floats(b.memory().begin(), b.memory().end());
  const gemm::Matrix<T>& m = b.matrix();
  return check_packed(
      engine, engine.pack_b(m),
      {floats.data(), m.rows, m.columns, m.row_stride, m.column_stride, m.batch, m.batch_stride}, sizes.m,
      false, dice);
}

inline std::string check_quantized_weights(const gemm::Engine<float>& engine, const gemm::Sizes& sizes,
                                           int bits, bool quantizes_a, Dice& dice) {
  QuantizedSample b(sizes.k, sizes.n, bits, dice);
  gemm::QuantizedWeights weights = b.weights();
  weights.quantizes_a = quantizes_a;
  return check_packed(engine, engine.pack_b(weights), b.floats(), sizes.m, quantizes_a, dice);
}

/// Each format, on every height of its own kernel, expanded for tiles, and over several blocks and passes.
inline std::string check_every_weight_format(const gemm::Engine<float>& engine) {
  Dice dice(6);
  std::vector<gemm::Sizes> list{{0, 5, 3},     {5, 0, 3},      {3, 19, 0},     {14, 19, 0}, {1, 1, 1},
                                {2, 17, 1101}, {15, 19, 1101}, {14, 150, 300}, {70, 33, 37}};
  for (Index m = 1; m <= 13; ++m) {
    list.push_back({m, 1 + dice.roll(140), 1 + dice.roll(40)});
    list.push_back({m, 16 + 16 * dice.roll(4), 16 + 16 * dice.roll(11)});
  }
  for (const gemm::Sizes& sizes : list) {
    std::string failure = check_short_weights<Half>(engine, sizes, dice);
    failure += check_short_weights<BFloat16>(engine, sizes, dice);
    for (const int bits : {4, 8}) {
      for (const bool quantizes_a : {false, true}) {
        if (const std::string wrong = check_quantized_weights(engine, sizes, bits, quantizes_a, dice);
            !wrong.empty())
          failure += detail::cat(bits, " bits, ", wrong, "; ");
      }
    }
    if (!failure.empty()) return failure;
  }
  return {};
}

/// With each set from `first` on that the processor has.
inline std::string check_weights_on_every_set(gemm::InstructionSet first = {}) {
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (set < first || !is_supported(set)) continue;
    if (std::string failure = check_every_weight_format(gemm::Engine<float>({set})); !failure.empty())
      return failure;
  }
  return {};
}

}  // namespace graft::test
