#include <doctest/doctest.h>

#include <gemm/sweep.hpp>

using namespace graft;

TEST_CASE_TEMPLATE("every variant of each instruction set here matches the reference", T, float, Half,
                   BFloat16, std::uint8_t) {
  std::string checked;
  CHECK(test::check_every_set<T>(checked) == "");
  CHECK(checked.find(gemm::Engine<T>({.sum_in_f16 = true}).device()) != std::string::npos);
  MESSAGE("checked: ", checked);
}

TEST_CASE_TEMPLATE("the built-in choices match the reference on random sizes", T, float, Half, BFloat16,
                   std::int8_t) {
  const gemm::Engine<T> engine;
  test::Dice dice(2);
  for (int round = 0; round < 150; ++round) {
    const gemm::Sizes sizes{dice.roll(40), dice.roll(150), dice.roll(70), 1 + dice.roll(2)};
    REQUIRE(test::check_product(engine, sizes, dice) == "");
  }
  // Several blocks of rows, of columns and of steps.
  for (const gemm::Sizes& sizes :
       {gemm::Sizes{20, 401, 1203}, {1100, 19, 1031}, {1030, 1100, 3}, {12, 1040, 1050}})
    CHECK(test::check_product(engine, sizes, dice) == "");
}

TEST_CASE("a row or two times a transposed B runs as the transposed product") {
  constexpr gemm::Index n = 7, k = 45;
  test::Dice dice(5);
  std::vector<float> values(n * k);
  for (float& value : values) value = dice.value();
  const gemm::Engine<float> engine;
  for (const gemm::Index m : {1, 2}) {
    const gemm::Matrix a{values.data(), m, k}, b = gemm::Matrix{values.data(), n, k}.transposed();
    const gemm::Epilogue<float> epilogue{.column_bias = {values.data(), n},
                                         .row_bias = std::span(values).last(m)};
    std::vector<float> c(m * n), expected(c);
    test::reference_multiply(a, b, {expected.data(), m, n}, epilogue);
    CHECK(engine.multiply(a, b, {c.data(), m, n}, epilogue) == engine.choose(b.transposed(), a.transposed()));
    CHECK(c == expected);
  }
}

TEST_CASE("every f16 value passes through a product unchanged") {
  std::vector<Half> values(1 << 16), copy(values.size());
  for (std::size_t bits = 0; bits < values.size(); ++bits)
    values[bits].bits = static_cast<std::uint16_t>(bits);
  const Half one(1);
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (!is_supported(set)) continue;
    gemm::Engine<Half>({set}).multiply(gemm::Matrix{&one, 1, 1}, gemm::Matrix{values.data(), 1, 1 << 16},
                                       {copy.data(), 1, 1 << 16});
    CHECK(std::equal(values.begin(), values.end(), copy.begin(),
                     [](float x, float y) { return x == y || (std::isnan(x) && std::isnan(y)); }));
  }
}

TEST_CASE("a bf16 result is rounded to nearest once, and keeps a NaN") {
  const std::vector<BFloat16> ones(2, BFloat16(1));
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (!is_supported(set)) continue;
    for (const float addend : {0.5F, 1.0F, 1.5F, 3.0F, HUGE_VALF, test::not_a_number}) {
      const BFloat16 b[]{BFloat16(256), BFloat16(addend)};
      BFloat16 sum;
      gemm::Engine<BFloat16>({set}).multiply(gemm::Matrix{ones.data(), 1, 2}, gemm::Matrix{b, 2, 1},
                                             {&sum, 1, 1});
      CHECK((std::isnan(addend) ? std::isnan(float{sum}) : sum.bits == BFloat16(256 + addend).bits));
    }
  }
}

TEST_CASE("an f16 sum does not stall at 2048") {
  const std::vector<Half> ones(10000, Half(1));
  Half sum;
  gemm::multiply(gemm::Matrix{ones.data(), 1, 10000}, gemm::Matrix{ones.data(), 10000, 1},
                 gemm::Matrix{&sum, 1, 1});
  CHECK(static_cast<float>(sum) == 10000);
}

TEST_CASE("an f16 sum may pass the largest f16 on its way") {
  CHECK(test::check_large_sums(gemm::Engine<Half>()) == "");
}

TEST_CASE("strides may be negative, or zero in an input") {
  const float a[] = {1, 2, 3, 4};
  const float b[] = {10, 20};
  std::vector<float> c(4);
  for (const auto family : {gemm::Family::native, gemm::Family::reshaped}) {
    const auto set = gemm::InstructionSet::portable;
    const gemm::Engine<float> engine({set, test::table_forcing(set, family, {4, 8})});
    engine.multiply(gemm::Matrix{a + 2, 2, 2, -2}, gemm::Matrix{b, 2, 2, 0}, gemm::Matrix{c.data(), 2, 2});
    CHECK(c == std::vector<float>{70, 140, 30, 60});
  }
}
