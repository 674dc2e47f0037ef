#include <doctest/doctest.h>

#include <gemm/weights.hpp>
#include <support/errors.hpp>

using namespace graft;
using gemm::Index;
using gemm::Matrix;

namespace {

/// Ones, in columns of one block each.
gemm::QuantizedWeights unit_weights(const std::vector<std::uint8_t>& column, Index columns,
                                    const float& scale) {
  return {.data = column.data(),
          .rows = std::ssize(column),
          .columns = columns,
          .column_stride = 0,
          .scales = {&scale, 1, columns, 0, 0}};
}

}  // namespace

TEST_CASE("every variant of each format of weights matches the reference") {
  CHECK(test::check_weights_on_every_set() == "");
}

TEST_CASE("weights that several threads share match the reference") {
  const gemm::Engine<float> engine({.threads = {3}});
  test::Dice dice(7);
  for (const gemm::Sizes& sizes : {gemm::Sizes{1, 1203, 301}, {101, 103, 105}, {601, 7, 261}}) {
    CHECK(test::check_short_weights<Half>(engine, sizes, dice) == "");
    for (const bool quantizes_a : {false, true})
      CHECK(test::check_quantized_weights(engine, sizes, 4, quantizes_a, dice) == "");
  }
}

TEST_CASE("A is rounded only on request, to the nearest 127th of its block's largest") {
  const std::vector<std::uint8_t> ones(2, 1);
  const float scale = 1;
  gemm::QuantizedWeights weights = unit_weights(ones, 1, scale);
  const auto product = [&](float first, float second) {
    const gemm::Engine<float> engine;
    const float a[]{first, second};
    float c = 0;
    engine.multiply(Matrix{a, 1, 2}, engine.pack_b(weights), Matrix{&c, 1, 1});
    return c;
  };
  CHECK(product(254, 2.75F) == 256.75F);
  weights.quantizes_a = true;
  CHECK(product(254, 2.75F) == 256);
  CHECK(product(254, 3.25F) == 258);
  CHECK(product(0, 0) == 0);
  CHECK(std::isnan(product(1, test::not_a_number)));
  CHECK(!std::isfinite(product(1, HUGE_VALF)));
}

TEST_CASE("a table picks the family and the tile for small weights") {
  constexpr auto set = gemm::InstructionSet::portable;
  const std::vector<std::uint8_t> ones(9, 1);
  const float scale = 1;
  const auto chosen = [&](Index rows, const std::optional<mlgo::Table>& table) {
    const gemm::Engine<float> engine({set, table});
    return to_string(
        engine.choose(Matrix<float>{nullptr, rows, 9}, engine.pack_b(unit_weights(ones, 9, scale))));
  };
  const auto forcing = [&](gemm::Family family, mlgo::DataType type) {
    return test::table_forcing(set, family, {1, 16}, false, type);
  };
  CHECK(chosen(1, {}) == "portable native 4x16");
  CHECK(chosen(99, {}) == "portable reshaped-only-rhs 4x8");
  CHECK(chosen(99, forcing(gemm::Family::native, mlgo::DataType::f32_q8)) == "portable native 4x16");
  CHECK(chosen(2, forcing(gemm::Family::reshaped, mlgo::DataType::f32_q8)) == "portable reshaped 1x16");
  CHECK(chosen(99, forcing(gemm::Family::native, mlgo::DataType::f32_q4)) ==
        "portable reshaped-only-rhs 4x8");
}

TEST_CASE("weights that do not fit together are refused in one line") {
  const std::vector<std::uint8_t> ones(40, 1);
  const float scale = 1;
  const auto refusal = [&](const auto& change) {
    gemm::QuantizedWeights weights = unit_weights(ones, 3, scale);
    change(weights);
    return test::error_of([&] { gemm::Engine<float>().pack_b(weights); });
  };
  CHECK(refusal([](auto&) {}) == "no error");
  CHECK(refusal([](auto& b) { b.bits = 2; }) == "weights have 4 or 8 bits, not 2");
  CHECK(refusal([](auto& b) { b.block_size = 24; }) ==
        "a block has a multiple of 16 rows, or all of them, and not 24");
  CHECK(refusal([](auto& b) { b.block_size = 16; }) ==
        "the scales must be 3x3, one for each block of each column, and are 1x3");
  CHECK(refusal([](auto& b) { b.scales.data = nullptr; }) == test::has("and are missing"));
  CHECK(refusal([](auto& b) { b.zero_point = -1; }) == "B's zero points must be from 0 to 255, not -1");
  CHECK(refusal([](auto& b) { b.data = nullptr; }) == "B has elements but its data is null");
  CHECK(refusal([](auto& b) { b.row_stride = -1; }) == "quantised weights cannot have a negative stride");
}
