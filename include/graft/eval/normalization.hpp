#pragma once

#include <cmath>
#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/ops/normalization.hpp>

namespace graft {
namespace detail::eval {

/// Calls `function(in, out, length)` on each run of `length` elements. The result is of the wide type.
template <class Function>
Tensor map_rows(const Tensor& source, std::int64_t length, const Function& function) {
  return with_wide_real(source.element_type(), [&]<class T> {
    const Tensor wide = widened(source);
    return make_tensor<T>(wide.extents(), [&](T* out) {
      const T* in = elements<T>(wide);
      for (std::int64_t start = 0; start < std::ssize(wide); start += length)
        function(in + start, out + start, length);
    });
  });
}

template <class T>
void softmax_row(const T* in, T* out, std::int64_t length, bool logarithmic) {
  const std::int64_t top = std::max_element(in, in + length) - in;
  const T largest = in[top];
  for (std::int64_t i = 0; i < length; ++i) out[i] = std::exp(in[i] - largest);
  // Its 1 would swallow the others where the logarithm is nearly 0.
  if (logarithmic) out[top] -= 1;
  double total = 0;
  for (std::int64_t i = 0; i < length; ++i) total += out[i];
  const auto scale = static_cast<T>(logarithmic ? std::log1p(total) : total);
  for (std::int64_t i = 0; i < length; ++i) out[i] = logarithmic ? in[i] - largest - scale : out[i] / scale;
}

inline Tensor softmax(const Tensor& source, std::size_t axis, bool logarithmic, bool flat) {
  const bool contiguous = flat || size_between(source.extents(), axis + 1) == 1;
  const std::int64_t length = contiguous ? size_between(source.extents(), axis) : source.extents()[axis];
  Tensor result =
      map_rows(contiguous ? source : with_axis_last(source, axis), length,
               [&](const auto* in, auto* out, auto count) { softmax_row(in, out, count, logarithmic); });
  if (!contiguous) result = transposed(result, {0, 2, 1}).reshaped(source.extents());
  return cast(result, source.element_type());
}

template <class T>
void standardize_row(const T* in, T* out, std::int64_t length, double epsilon) {
  double total = 0;
  for (std::int64_t i = 0; i < length; ++i) total += in[i];
  const double mean = total / static_cast<double>(length);
  double squares = 0;
  for (std::int64_t i = 0; i < length; ++i) squares += (in[i] - mean) * (in[i] - mean);
  const double scale = 1 / std::sqrt(squares / static_cast<double>(length) + epsilon);
  for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<T>((in[i] - mean) * scale);
}

/// With mean 0 and variance 1 over the axes from `axis` on, in the wide type.
inline Tensor standardized(const Tensor& source, std::size_t axis, float epsilon) {
  return map_rows(source, size_between(source.extents(), axis),
                  [&](const auto* in, auto* out, auto length) { standardize_row(in, out, length, epsilon); });
}

template <class T>
void divide_by_root_mean_square(const T* in, T* out, std::int64_t length, double epsilon) {
  double squares = 0;
  for (std::int64_t i = 0; i < length; ++i) squares += double{in[i]} * in[i];
  const double scale = 1 / std::sqrt(squares / static_cast<double>(length) + epsilon);
  for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<T>(in[i] * scale);
}

/// (x - mean) * scale + bias in the wide type, with one of each for a channel.
inline Tensor scale_channels(const Tensor& x, const std::vector<double>& mean,
                             const std::vector<double>& scale, const std::vector<double>& bias) {
  std::size_t channel = 0;
  return map_rows(x, size_between(x.extents(), 2), [&]<class T>(const T* in, T* out, std::int64_t length) {
    const auto center = static_cast<T>(mean[channel]);
    const auto factor = static_cast<T>(scale[channel]);
    const auto shift = static_cast<T>(bias[channel]);
    for (std::int64_t i = 0; i < length; ++i) out[i] = (in[i] - center) * factor + shift;
    channel = (channel + 1) % scale.size();
  });
}

}  // namespace detail::eval

namespace op {

template <bool Logarithmic, bool Flat>
Tensor evaluate(const BasicSoftmax<Logarithmic, Flat>& op, Inputs x) {
  result_type(op, x);
  return detail::eval::softmax(x[0], normalize_axis(op.axis, x[0].rank()), Logarithmic, Flat);
}

inline Tensor evaluate(const BatchNormalization& op, Inputs x) {
  result_type(op, x);
  std::vector<double> scale = x[1].to_vector<double>();
  for (std::size_t i = 0; i < scale.size(); ++i) scale[i] /= std::sqrt(x[4].at(i) + op.epsilon);
  const Tensor result =
      detail::eval::scale_channels(x[0], x[3].to_vector<double>(), scale, x[2].to_vector<double>());
  return detail::eval::cast(result, x[0].element_type());
}

inline Tensor evaluate(const LayerNormalization& op, Inputs x) {
  result_type(op, x);
  Tensor result = detail::eval::standardized(x[0], normalize_axis(op.axis, x[0].rank()), op.epsilon);
  result = detail::eval::combine<detail::eval::Times>(result, detail::eval::widened(x[1]));
  if (x[2]) result = detail::eval::combine<detail::eval::Plus>(result, detail::eval::widened(x[2]));
  return detail::eval::cast(result, x[0].element_type());
}

inline Tensor evaluate(const RMSNormalization& op, Inputs x) {
  result_type(op, x);
  const std::int64_t length =
      detail::eval::size_between(x[0].extents(), normalize_axis(op.axis, x[0].rank()));
  const Tensor normalized = detail::eval::map_rows(x[0], length, [&](const auto* in, auto* out, auto count) {
    detail::eval::divide_by_root_mean_square(in, out, count, op.epsilon);
  });
  const Tensor scale = detail::eval::widened(x[1]);
  return detail::eval::cast(
      detail::eval::combine<detail::eval::Times>(detail::eval::cast(normalized, scale.element_type()), scale),
      x[1].element_type());
}

inline Tensor evaluate(const InstanceNormalization& op, Inputs x) {
  result_type(op, x);
  const Tensor result = detail::eval::scale_channels(detail::eval::standardized(x[0], 2, op.epsilon),
                                                     std::vector<double>(x[1].size()),
                                                     x[1].to_vector<double>(), x[2].to_vector<double>());
  return detail::eval::cast(result, x[0].element_type());
}

}  // namespace op
}  // namespace graft
