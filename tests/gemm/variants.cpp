#include <doctest/doctest.h>

#include <gemm/sweep.hpp>

using namespace graft;

TEST_CASE("every variant of each instruction set here matches the reference") {
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    if (!is_supported(set)) {
      MESSAGE("skipped: this processor has no ", std::string(to_string(set)));
      continue;
    }
    CHECK(test::check_every_variant(
              set, [](const gemm::Options& options) { return gemm::Engine<float>(options); }) == "");
  }
}

TEST_CASE("the built-in choices match the reference on random sizes") {
  const gemm::Engine<float> engine;
  test::Dice dice(2);
  for (int round = 0; round < 150; ++round) {
    const gemm::Sizes sizes{dice.roll(40), dice.roll(150), dice.roll(40), 1 + dice.roll(2)};
    REQUIRE(test::check_product(engine, sizes, dice) == "");
  }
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
