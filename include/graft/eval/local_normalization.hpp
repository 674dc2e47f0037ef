#pragma once

#include <graft/eval/normalization.hpp>
#include <graft/eval/reduction.hpp>
#include <graft/ops/local_normalization.hpp>

namespace graft::op {

inline Tensor evaluate(const GroupNormalization& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  if (x[0].size() == 0) return x[0];
  const Tensor groups =
      x[0].reshaped({extents[0] * op.num_groups, detail::eval::size_between(extents, 1) / op.num_groups});
  const Tensor result = detail::eval::scale_channels(
      detail::eval::standardized(groups, 1, op.epsilon).reshaped(extents), std::vector<double>(x[1].size()),
      x[1].to_vector<double>(), x[2].to_vector<double>());
  return detail::eval::cast(result, x[0].element_type());
}

inline Tensor evaluate(const LpNormalization& op, Inputs x) {
  Extents kept = result_extents(op, x);
  kept[normalize_axis(op.axis, kept.size())] = 1;
  if (op.p != 1 && op.p != 2) detail::fail("p cannot be ", op.p);
  const Tensor real = detail::eval::cast(x[0], ElementType::f64);
  const Tensor factor =
      detail::eval::map_doubles(detail::eval::reduce(op.p == 1 ? Reducer::l1 : Reducer::l2, real, kept),
                                [](double norm) { return norm == 0 ? 0 : 1 / norm; });
  return detail::eval::cast(detail::eval::combine<detail::eval::Times>(real, factor), x[0].element_type());
}

inline Tensor evaluate(const LRN& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor real = detail::eval::cast(x[0], ElementType::f64);
  const std::int64_t stride = detail::eval::size_between(extents, 2);
  const Tensor result = detail::eval::make_tensor<double>(extents, [&](double* out) {
    const double* in = detail::eval::elements<double>(real);
    for (std::int64_t i = 0; i < std::ssize(real); ++i) {
      const std::int64_t channel = i / stride % extents[1];
      const std::int64_t last = std::min(op.size / 2, extents[1] - 1 - channel);
      double squares = 0;
      for (std::int64_t step = -std::min((op.size - 1) / 2, channel); step <= last; ++step)
        squares += in[i + step * stride] * in[i + step * stride];
      out[i] = in[i] / std::pow(op.bias + op.alpha * squares / static_cast<double>(op.size), op.beta);
    }
  });
  return detail::eval::cast(result, x[0].element_type());
}

}  // namespace graft::op
