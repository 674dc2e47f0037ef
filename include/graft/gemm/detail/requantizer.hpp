#pragma once

#include <graft/gemm/detail/traits.hpp>
#include <graft/gemm/multiplier.hpp>
#include <limits>

namespace graft::gemm::detail {

/// A vector at any address.
template <class V>
struct [[gnu::packed, gnu::may_alias]] Loose {
  V value;
};

/// What the multipliers and bounds of some channels allow.
enum class Scaling : std::uint8_t {
  /// Each shifts right, and no result is below the zero point. The two roundings are then one addition.
  rectified,
  usual,
  shifts_left
};

constexpr Scaling scaling_for(std::int32_t least_shift, std::int32_t minimum, std::int32_t zero_point) {
  if (least_shift < 0) return Scaling::shifts_left;
  return least_shift > 0 && minimum >= zero_point ? Scaling::rectified : Scaling::usual;
}

/// Turns a vector of sums into levels.
template <class Isa, Scaling Kind>
class Requantizer {
 public:
  using Ints = typename Isa::Ints;

  [[gnu::always_inline]] Requantizer(std::int32_t zero_point, std::int32_t minimum, std::int32_t maximum) {
    Isa::fill(zero_point_, zero_point);
    Isa::fill(low_, minimum - zero_point);
    Isa::fill(high_, maximum - zero_point);
  }

  [[gnu::always_inline]] void set(const std::int32_t* mantissas, const std::int32_t* shifts) {
    mantissa_ = reinterpret_cast<const Loose<Ints>*>(mantissas)->value;
    right_ = reinterpret_cast<const Loose<Ints>*>(shifts)->value;
    split_shift();
  }
  [[gnu::always_inline]] void set(Multiplier multiplier) {
    Isa::fill(mantissa_, multiplier.mantissa());
    Isa::fill(right_, multiplier.shift());
    split_shift();
  }

  [[gnu::always_inline]] void apply(Ints& sum) const {
    if constexpr (Kind == Scaling::shifts_left) {
      // A sum that would overflow ends up far outside the range of a byte either way.
      const Ints limit = std::numeric_limits<std::int32_t>::max() >> left_;
      Isa::clamp(sum, ~limit, limit);
      sum <<= left_;
    }
    if constexpr (rounds_once) {
      Isa::multiply_add_high(sum, mantissa_, even_addends_, odd_addends_);
      sum >>= right_ - 1;
    } else {
      Isa::multiply_high(sum, mantissa_);
      Isa::shift_right(sum, right_, half_);
    }
    Isa::clamp(sum, low_, high_);
    sum += zero_point_;
  }

 private:
  using Pairs = Generic<std::uint64_t, Isa::lanes / 2>;
  static constexpr bool rounds_once = Kind == Scaling::rectified && requires { &Isa::multiply_add_high; };

  [[gnu::always_inline]] void split_shift() {
    using Words = typename Isa::Words;
    if constexpr (Kind == Scaling::shifts_left) {
      left_ = -right_ & right_ >> 31;
      right_ += left_;
    }
    half_ = reinterpret_cast<Ints>(1U << reinterpret_cast<Words>(right_) >> 1);
    if constexpr (rounds_once) {
      const auto halves = reinterpret_cast<Pairs>(half_);
      even_addends_ = (halves << 32 >> 1) + (1U << 30);
      odd_addends_ = (halves >> 32 << 31) + (1U << 30);
    }
  }

  Ints mantissa_, left_, right_, half_, zero_point_, low_, high_;
  Pairs even_addends_, odd_addends_;
};

}  // namespace graft::gemm::detail
