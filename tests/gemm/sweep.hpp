#pragma once

// Checks kernels against a plain triple loop. It needs no test framework, so that it is quick to
// cross-compile.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <gemm/guarded.hpp>
#include <gemm/tables.hpp>
#include <graft/gemm.hpp>
#include <limits>
#include <string>
#include <vector>

namespace graft::test {

using gemm::Index;

/// A repeatable stream of small numbers.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}
  Index roll(Index sides) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<Index>(state_ >> 33) % sides;
  }
  bool one_in(Index sides) { return roll(sides) == 0; }
  /// Sums of products of such whole numbers are exact in any order, so results must match exactly.
  float value() { return static_cast<float>(roll(15) - 7); }

 private:
  std::uint64_t state_;
};

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// A random matrix in a random layout, between guard pages, with NaN in its gaps.
class Sample {
 public:
  Sample(Index rows, Index columns, Index batch, Dice& dice)
      : matrix_(lay_out(rows, columns, batch, dice)),
        memory_(extent(matrix_), dice.one_in(4) ? Guarded::Touching::start : Guarded::Touching::end) {
    std::fill(memory().begin(), memory().end(), not_a_number);
    matrix_.data = memory().data();
    for (Index item = 0; item < batch; ++item) {
      for (Index i = 0; i < rows * columns; ++i) matrix_(i / columns, i % columns, item) = dice.value();
    }
  }

  const gemm::Matrix<float>& matrix() const { return matrix_; }
  std::span<float> memory() const { return memory_.values(); }

 private:
  static gemm::Matrix<float> lay_out(Index rows, Index columns, Index batch, Dice& dice) {
    const bool transposed = dice.one_in(4);
    if (transposed) std::swap(rows, columns);
    const Index column_stride = dice.one_in(8) ? 2 : 1;
    const Index row_stride = columns * column_stride + dice.roll(2) * 3;
    const gemm::Matrix<float> matrix{
        nullptr, rows, columns, row_stride, column_stride, batch, rows * row_stride + dice.roll(2)};
    return transposed ? matrix.transposed() : matrix;
  }

  static std::size_t extent(const gemm::Matrix<float>& m) {
    if (m.rows * m.columns * m.batch == 0) return 0;
    return 1 + (m.rows - 1) * m.row_stride + (m.columns - 1) * m.column_stride +
           (m.batch - 1) * m.batch_stride;
  }

  gemm::Matrix<float> matrix_;
  Guarded memory_;
};

/// No bias, a shared one, or one for each product.
class BiasSample {
 public:
  BiasSample(Index lines, Index batch, Dice& dice)
      : memory_(dice.one_in(2) ? 0 : lines * (dice.one_in(2) ? 1 : batch), Guarded::Touching::end) {
    for (float& value : memory_.values()) value = dice.value();
  }
  std::span<const float> values() const { return memory_.values(); }

 private:
  Guarded memory_;
};

inline void reference_multiply(const gemm::Matrix<float>& a, const gemm::Matrix<float>& b,
                               const gemm::Matrix<float>& c, const gemm::Epilogue<float>& epilogue) {
  const auto bias = [](std::span<const float> values, Index index) {
    return values.empty() ? 0 : values[index % std::ssize(values)];
  };
  for (Index item = 0; item < c.batch; ++item) {
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = 0; j < c.columns; ++j) {
        float sum = 0;
        for (Index p = 0; p < a.columns; ++p)
          sum += a(i, p, a.batch == 1 ? 0 : item) * b(p, j, b.batch == 1 ? 0 : item);
        sum = epilogue.alpha * sum + (epilogue.beta == 0 ? 0 : epilogue.beta * c(i, j, item));
        sum += bias(epilogue.column_bias, item * c.columns + j) + bias(epilogue.row_bias, item * c.rows + i);
        c(i, j, item) = std::clamp(sum, epilogue.minimum, epilogue.maximum);
      }
    }
  }
}

/// Multiplies with each operand in place or packed ahead, at random.
inline gemm::Choice multiply_somehow(const gemm::Engine<float>& engine, const gemm::Matrix<float>& a,
                                     const gemm::Matrix<float>& b, const gemm::Matrix<float>& c,
                                     const gemm::Epilogue<float>& epilogue, Dice& dice) {
  switch (dice.roll(8)) {
    case 0: return engine.multiply(engine.pack_a(a, b.columns), b, c, epilogue);
    case 1: return engine.multiply(a, engine.pack_b(b), c, epilogue);
    case 2: return engine.multiply(engine.pack_a(a, 1), engine.pack_b(b), c, epilogue);
    default: return engine.multiply(a, b, c, epilogue);
  }
}

