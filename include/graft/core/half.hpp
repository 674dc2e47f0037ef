#pragma once

#include <bit>
#include <cstdint>

namespace graft {

/// IEEE binary16 as storage: arithmetic goes through float. Conversion rounds to nearest, ties to even.
struct Half {
  std::uint16_t bits = 0;

  constexpr Half() = default;
  constexpr explicit Half(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = word & 0x7fffffffU;
    std::uint32_t result = 0;
    if (magnitude > 0x7f800000U) {
      result = 0x7e00;
    } else if (magnitude >= std::bit_cast<std::uint32_t>(65520.0F)) {
      result = 0x7c00;
    } else if (magnitude < std::bit_cast<std::uint32_t>(0x1p-14F)) {
      // Next to 0.5 a float's last place is 2^-24, a subnormal half's, so the addition does the rounding.
      result = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ffU;
    } else {
      result = ((magnitude + 0xfffU + ((magnitude >> 13) & 1U)) >> 13) - (exponent_gap << 10);
    }
    bits = static_cast<std::uint16_t>(result | ((word >> 16) & 0x8000U));
  }

  constexpr operator float() const {
    const std::uint32_t magnitude = bits & 0x7fffU;
    float value = 0;
    if (magnitude < 0x400U) {
      value = static_cast<float>(magnitude) * 0x1p-24F;
    } else {
      const std::uint32_t gap = magnitude >= 0x7c00U ? 2 * exponent_gap : exponent_gap;
      value = std::bit_cast<float>((magnitude + (gap << 10)) << 13);
    }
    return (bits & 0x8000U) != 0 ? -value : value;
  }

 private:
  static constexpr std::uint32_t exponent_gap = 127 - 15;
};

/// The upper half of a float, as storage. Conversion rounds to nearest, ties to even.
struct BFloat16 {
  std::uint16_t bits = 0;

  constexpr BFloat16() = default;
  constexpr explicit BFloat16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits =
        static_cast<std::uint16_t>((is_nan ? word | 0x400000U : word + 0x7fffU + ((word >> 16) & 1U)) >> 16);
  }

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

}  // namespace graft
