#pragma once

// Checks kernels against the reference. It needs no test framework, so that it is quick to cross-compile.

#include <algorithm>
#include <cmath>
#include <gemm/reference.hpp>
#include <gemm/samples.hpp>
#include <gemm/tables.hpp>
#include <string>
#include <vector>

namespace graft::test {

/// Multiplies with each operand in place or packed ahead, at random.
template <class T, class A, class B, class C>
gemm::Choice multiply_somehow(const gemm::Engine<T>& engine, const gemm::Matrix<A>& a,
                              const gemm::Matrix<B>& b, const gemm::Matrix<C>& c, const auto& epilogue,
                              Dice& dice) {
  using Engine = gemm::Engine<T>;
  const Index way = dice.roll(8);
  const auto packed_a = way == 0 || way == 2 ? engine.pack_a(a) : gemm::PackedA<A>();
  const auto packed_b = way == 1 || way == 2 ? engine.pack_b(b) : gemm::PackedB<B>();
  const auto left = way == 0 || way == 2 ? typename Engine::A(packed_a) : typename Engine::A(a);
  const auto right = way == 1 || way == 2 ? typename Engine::B(packed_b) : typename Engine::B(b);
  if constexpr (sizeof(C) > sizeof(T)) {
    return engine.multiply_to_sums(left, right, c, epilogue);
  } else {
    return engine.multiply(left, right, c, epilogue);
  }
}

/// One product with random layouts. Returns what went wrong, or nothing.
template <class A, class B, class C, class T>
std::string check_with(const gemm::Engine<T>& engine, const gemm::Sizes& sizes, const auto& epilogue,
                       Dice& dice) {
  const Index shared = dice.roll(3);
  const Sample<A> a(sizes.m, sizes.k, shared == 0 ? 1 : sizes.batch, dice);
  const Sample<B> b(sizes.k, sizes.n, shared == 1 ? 1 : sizes.batch, dice);
  const Sample<C> c(sizes.m, sizes.n, sizes.batch, dice);
  if constexpr (!gemm::Quantized<T>) {
    if (epilogue.beta == 0) std::fill(c.memory().begin(), c.memory().end(), filler<C>());
  }
  std::vector<C> expected(c.memory().begin(), c.memory().end());
  gemm::Matrix<C> expected_matrix = c.matrix();
  expected_matrix.data = expected.data();
  reference_multiply(a.matrix(), b.matrix(), expected_matrix, epilogue);
  const gemm::Choice choice = multiply_somehow(engine, a.matrix(), b.matrix(), c.matrix(), epilogue, dice);

  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double got = c.memory()[i], wanted = expected[i];
    if (got != wanted && !(std::isnan(got) && std::isnan(wanted)))
      return detail::cat(gemm::detail::Element<T>::data_type, " ", choice, " at m ", sizes.m, ", n ", sizes.n,
                         ", k ", sizes.k, ", batch ", sizes.batch, ": element ", i, " is ", got, ", not ",
                         wanted);
  }
  return {};
}

/// One product with a random epilogue as well.
template <class C, class T>
std::string check_floats(const gemm::Engine<T>& engine, const gemm::Sizes& sizes, Dice& dice) {
  const PerLine<C> column_bias(sizes.n, sizes.batch, dice), row_bias(sizes.m, sizes.batch, dice);
  gemm::Epilogue<C> epilogue{dice.one_in(2) ? 1 : -0.5F, static_cast<float>(dice.roll(3)),
                             column_bias.values(), row_bias.values()};
  if (dice.one_in(3)) epilogue.minimum = -20;
  if (dice.one_in(3)) epilogue.maximum = 30;
  return check_with<T, T, C>(engine, sizes, epilogue, dice);
}

template <class T>
std::string check_product(const gemm::Engine<T>& engine, const gemm::Sizes& sizes, Dice& dice) {
  return dice.one_in(2) ? check_floats<float>(engine, sizes, dice) : check_floats<T>(engine, sizes, dice);
}

