#pragma once

// Decimal text to the nearest binary32, ties to even. std::from_chars is not constexpr, and going through a
// double rounds twice.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace graft::mlgo::detail {

/// Has the digits to hold exactly any point halfway between two floats.
class FixedPoint {
 public:
  /// significand * 2^exponent.
  constexpr FixedPoint(std::uint32_t significand, int exponent) {
    for (std::size_t i = whole_digits; significand != 0; significand /= 10)
      digits_[--i] = static_cast<int>(significand % 10);
    for (; exponent > 0; --exponent) double_it();
    for (; exponent < 0; ++exponent) halve_it();
  }

  /// Negative, zero or positive as `text`, which must be below 10^40, is below, at or above this number.
  constexpr int compare_text(std::string_view text) const {
    while (text.starts_with('0')) text.remove_prefix(1);
    std::size_t point = 0;
    while (point < text.size() && text[point] != '.') ++point;
    const std::size_t padding = whole_digits - point;
    for (std::size_t i = 0; i < std::max(digits_.size(), padding + text.size()); ++i) {
      const std::size_t offset = i - padding + (i < whole_digits ? 0 : 1);
      const int written = i >= padding && offset < text.size() ? text[offset] - '0' : 0;
      const int own = i < digits_.size() ? digits_[i] : 0;
      if (written != own) return written - own;
    }
    return 0;
  }

 private:
  static constexpr std::size_t whole_digits = 40;
  static constexpr std::size_t fraction_digits = 150;

  constexpr void double_it() {
    int carry = 0;
    for (std::size_t i = whole_digits; i-- > 0; carry /= 10) {
      carry += 2 * digits_[i];
      digits_[i] = carry % 10;
    }
  }

  constexpr void halve_it() {
    int remainder = 0;
    for (int& digit : digits_) {
      const int value = 10 * remainder + digit;
      digit = value / 2;
      remainder = value % 2;
    }
  }

  std::array<int, whole_digits + fraction_digits> digits_{};
};

/// Chooses between `below` and the next float, for text very near the middle.
constexpr float round_near_tie(std::string_view text, float below) {
  const auto bits = std::bit_cast<std::uint32_t>(below);
  const auto biased_exponent = static_cast<int>(bits >> 23);
  const std::uint32_t significand = (bits & 0x7fffffU) | (biased_exponent == 0 ? 0 : 0x800000U);
  const int order = FixedPoint(2 * significand + 1, std::max(biased_exponent, 1) - 151).compare_text(text);
  return order < 0 || (order == 0 && bits % 2 == 0) ? below : std::bit_cast<float>(bits + 1);
}

/// `text` is digits with at most one point among them. Values too large become the largest float.
constexpr float nearest_float(std::string_view text) {
  constexpr float largest = std::numeric_limits<float>::max();
  constexpr double negligible = 1e-70;
  double estimate = 0;
  double place = 1;
  bool after_point = false;
  for (const char c : text) {
    if (c == '.') {
      after_point = true;
    } else if (!after_point) {
      estimate = estimate * 10 + (c - '0');
    } else if (place > negligible) {
      place /= 10;
      estimate += (c - '0') * place;
    }
    if (estimate >= largest) return largest;
  }
  constexpr double error_bound = 1e-12;
  const auto below = static_cast<float>(estimate * (1 - error_bound));
  const auto above = static_cast<float>(estimate * (1 + error_bound));
  return below == above ? below : round_near_tie(text, below);
}

}  // namespace graft::mlgo::detail
