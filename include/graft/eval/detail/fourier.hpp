#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace graft::detail::eval {

/// std::complex would cost every file a second to compile, and check each product for infinities.
struct Complex {
  double real = 0, imaginary = 0;

  /// On the unit circle, after this share of a turn backwards.
  static Complex turned_by(double share) {
    return {std::cos(2 * std::numbers::pi * share), -std::sin(2 * std::numbers::pi * share)};
  }

  Complex conjugate() const { return {real, -imaginary}; }
  Complex operator+(Complex other) const { return {real + other.real, imaginary + other.imaginary}; }
  Complex operator-(Complex other) const { return {real - other.real, imaginary - other.imaginary}; }
  Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
};

/// The forward transform of one length. Unless that is a power of two, it is a convolution with a chirp, by
/// Bluestein's method.
class FourierTransform {
 public:
  explicit FourierTransform(std::size_t length)
      : work_(std::has_single_bit(length) ? length : std::bit_ceil(2 * length)), roots_(work_.size() / 2) {
    const auto size = static_cast<double>(work_.size());
    for (std::size_t i = 0; i < roots_.size(); ++i)
      roots_[i] = Complex::turned_by(static_cast<double>(i) / size);
    if (work_.size() == length) return;
    filter_.resize(work_.size());
    for (std::size_t i = 0, square = 0; i < length; square = (square + 2 * i + 1) % (2 * length), ++i) {
      chirp_.push_back(Complex::turned_by(static_cast<double>(square) / static_cast<double>(2 * length)));
      filter_[i] = filter_[(filter_.size() - i) % filter_.size()] = chirp_[i].conjugate() * Complex{1 / size};
    }
    by_halves(filter_);
  }

  void apply(std::span<Complex> line) {
    if (chirp_.empty()) return by_halves(line);
    for (std::size_t i = 0; i < work_.size(); ++i)
      work_[i] = i < line.size() ? line[i] * chirp_[i] : Complex();
    by_halves(work_);
    for (std::size_t i = 0; i < work_.size(); ++i) work_[i] = (work_[i] * filter_[i]).conjugate();
    by_halves(work_);
    for (std::size_t i = 0; i < line.size(); ++i) line[i] = work_[i].conjugate() * chirp_[i];
  }

 private:
  void by_halves(std::span<Complex> line) const {
    const std::size_t size = line.size();
    for (std::size_t i = 1, reversed = 0; i < size; ++i) {
      std::size_t bit = size / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(line[i], line[reversed]);
    }
    for (std::size_t half = 1; half < size; half *= 2) {
      const std::size_t root_step = size / 2 / half;
      for (std::size_t start = 0; start < size; start += 2 * half) {
        for (std::size_t i = 0; i < half; ++i) {
          const Complex even = line[start + i], odd = line[start + half + i] * roots_[i * root_step];
          line[start + i] = even + odd;
          line[start + half + i] = even - odd;
        }
      }
    }
  }

  std::vector<Complex> work_, roots_, chirp_, filter_;
};

}  // namespace graft::detail::eval
