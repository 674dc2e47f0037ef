#include <doctest/doctest.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <graft/mlgo.hpp>
#include <limits>
#include <random>
#include <string>

using graft::mlgo::detail::nearest_float;

static_assert(nearest_float("16777217.") == 16777216.0F);
static_assert(nearest_float("16777217.0000000001") == 16777218.0F);
static_assert(nearest_float("0.1") == 0.1F);
static_assert(nearest_float(".") == 0);
static_assert(nearest_float("0.0000000000000000000000000000000000000000000014") ==
              std::numeric_limits<float>::denorm_min());
static_assert(nearest_float("0.00000000000000000000000000000000000000000000000001") == 0);
static_assert(nearest_float("9999999999999999999999999999999999999999999") ==
              std::numeric_limits<float>::max());

namespace {

std::string exact_text(double value) {
  std::array<char, 400> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, 240).ptr};
}

}  // namespace

TEST_CASE("thresholds round as the C library does, at ties and beside them") {
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    const auto bits = static_cast<std::uint32_t>(round < 4 ? round : random() % 0x7f7fffff);
    const auto low = std::bit_cast<float>(bits);
    const double middle = (static_cast<double>(low) + std::bit_cast<float>(bits + 1)) / 2;
    const std::string tie = exact_text(middle);
    for (const std::string& text :
         {tie, "00" + tie + "1", exact_text(std::nextafter(middle, 0)), tie.substr(0, 1 + random() % 60),
          graft::mlgo::detail::threshold_text(low)}) {
      CAPTURE(text);
      REQUIRE(nearest_float(text) == std::strtof(text.c_str(), nullptr));
    }
    REQUIRE(nearest_float(graft::mlgo::detail::threshold_text(low)) == low);
  }
}