template <class A, class B, class C, class T>
std::string check_bytes(const gemm::Engine<T>& engine, const gemm::Sizes& sizes, Dice& dice) {
  const PerLine<std::int32_t> column_bias(sizes.n, sizes.batch, dice), row_bias(sizes.m, sizes.batch, dice);
  const bool by_rows = dice.one_in(2);
  const PerLine<gemm::Multiplier> multipliers(by_rows ? sizes.m : sizes.n, sizes.batch, dice);
  // The kernels skip work for a zero point of 0 or 128.
  const auto zero_point = [&]<class Value>(Value) -> std::int32_t {
    return dice.one_in(3) ? static_cast<Value>(128 * dice.roll(2)) : dice.value<Value>();
  };
  gemm::Requantization epilogue{zero_point(A{}), zero_point(B{}), zero_point(T{}),
                                dice.value<gemm::Multiplier>()};
  (by_rows ? epilogue.row_multipliers : epilogue.column_multipliers) = multipliers.values();
  epilogue.column_bias = column_bias.values();
  epilogue.row_bias = row_bias.values();
  if (dice.one_in(4)) epilogue.minimum = 10;
  if (dice.one_in(4)) epilogue.maximum = 100;
  return check_with<A, B, C>(engine, sizes, epilogue, dice);
}

/// Bytes also get random signedness, and half of the time 32-bit sums, in which no error can hide.
template <gemm::Quantized T>
std::string check_product(const gemm::Engine<T>& engine, const gemm::Sizes& sizes, Dice& dice) {
  using Other = std::conditional_t<std::is_signed_v<T>, std::uint8_t, std::int8_t>;
  switch (dice.roll(4)) {
    case 0: return check_bytes<T, T, T>(engine, sizes, dice);
    case 1: return check_bytes<Other, T, T>(engine, sizes, dice);
    case 2: return check_bytes<T, Other, std::int32_t>(engine, sizes, dice);
    default: return check_bytes<Other, Other, std::int32_t>(engine, sizes, dice);
  }
}

/// Sizes that reach each edge kernel of the tile, each empty dimension, the dot products, and more than one
/// of each cache block.
inline std::vector<gemm::Sizes> awkward_sizes(gemm::Tile tile, Dice& dice) {
  std::vector<gemm::Sizes> list{{0, 5, 3},     {5, 0, 3},    {7, 19, 0, 2},  {5, 5, 3, 0},
                                {1, 1, 1},     {13, 1, 77},  {9, 18, 70, 2}, {8, 17, 1101},
                                {2, 531, 597}, {2101, 3, 5}, {1, 9, 4201},   {1, 16411, 2}};
  for (const Index tiles : {1, 2, 3}) {
    list.push_back({2 * tile.rows + tiles, tiles * tile.columns, 21, tiles});
    list.push_back({tile.rows + 1 - tiles * tile.rows / 4, tile.columns + 3, 64 * tiles + dice.roll(9)});
  }
  for (Index m = 1; m <= 2 * tile.rows + 1; ++m) {
    // Past the first of a tall tile's heights, two strips share the rows, and fewer widths will do.
    for (Index n = 4; n <= tile.columns + 8; n += m > std::max<Index>(tile.rows, 13) ? 20 : 4) {
      list.push_back({m, n, 1 + dice.roll(40)});
      list.push_back({m, n - 1 - dice.roll(3), 1 + dice.roll(19), 1 + dice.roll(3)});
    }
  }
  return list;
}

template <class T>
std::string check_nan_survives_clamp(const gemm::Engine<T>& engine) {
  if constexpr (!gemm::Quantized<T>) {
    const T nan(not_a_number), one(1.0F);
    T result{};
    engine.multiply(gemm::Matrix{&nan, 1, 1}, gemm::Matrix{&one, 1, 1}, gemm::Matrix{&result, 1, 1},
                    {.minimum = 0, .maximum = 6});
    if (!std::isnan(static_cast<float>(result))) return "a clamped NaN became a number";
  }
  return {};
}

