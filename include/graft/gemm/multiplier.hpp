#pragma once

#include <cmath>
#include <cstdint>
#include <graft/core/error.hpp>

namespace graft::gemm {

/// A factor in the fixed-point form that requantises a sum: `mantissa / 2^31 / 2^shift`.
///
/// Applying it rounds twice, as Arm Compute Library's reference does: ties upwards after the mantissa, and
/// ties away from zero after the shift.
class Multiplier {
 public:
  /// One.
  constexpr Multiplier() = default;

  /// The nearest to `factor`, which is usually `a_scale * b_scale / c_scale`. It must be at least 0 and less
  /// than 2^29.
  explicit Multiplier(double factor) {
    if (!(factor >= 0 && factor < 0x1p29))
      graft::detail::fail("a multiplier must be at least 0 and less than 2^29, not ", factor);
    int exponent = 0;
    std::int64_t mantissa = std::llround(std::frexp(factor, &exponent) * 0x1p31);
    if (mantissa == std::int64_t{1} << 31) {
      mantissa /= 2;
      ++exponent;
    }
    const bool vanishes = exponent < -31;  // every 32-bit sum would round to zero
    mantissa_ = vanishes ? 0 : static_cast<std::int32_t>(mantissa);
    shift_ = vanishes ? 0 : -exponent;
  }

  constexpr std::int32_t mantissa() const { return mantissa_; }
  /// To the right, from -30 to 31.
  constexpr std::int32_t shift() const { return shift_; }

 private:
  std::int32_t mantissa_ = 1 << 30;
  std::int32_t shift_ = -1;
};

}  // namespace graft::gemm
