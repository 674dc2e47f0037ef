#pragma once

// Fourier transforms. A tensor's last axis has a real number, or a real and an imaginary part.

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/values.hpp>

namespace graft {
namespace detail::ops {

/// A size that a scalar operand gives, which must be positive.
inline Dim given_length(Node operand, const char* role) {
  require_integers(operand, role);
  require_element_count(operand, 1, role);
  const auto values = known_values(operand);
  const Dim length = values ? values->at(0) : Dim();
  if (at_most(1, length) == Truth::no) fail(role, " cannot be ", length);
  return length;
}

inline void require_parts(const Dim& parts, bool may_be_complex) {
  if (parts.is_constant() && !parts.is(1) && !(may_be_complex && parts.is(2)))
    fail("the last axis must have size 1", may_be_complex ? " or 2" : " for a one-sided result", ", not ",
         parts);
}

/// A transform takes a few steps for each element and each halving, and holds up to eight times its length.
inline Cost spectrum_cost(const Type& result, const Dim& length) {
  return {0, 256 * bulk_of(result.shape()), 32 * length_of(length)};
}

}  // namespace detail::ops

namespace op {

/// `(x, [length], [axis]) -> y`: Transforms along one axis, by default the last but one, which is cut or
/// padded with zeros to the length. A `onesided` spectrum of reals lacks its mirrored half, and its `inverse`
/// is real.
struct DFT {
  static constexpr Arity arity{1, 3};

  bool inverse = false;
  bool onesided = false;

  static void attributes(auto& self, auto& visit) {
    visit("inverse", self.inverse);
    visit("onesided", self.onesided);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank_at_least(x[0], 2, "the input");
    detail::ops::require_element_count(x[2], 1, "the axis");
    if (!x[0].shape().has_rank()) return x[0].type().without_values();
    std::vector<Dim> dims = x[0].shape().dims();
    detail::ops::require_parts(dims.back(), inverse || !onesided);
    if (const auto axis = x[2] ? known_integers(x[2]) : Extents{-2}) {
      const std::size_t index = normalize_axis(axis->at(0), dims.size());
      if (index + 1 == dims.size()) detail::fail("the last axis cannot be transformed");
      Dim& size = dims[index];
      if (onesided && inverse) size = 2 * (size - 1);
      size = x[1] ? detail::ops::given_length(x[1], "the length") : detail::ops::checked_size(size);
      if (onesided && !inverse) size = size / 2 + 1;
    } else if (x[1] || onesided) {
      dims = graft::Shape::of_rank(dims.size()).dims();
    }
    dims.back() = onesided && inverse ? 1 : 2;
    return {x[0].element_type(), std::move(dims)};
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    const std::vector<Dim>& dims = result.shape().dims();
    const auto longest = std::max_element(dims.begin(), dims.end(), [](const Dim& a, const Dim& b) {
      return detail::ops::length_of(a) < detail::ops::length_of(b);
    });
    return detail::ops::spectrum_cost(result, longest != dims.end() ? *longest : Dim());
  }
};

/// `(signal, step, [window], [frame_length]) -> y`: Transforms each whole frame of [batch, samples, 1 or 2],
/// or of real [batch, samples], and gives [batch, frames, bins, 2].
struct STFT {
  static constexpr Arity arity{2, 4};

  /// Whether the mirrored half of each spectrum is left out.
  bool onesided = true;

  static void attributes(auto& self, auto& visit) { visit("onesided", self.onesided); }

  Type infer(Operands x) const {
    const graft::Shape& signal = x[0].shape();
    if (!signal.has_rank(2)) detail::ops::require_rank(x[0], 3, "the signal");
    if (signal.has_rank(3)) detail::ops::require_parts(signal[2], !onesided);
    Dim length = x[3] ? detail::ops::given_length(x[3], "the frame length") : x[2] ? Dim() : signal[1];
    if (x[2]) {
      detail::ops::require_rank(x[2], 1, "the window");
      length = detail::ops::unify(length, x[2].shape()[0], "the lengths of the frame and the window");
    }
    const Dim step = detail::ops::given_length(x[1], "the step");
    const Dim frames = detail::ops::checked_size(signal[1] - length) / step + 1;
    return {x[0].element_type(), {signal[0], frames, onesided ? length / 2 + 1 : length, 2}};
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    return detail::ops::spectrum_cost(result, result.shape()[2]);
  }
};

/// This header's node types. The list may grow.
using SpectrumOps = TypeList<DFT, STFT>;

}  // namespace op
}  // namespace graft
