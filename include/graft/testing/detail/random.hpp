#pragma once

#include <cstdint>
#include <graft/core/detail/seeded_random.hpp>
#include <graft/core/tensor.hpp>
#include <graft/testing/detail/namespace.hpp>

namespace graft::testing::detail {

enum class SeededValues : std::uint8_t {
  usual,
  /// Integers from -8 to 7, which tell more than 0 and 1 do where a model takes them.
  wide_integers,
  /// For models that divide by an input, or take its root or logarithm.
  positive,
  /// As usual, but an input that is one integer may be 0, since it may choose a branch.
  switches,
  /// As usual, but an input of indices covers its table, and one of bytes their whole range.
  by_use
};

/// Mostly within 1 of zero. One in eight reaches up to 8, to get past the bends of activations.
inline float seeded_real(SeededRandom& random, SeededValues values) {
  const float unit = static_cast<float>(random.next(24) - (1 << 23)) * 0x1p-23F;
  if (values == SeededValues::positive) return unit / 2 + 1;
  return random.next(3) == 0 ? unit * 8 : unit;
}

/// 0 or 1, which suit token ids, token types and masks alike. Each row starts with 1, so no mask hides all.
inline std::int64_t seeded_integer(SeededRandom& random, SeededValues values, bool starts_row) {
  if (values == SeededValues::wide_integers) return random.next(4) - 8;
  return values == SeededValues::positive || starts_row ? 1 : random.next(1);
}

/// Any value of the type. Each of a quantised one stands for a real in the range that the model expects.
inline Tensor seeded_bytes(ElementType type, const Extents& extents, SeededRandom& random) {
  return Tensor::generate_bytes(type, extents, [&](std::span<std::byte> out) {
    for (std::byte& byte : out) byte = static_cast<std::byte>(random.next(8));
  });
}

inline Tensor seeded_tensor(ElementType type, const Extents& extents, SeededRandom& random,
                            SeededValues values) {
  const auto row = static_cast<std::size_t>(extents.empty() ? 1 : extents.back());
  const bool is_switch = values == SeededValues::switches && extents.size() <= 1 && row == 1;
  return with_element_type(type, [&]<class T> {
    return Tensor::generate<T>(extents, [&](std::span<T> out) {
      for (std::size_t i = 0; i < out.size(); ++i) {
        if constexpr (std::is_integral_v<T>) {
          const std::int64_t value = seeded_integer(random, values, i % row == 0 && !is_switch);
          out[i] = static_cast<T>(std::is_same_v<T, bool> ? value & 1
                                  : std::is_signed_v<T>   ? value
                                                          : value & 7);
        } else {
          out[i] = static_cast<T>(seeded_real(random, values));
        }
      }
    });
  });
}

}  // namespace graft::testing::detail
