#pragma once

#include <graft/eval/detail/sliding.hpp>
#include <graft/eval/reduction.hpp>
#include <graft/ops/pooling.hpp>

namespace graft {
namespace detail::eval {

/// Folds each window of a floating-point tensor, without its padding. The result is of the wide type.
template <class Function>
Tensor fold_windows(const Tensor& source, const Extents& extents, const std::vector<SlidingAxis>& axes,
                    double start) {
  return with_wide_real(source.element_type(), [&]<class T> {
    const Tensor wide = widened(source);
    return make_tensor<T>(extents, [&](T* out) {
      std::fill_n(out, element_count(extents), static_cast<T>(start));
      if (wide.size() == 0) return;
      const std::vector<WindowRun> runs = window_runs(axes);
      const std::int64_t stride = axes.back().stride;
      for (std::int64_t plane = 0; plane < extents[0] * extents[1]; ++plane) {
        const T* from = elements<T>(wide) + plane * size_between(wide.extents(), 2);
        T* to = out + plane * size_between(extents, 2);
        for (const WindowRun& run : runs) {
          for (std::int64_t i = 0; i < run.length; ++i)
            to[run.place + i] = Function()(to[run.place + i], from[run.element + i * stride]);
        }
      }
    });
  });
}

/// How many elements each window of a plane averages. What overhangs the padding never counts.
inline std::vector<double> window_counts(const std::vector<SlidingAxis>& axes, bool with_padding) {
  std::vector<double> counts{1};
  for (const SlidingAxis& axis : axes) {
    const std::int64_t size = axis.size + (with_padding ? axis.pad_before + axis.pad_after : 0);
    std::vector<double> longer;
    for (const double outer : counts) {
      for (std::int64_t place = 0; place < axis.places; ++place) {
        const std::int64_t start = place * axis.stride - (with_padding ? 0 : axis.pad_before);
        const auto [first, end] = steps_inside(start, axis.dilation, axis.kernel, size);
        longer.push_back(outer * static_cast<double>(end - first));
      }
    }
    counts = std::move(longer);
  }
  return counts;
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const MaxPool& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto axes =
      detail::eval::sliding_axes(detail::ops::Window::of(op), x[0].extents(), extents, op.kernel_shape);
  const ElementType type = x[0].element_type();
  const Tensor real =
      type == ElementType::i8 || type == ElementType::u8 ? detail::eval::cast(x[0], ElementType::f32) : x[0];
  const double lowest = Tensor::filled(type, {}, -HUGE_VAL).at(0);
  return detail::eval::cast(detail::eval::fold_windows<detail::eval::Larger>(real, extents, axes, lowest),
                            type);
}

inline Tensor evaluate(const AveragePool& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto axes =
      detail::eval::sliding_axes(detail::ops::Window::of(op), x[0].extents(), extents, op.kernel_shape);
  Tensor result = detail::eval::fold_windows<detail::eval::Plus>(x[0], extents, axes, 0);
  if (result.size() != 0) {
    const Tensor counts = Tensor::of({extents.begin() + 2, extents.end()},
                                     detail::eval::window_counts(axes, op.count_include_pad));
    result = detail::eval::combine<detail::eval::Quotient>(result,
                                                           detail::eval::cast(counts, result.element_type()));
  }
  return detail::eval::cast(result, x[0].element_type());
}

inline Tensor evaluate(const LpPool& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const auto axes =
      detail::eval::sliding_axes(detail::ops::Window::of(op), x[0].extents(), extents, op.kernel_shape);
  const auto raised = [](const Tensor& base, double exponent) {
    return detail::eval::make_tensor<double>(base.extents(), [&](double* out) {
      for (std::size_t i = 0; i < base.size(); ++i) out[i] = std::pow(std::abs(base.at(i)), exponent);
    });
  };
  const auto p = static_cast<double>(op.p);
  const Tensor sums = detail::eval::fold_windows<detail::eval::Plus>(raised(x[0], p), extents, axes, 0);
  return detail::eval::cast(raised(sums, 1 / p), x[0].element_type());
}

inline Tensor evaluate(const GlobalAveragePool& op, Inputs x) {
  return detail::eval::reduce(Reducer::mean, x[0], result_extents(op, x));
}

inline Tensor evaluate(const GlobalMaxPool& op, Inputs x) {
  return detail::eval::reduce(Reducer::max, x[0], result_extents(op, x));
}

}  // namespace op
}  // namespace graft
