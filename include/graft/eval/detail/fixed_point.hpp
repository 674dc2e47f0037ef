#pragma once

// Quantised numbers. Integers are held in doubles, which carry them and their sums exactly.

#include <algorithm>
#include <cmath>
#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/rows.hpp>
#include <graft/eval/detail/unpack.hpp>
#include <graft/ir/quantization.hpp>

namespace graft::detail::eval {

/// A positive factor as integer kernels apply it: a 31-bit fraction and a power of two, each of which rounds.
class FixedPointFactor {
 public:
  explicit FixedPointFactor(double factor) {
    if (!(factor >= 0 && factor < 0x1p30)) fail("a quantised result cannot be scaled by ", factor);
    fraction_ = std::round(std::ldexp(std::frexp(factor, &exponent_), 31));
    if (fraction_ == 0x1p31) {
      fraction_ /= 2;
      ++exponent_;
    }
  }

  double times(double integer) const {
    const double raised = std::ldexp(integer, std::max(exponent_, 0));
    // Only the wide sums of 16-bit models get past 32 bits, and their kernels round once.
    if (std::abs(raised) >= 0x1p31) return std::round(std::ldexp(integer * fraction_, exponent_ - 31));
    const std::int64_t product = static_cast<std::int64_t>(raised) * static_cast<std::int64_t>(fraction_);
    const std::int64_t high = (product + (std::int64_t{1} << 30)) >> 31;
    return std::round(std::ldexp(static_cast<double>(high), std::min(exponent_, 0)));
  }

 private:
  double fraction_ = 0;
  int exponent_ = 0;
};

/// An f64 tensor of `change(element, index)`, where the index counts along `axis` up to `count`, or stays 0
/// if that is 1.
template <class Change>
Tensor map_along(const Tensor& tensor, std::int64_t axis, std::size_t count, const Change& change) {
  std::size_t run = 1;
  if (count != 1) {
    const std::size_t index = normalize_axis(axis, tensor.rank());
    if (tensor.extents()[index] != static_cast<std::int64_t>(count))
      fail(count, " scales do not fit axis ", axis, " of ", tensor.describe());
    run = static_cast<std::size_t>(size_between(tensor.extents(), index + 1));
  }
  const Tensor wide = cast(tensor, ElementType::f64);
  return make_tensor<double>(tensor.extents(), [&](double* out) {
    const auto* in = elements<double>(wide);
    for (std::size_t i = 0, size = wide.size(); i < size; ++i) out[i] = change(in[i], i / run % count);
  });
}

template <class Change>
Tensor map_along(const Tensor& tensor, const Quantization& quantization, const Change& change) {
  return map_along(tensor, quantization.axis, quantization.scales.size(), change);
}

/// How many steps each stored integer is from zero.
inline Tensor levels_of(const Tensor& stored, const Quantization& quantization) {
  return map_along(stored, quantization, [&](double value, std::size_t i) {
    return value - static_cast<double>(quantization.zero_points[i]);
  });
}

/// The reverse, which saturates.
inline Tensor stored_levels(const Tensor& levels, ElementType to, const Quantization& quantization) {
  const double lowest = Tensor::filled(to, {}, -HUGE_VAL).at(0);
  const double highest = Tensor::filled(to, {}, HUGE_VAL).at(0);
  const auto store = [&](double level, std::size_t i) {
    return std::clamp(level + static_cast<double>(quantization.zero_points[i]), lowest, highest);
  };
  return cast(map_along(levels, quantization, store), to);
}

inline Tensor real_numbers(const Tensor& stored, const Quantization& quantization) {
  const auto scale = [&](double level, std::size_t i) { return level * quantization.scales[i]; };
  return cast(map_along(levels_of(unpacked_integers(stored), quantization), quantization, scale),
              ElementType::f32);
}

inline Tensor nearest_levels(const Tensor& reals, const Quantization& quantization) {
  return map_along(reals, quantization, [&](double real, std::size_t i) {
    return double{std::round(static_cast<float>(real) / quantization.scales[i])};
  });
}

/// Integers times a factor, or times one for each index along the last axis.
inline Tensor rescaled(const Tensor& integers, const std::vector<double>& factors) {
  const std::vector<FixedPointFactor> fixed(factors.begin(), factors.end());
  return map_along(integers, -1, fixed.size(),
                   [&](double value, std::size_t i) { return fixed[i].times(value); });
}

}  // namespace graft::detail::eval
