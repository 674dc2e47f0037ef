#pragma once

#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/fourier.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/spectrum.hpp>

namespace graft {
namespace detail::eval {

/// The numbers of a tensor whose last axis has one or two parts.
class Signal {
 public:
  Signal(const Tensor& tensor, std::int64_t parts) : reals_(cast(tensor, ElementType::f64)), parts_(parts) {
    if (!is_floating(tensor.element_type())) fail_element_type(tensor.element_type());
  }

  Complex operator[](std::int64_t index) const {
    const double* number = elements<double>(reals_) + index * parts_;
    return {number[0], parts_ == 2 ? number[1] : 0};
  }

 private:
  Tensor reals_;
  std::int64_t parts_;
};

/// Transforms a line backwards if the node type says so, after completing a one-sided spectrum.
inline void transform_line(const op::DFT& op, FourierTransform& transform, std::span<Complex> line) {
  if (!op.inverse) return transform.apply(line);
  for (std::size_t i = 1; op.onesided && 2 * i < line.size(); ++i)
    line[line.size() - i] = line[i].conjugate();
  for (Complex& number : line) number = number.conjugate();
  transform.apply(line);
  const auto length = static_cast<double>(line.size());
  for (Complex& number : line) number = {number.real / length, -number.imaginary / length};
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const DFT& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::size_t axis = normalize_axis(x[2] ? x[2].at<std::int64_t>(0) : -2, extents.size());
  const std::int64_t given = x[0].extents()[axis], kept = extents[axis], parts = extents.back();
  const std::int64_t length = x[1] ? x[1].at<std::int64_t>(0) : op.inverse ? kept : given;
  if (length == 0) detail::fail("an empty axis cannot be transformed");
  if (element_count(extents) == 0) return Tensor::filled(x[0].element_type(), extents, 0);
  const std::int64_t inner = detail::eval::size_between(extents, axis + 1) / parts;
  const detail::eval::Signal signal(x[0], x[0].extents().back());
  const Tensor result = detail::eval::make_tensor<double>(extents, [&](double* out) {
    std::vector<detail::eval::Complex> line(static_cast<std::size_t>(length));
    detail::eval::FourierTransform transform(line.size());
    for (std::int64_t each = 0; each < detail::eval::size_between(extents, 0, axis) * inner; ++each) {
      const auto place = [&](std::int64_t size, std::int64_t i) {
        return (each / inner * size + i) * inner + each % inner;
      };
      for (std::int64_t i = 0; i < length; ++i)
        line.begin()[i] = i < given ? signal[place(given, i)] : detail::eval::Complex();
      detail::eval::transform_line(op, transform, line);
      for (std::int64_t i = 0; i < kept; ++i) {
        out[place(kept, i) * parts] = line.begin()[i].real;
        if (parts == 2) out[place(kept, i) * parts + 1] = line.begin()[i].imaginary;
      }
    }
  });
  return detail::eval::cast(result, x[0].element_type());
}

inline Tensor evaluate(const STFT& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const std::int64_t samples = x[0].extents()[1], step = x[1].at<std::int64_t>(0);
  const std::int64_t length = x[3] ? x[3].at<std::int64_t>(0) : x[2] ? x[2].extents()[0] : samples;
  if (length == 0) detail::fail("an empty frame cannot be transformed");
  if (element_count(extents) == 0) return Tensor::filled(x[0].element_type(), extents, 0);
  const detail::eval::Signal signal(x[0], x[0].rank() == 3 ? x[0].extents()[2] : 1);
  const std::vector<double> window =
      x[2] ? x[2].to_vector<double>() : std::vector(static_cast<std::size_t>(length), 1.0);
  const Tensor result = detail::eval::make_tensor<double>(extents, [&](double* out) {
    std::vector<detail::eval::Complex> line(window.size());
    detail::eval::FourierTransform transform(line.size());
    for (std::int64_t frame = 0; frame < extents[0] * extents[1]; ++frame) {
      std::int64_t next = frame / extents[1] * samples + frame % extents[1] * step;
      for (std::size_t i = 0; i < line.size(); ++i)
        line[i] = signal[next++] * detail::eval::Complex{window[i]};
      transform.apply(line);
      for (const auto [real, imaginary] : std::span(line).first(static_cast<std::size_t>(extents[2]))) {
        *out++ = real;
        *out++ = imaginary;
      }
    }
  });
  return detail::eval::cast(result, x[0].element_type());
}

}  // namespace op
}  // namespace graft
