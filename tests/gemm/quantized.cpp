#include <doctest/doctest.h>

#include <array>
#include <gemm/reference.hpp>
#include <support/errors.hpp>
#include <vector>

using namespace graft;
using gemm::Matrix;
using gemm::Multiplier;

namespace {

/// Passes one sum through each instruction set's requantisation, as the bias of an empty product.
void check_requantized(std::int32_t sum, double factor, int expected) {
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (!is_supported(set)) continue;
    std::int8_t c = 0;
    gemm::Engine<std::int8_t>({set}).multiply(Matrix<std::int8_t>{nullptr, 1, 0},
                                              Matrix<std::int8_t>{nullptr, 0, 1}, {&c, 1, 1},
                                              {.multiplier = Multiplier(factor), .column_bias = {&sum, 1}});
    CHECK(static_cast<int>(c) == expected);
  }
}

}  // namespace

TEST_CASE("a multiplier is a mantissa and a shift") {
  const auto parts = [](double factor) {
    return std::pair(Multiplier(factor).mantissa(), Multiplier(factor).shift());
  };
  CHECK(parts(1) == std::pair(Multiplier().mantissa(), Multiplier().shift()));
  CHECK(parts(0.75 / 8) == std::pair(3 << 29, 3));
  CHECK(parts(1 - 1e-12) == std::pair(1 << 30, -1));
  CHECK(parts(0) == std::pair(0, 0));
  CHECK(parts(1e-30) == std::pair(0, 0));
  CHECK(test::error_of([] { return Multiplier(-1); }) == test::has("a multiplier must be at least 0"));
}

TEST_CASE("requantisation rounds twice, as Arm Compute Library's reference does") {
  check_requantized(5, 0.5, 3);
  check_requantized(-5, 0.5, -2);
  check_requantized(6, 0.25, 2);
  check_requantized(-6, 0.25, -2);
  check_requantized(-5, 0.25, -1);
  check_requantized(1, 0.25, 1);
}

TEST_CASE("requantisation saturates at the ends of 32 bits") {
  for (const double factor : {0.999999, 1.0, 4.0, 0x1p28}) {
    check_requantized(INT32_MAX, factor, 127);
    check_requantized(INT32_MIN, factor, -128);
  }
  check_requantized(INT32_MIN, 0x1p-32, -1);
  check_requantized(INT32_MAX, 0x1p-25, 64);
}

TEST_CASE("the largest products of bytes do not saturate") {
  constexpr gemm::Index size = 20, depth = 33025;
  const std::vector<std::uint8_t> a(size * depth, 255);
  const std::vector<std::int8_t> b(depth * size, -128);
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (!is_supported(set)) continue;
    std::vector<std::int32_t> c(size * size);
    gemm::Engine<std::uint8_t>({set}).multiply_to_sums(Matrix{a.data(), size, depth},
                                                       Matrix{b.data(), depth, size}, {c.data(), size, size},
                                                       {.b_zero_point = 127});
    CHECK(c == std::vector<std::int32_t>(c.size(), static_cast<std::int32_t>(-depth * 255 * 255)));
  }
}

TEST_CASE("a requantisation that does not fit is refused in one line") {
  std::array<std::uint8_t, 8> bytes{};
  const std::array<std::int8_t, 4> weights{};
  const std::array<Multiplier, 3> three;
  const std::span two(three.data(), 2);
  const auto refusal = [&](const gemm::Requantization& epilogue) {
    return test::error_of([&] {
      gemm::multiply(Matrix{bytes.data(), 2, 2}, Matrix{weights.data(), 2, 2}, Matrix{&bytes[4], 2, 2},
                     epilogue);
    });
  };
  CHECK(refusal({255, -128, 255}) == "no error");
  CHECK(refusal({.a_zero_point = -1}) == "A's zero point must be from 0 to 255, not -1");
  CHECK(refusal({.b_zero_point = 128}) == "B's zero point must be from -128 to 127, not 128");
  CHECK(refusal({.c_zero_point = 256}) == "C's zero point must be from 0 to 255, not 256");
  CHECK(refusal({.column_multipliers = three}) == "there are 3 column multipliers but C has 2 columns");
  CHECK(refusal({.column_multipliers = two, .row_multipliers = two}) ==
        "there are multipliers for both columns and rows");
}