template <class T>
std::string check_slices(const gemm::Engine<T>& engine, Dice& dice) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, BFloat16>) {
    constexpr Index m = 13, n = 101, k = 37;
    std::vector<T> a(m * k), b(k * n), whole(m * n), sliced(m * n);
    for (std::vector<T>* values : {&a, &b}) std::ranges::generate(*values, [&] { return dice.value<T>(); });
    const gemm::Matrix rows{a.data(), m, k}, weights{b.data(), k, n};
    reference_multiply(rows, weights, gemm::Matrix{whole.data(), m, n});
    const gemm::PackedB<T> packed = engine.pack_b(weights);
    for (const auto& [first, count] : {std::pair<Index, Index>{0, 16}, {16, 64}, {80, 21}})
      engine.multiply(rows, packed.slice(first, count), gemm::Matrix{sliced.data() + first, m, count, n});
    if (!std::ranges::equal(whole, sliced, [](float x, float y) { return x == y; }))
      return detail::cat(engine.device(), " multiplies slices of B wrongly");
  }
  return {};
}

/// Each product and each partial sum is too large for f16, and each result is not.
inline std::string check_large_sums(const gemm::Engine<Half>& engine) {
  constexpr Index m = 7, n = 37, k = 64;
  const std::vector<Half> a(m * k, Half(512)), b(k * n, Half(256));
  std::vector<Half> c(m * n);
  const gemm::Choice choice = engine.multiply(gemm::Matrix{a.data(), m, k}, gemm::Matrix{b.data(), k, n},
                                              gemm::Matrix{c.data(), m, n}, {.alpha = 0x1p-10F});
  for (const float sum : c) {
    if (sum != 8192) return detail::cat(choice, " sums to ", sum, ", not 8192");
  }
  return {};
}

/// Checks each tile in each family that it has, of the engine that `make_engine` makes with such options.
/// Returns the first failure, or nothing.
template <class T>
std::string check_every_variant(gemm::Options options, const auto& make_engine) {
  Dice dice(1);
  const gemm::Engine<T> plain = make_engine(options);
  for (const gemm::Tile tile : plain.tiles()) {
    for (const auto family :
         {gemm::Family::native, gemm::Family::reshaped_only_rhs, gemm::Family::reshaped}) {
      options.table = table_forcing(plain.device(), family, tile, false, gemm::detail::Element<T>::data_type);
      const gemm::Engine<T> engine = make_engine(options);
      const gemm::Choice choice = engine.choose({9, 9, 9});
      if (choice.family > family && choice.family_fallback == gemm::Fallback::operand_layout) continue;
      if (to_string(choice) != detail::cat(plain.device(), " ", family, " ", tile))
        return detail::cat("could not force ", family, " ", tile);
      for (const gemm::Sizes& sizes : awkward_sizes(tile, dice)) {
        if (std::string failure = check_product(engine, sizes, dice); !failure.empty()) return failure;
      }
      if (std::string failure = check_slices(engine, dice); !failure.empty()) return failure;
    }
  }
  return check_nan_survives_clamp(plain);
}

template <class T>
std::string check_every_variant(const gemm::Options& options) {
  return check_every_variant<T>(options, [](const gemm::Options& own) { return gemm::Engine<T>(own); });
}

/// Checks the built-in kernels of each set from `first` on that the processor has, and lists those sets in
/// `checked`.
template <class T>
std::string check_every_set(std::string& checked, gemm::InstructionSet first = {}) {
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (set < first || !is_supported(set) || gemm::Engine<T>({set}).instruction_set() != set) continue;
    checked += detail::cat(checked.empty() ? "" : " ", set);
    if (std::string failure = check_every_variant<T>({set}); !failure.empty()) return failure;
  }
  return {};
}

}  // namespace graft::test