/// One product with random layouts and epilogue. Returns what went wrong, or nothing.
inline std::string check_product(const gemm::Engine<float>& engine, const gemm::Sizes& sizes, Dice& dice) {
  const Index shared = dice.roll(3);
  const Sample a(sizes.m, sizes.k, shared == 0 ? 1 : sizes.batch, dice);
  const Sample b(sizes.k, sizes.n, shared == 1 ? 1 : sizes.batch, dice);
  const Sample c(sizes.m, sizes.n, sizes.batch, dice);
  const BiasSample column_bias(sizes.n, sizes.batch, dice);
  const BiasSample row_bias(sizes.m, sizes.batch, dice);
  gemm::Epilogue<float> epilogue{dice.one_in(2) ? 1 : -0.5F, static_cast<float>(dice.roll(3)),
                                 column_bias.values(), row_bias.values()};
  if (dice.one_in(3)) epilogue.minimum = -20;
  if (dice.one_in(3)) epilogue.maximum = 30;
  if (epilogue.beta == 0) std::fill(c.memory().begin(), c.memory().end(), not_a_number);

  std::vector<float> expected(c.memory().begin(), c.memory().end());
  gemm::Matrix<float> expected_matrix = c.matrix();
  expected_matrix.data = expected.data();
  reference_multiply(a.matrix(), b.matrix(), expected_matrix, epilogue);
  const gemm::Choice choice = multiply_somehow(engine, a.matrix(), b.matrix(), c.matrix(), epilogue, dice);

  for (std::size_t i = 0; i < expected.size(); ++i) {
    const float got = c.memory()[i];
    if (got != expected[i] && !(std::isnan(got) && std::isnan(expected[i])))
      return detail::cat(choice, " at m ", sizes.m, ", n ", sizes.n, ", k ", sizes.k, ", batch ", sizes.batch,
                         ": element ", i, " is ", got, ", not ", expected[i]);
  }
  return {};
}

/// Sizes that reach each edge kernel of the tile, each empty dimension, and more than one of each cache
/// block.
inline std::vector<gemm::Sizes> awkward_sizes(gemm::Tile tile, Dice& dice) {
  std::vector<gemm::Sizes> list{{0, 5, 3},     {5, 0, 3},     {7, 19, 0, 2}, {5, 5, 3, 0}, {1, 1, 1},
                                {13, 35, 801}, {2, 531, 397}, {2101, 3, 5},  {1, 9, 4201}};
  for (Index m = 1; m <= 2 * tile.rows + 1; ++m) {
    for (Index n = 4; n <= tile.columns + 8; n += 4) {
      list.push_back({m, n, 1 + dice.roll(11)});
      list.push_back({m, n - 1 - dice.roll(3), 1 + dice.roll(11), 1 + dice.roll(3)});
    }
  }
  return list;
}

inline std::string check_nan_survives_clamp(const gemm::Engine<float>& engine) {
  const float one = 1;
  float result = 0;
  engine.multiply(gemm::Matrix{&not_a_number, 1, 1}, gemm::Matrix{&one, 1, 1}, gemm::Matrix{&result, 1, 1},
                  {.minimum = 0, .maximum = 6});
  return std::isnan(result) ? "" : detail::cat("a clamped NaN became ", result);
}

/// Checks each tile in each family. `make_engine` takes Options. Returns the first failure, or nothing.
inline std::string check_every_variant(gemm::InstructionSet set, const auto& make_engine) {
  Dice dice(1);
  const gemm::Engine<float> plain = make_engine({.instruction_set = set});
  for (const gemm::Tile tile : plain.tiles()) {
    for (const auto family :
         {gemm::Family::native, gemm::Family::reshaped_only_rhs, gemm::Family::reshaped}) {
      const gemm::Engine<float> engine = make_engine({set, table_forcing(set, family, tile)});
      const gemm::Choice wanted{set, family, tile};
      if (engine.choose({9, 9, 9}) != wanted) return detail::cat("could not force ", wanted);
      for (const gemm::Sizes& sizes : awkward_sizes(tile, dice)) {
        if (std::string failure = check_product(engine, sizes, dice); !failure.empty()) return failure;
      }
    }
  }
  return check_nan_survives_clamp(plain);
}

}  // namespace graft::test
