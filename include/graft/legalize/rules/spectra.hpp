#pragma once

// Spectra as products with a table of cosines and sines.

#include <graft/legalize/detail/sizes.hpp>
#include <numbers>

namespace graft::legal {
namespace detail {

/// The table grows with the square of this.
inline constexpr std::int64_t longest_transform = 4096;

inline double angle_of(std::int64_t bin, std::int64_t sample, std::int64_t length) {
  return -2 * std::numbers::pi * static_cast<double>(bin * sample % length) / static_cast<double>(length);
}

}  // namespace detail

/// One MatMul takes the real and imaginary parts along the axis to those of the result.
struct DftAsMatMul {
  static constexpr auto pattern = call<op::DFT>(any<"x">(detail::is_wide_float && has_static_rank),
                                                or_absent(constant<"length">), or_absent(constant<"along">));

  static bool rewrite(Call<op::DFT> dft, Node x, Constant given, Constant along, Rewriter& rewriter) {
    const auto rank = std::ssize(x.shape().dims());
    const auto axis =
        static_cast<std::int64_t>(normalize_axis(along ? along->at<std::int64_t>(0) : -2, x.shape().rank()));
    const auto sizes = Shape{x.shape()[axis], x.shape()[-1], dft.shape()[axis], dft.shape()[-1]}.extents();
    if (!sizes || std::ranges::min(*sizes) < 1 || std::ranges::max(*sizes) > detail::longest_transform)
      return rewriter.decline("the axis has no static size of 1 to ", detail::longest_transform);
    const std::int64_t length = given ? given->at<std::int64_t>(0) : sizes->at(dft->inverse ? 2 : 0);
    Extents order = detail::first_axes(x.shape().rank());
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end() - 1);
    Extents flat(static_cast<std::size_t>(rank - 2)), split = flat;
    flat.push_back(sizes->at(0) * sizes->at(1));
    split.insert(split.end(), sizes->begin() + 2, sizes->end());
    const Node rows = rewriter.call<op::Reshape>(detail::in_order(rewriter, x, order), detail::ints(flat));
    const Node sums =
        rewriter.call<op::MatMul>(rows, detail::cast(table(*dft, *sizes, length), x.element_type()));
    return rewriter.replace(detail::in_order(rewriter, rewriter.call<op::Reshape>(sums, detail::ints(split)),
                                             detail::undoing(order)));
  }

 private:
  /// `sizes` are the places and parts of the operand, and then of the result.
  static Tensor table(const op::DFT& dft, const Extents& sizes, std::int64_t length) {
    const std::int64_t columns = sizes[2] * sizes[3];
    return Tensor::generate<double>({sizes[0] * sizes[1], columns}, [&](std::span<double> out) {
      for (std::int64_t i = 0; i < std::ssize(out); ++i) {
        const std::int64_t row = i / columns, from = row / sizes[1], column = i % columns;
        const std::int64_t turn = column % sizes[3] - row % sizes[1];
        const double angle = detail::angle_of(from, column / sizes[3], length) * (dft.inverse ? -1 : 1);
        // A bin of half a spectrum stands for its mirror image too.
        const int copies = from >= length                                                     ? 0
                           : !dft.inverse || !dft.onesided || from == 0 || 2 * from == length ? 1
                           : 2 * from < length                                                ? 2
                                                                                              : 0;
        out.begin()[i] = (turn == 0 ? std::cos(angle) : static_cast<double>(turn) * std::sin(angle)) *
                         copies / static_cast<double>(dft.inverse ? length : 1);
      }
    });
  }
};

/// A real signal's frames meet the window's cosines and sines in one convolution.
struct StftAsConv {
  static constexpr auto pattern =
      call<op::STFT>(any<"signal">(detail::is_wide_float && has_static_rank), constant<"step">,
                     or_absent(any<"window">(has_static_shape)), or_absent(constant<"length">));

  static bool rewrite(Call<op::STFT> old, Node signal, Constant step, Node window, Constant given,
                      Rewriter& rewriter) {
    const std::int64_t length = window  ? *window.shape()[0].constant()
                                : given ? given->at<std::int64_t>(0)
                                        : 0;
    if (length < 1 || length > detail::longest_transform ||
        (signal.shape().rank() == 3 && !signal.shape()[2].is(1)))
      return rewriter.decline("the signal is complex, or the frames have no static length of at most ",
                              detail::longest_transform);
    const std::int64_t bins = old->onesided ? length / 2 + 1 : length;
    const Tensor waves = Tensor::generate<double>({2 * bins, 1, length}, [&](std::span<double> out) {
      for (std::int64_t i = 0; i < std::ssize(out); ++i) {
        const std::int64_t row = i / length;
        const double angle = detail::angle_of(row / 2, i % length, length);
        out.begin()[i] = row % 2 == 0 ? std::cos(angle) : std::sin(angle);
      }
    });
    Node filters = rewriter.constant(detail::cast(waves, signal.element_type()));
    if (window)
      filters = rewriter.call<op::Mul>(filters, detail::in_type(rewriter, window, signal.element_type()));
    const Node samples = detail::with_unit_axis(
        rewriter, signal.shape().rank() == 3 ? detail::without_unit_axis(rewriter, signal, 2) : signal, 1);
    const Node spectra = rewriter.call(op::Conv{.strides = {step->at<std::int64_t>(0)}}, samples, filters);
    return rewriter.replace(rewriter.call<op::Reshape>(detail::in_order(rewriter, spectra, {0, 2, 1}),
                                                       detail::ints({0, 0, bins, 2})));
  }
};

/// The rules that replace Fourier transforms by products with a table of cosines and sines. The list may
/// grow.
using SpectrumRules = GraphRewrite<DftAsMatMul, StftAsConv>;

}  // namespace graft::legal
