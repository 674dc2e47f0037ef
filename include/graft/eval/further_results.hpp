#pragma once

#include <cmath>
#include <graft/eval/normalization.hpp>
#include <graft/eval/pooling.hpp>
#include <graft/ops/further_results.hpp>

namespace graft {
namespace detail::eval {

/// In f64, over the axes on which `kept` is 1.
struct Moments {
  Tensor mean, variance;

  Moments(const Tensor& source, const Extents& kept) {
    const Tensor real = cast(source, ElementType::f64);
    mean = mean_of(real, kept);
    const Tensor centered = combine<Minus>(real, mean);
    variance = mean_of(combine<Times>(centered, centered), kept);
  }

  Tensor inverse_deviation(float epsilon) const {
    return map_doubles(variance, [epsilon](double v) { return 1 / std::sqrt(v + epsilon); });
  }
};

/// For each window of each plane, the first of the plane's elements that is its maximum. -1 if it has none.
inline Extents places_of_maxima(const Tensor& source, const Tensor& maxima,
                                const std::vector<SlidingAxis>& axes) {
  Extents places(maxima.size(), -1);
  if (source.size() == 0 || maxima.size() == 0) return places;
  const Tensor reals = cast(source, ElementType::f64), largest = cast(maxima, ElementType::f64);
  const std::int64_t from_size = size_between(source.extents(), 2),
                     to_size = size_between(maxima.extents(), 2);
  const std::vector<WindowRun> runs = window_runs(axes);
  for (std::int64_t plane = 0; plane < std::ssize(places) / to_size; ++plane) {
    const double* from = elements<double>(reals) + plane * from_size;
    const double* wanted = elements<double>(largest) + plane * to_size;
    std::int64_t* to = places.data() + plane * to_size;
    for (const WindowRun& run : runs) {
      for (std::int64_t i = 0; i < run.length; ++i) {
        const std::int64_t element = run.element + i * axes.back().stride, place = run.place + i;
        if (to[place] < 0 && (from[element] == wanted[place] || std::isnan(from[element])))
          to[place] = element;
      }
    }
  }
  return places;
}

/// The same element of a plane, counted with the first axis fastest.
inline std::int64_t column_major(std::int64_t element, const std::vector<SlidingAxis>& axes) {
  std::int64_t turned = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); element /= axis++->size)
    turned = turned * axis->size + element % axis->size;
  return turned;
}

inline std::vector<Tensor> train_batch_normalization(const op::BatchNormalization& op, Inputs x, bool saves) {
  Extents kept(x[0].rank(), 1);
  if (kept.size() > 1) kept[1] = x[0].extents()[1];
  const Moments batch(x[0], kept);
  const auto like = [](const Tensor& old, const Tensor& numbers) {
    return cast(numbers, old.element_type()).reshaped(old.extents());
  };
  const auto updated = [&](const Tensor& old, const Tensor& fresh) {
    std::vector<double> values = old.to_vector<double>();
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = values[i] * op.momentum + fresh.at(i) * (1 - op.momentum);
    return like(old, Tensor::list(values));
  };
  const std::array operands{x[0], x[1], x[2], batch.mean, batch.variance};
  std::vector results{evaluate(op, Inputs(operands)), updated(x[3], batch.mean),
                      updated(x[4], batch.variance)};
  results[2] = like(x[3], results[2]);
  if (saves)
    results.insert(results.end(), {like(x[3], batch.mean), like(x[3], batch.inverse_deviation(op.epsilon))});
  return results;
}

}  // namespace detail::eval

namespace op {

inline std::vector<Tensor> evaluate(const LayerNormalizationWithStatistics& op, Inputs x) {
  const detail::eval::Moments moments(x[0], detail::eval::extents_of(result_type(op, x).members()[1]));
  return {evaluate(static_cast<const LayerNormalization&>(op), x),
          detail::eval::cast(moments.mean, op.stash_type),
          detail::eval::cast(moments.inverse_deviation(op.epsilon), op.stash_type)};
}

inline std::vector<Tensor> evaluate(const MaxPoolWithIndices& op, Inputs x) {
  const Tensor maxima = evaluate(static_cast<const MaxPool&>(op), x);
  const Extents& extents = maxima.extents();
  const auto axes =
      detail::eval::sliding_axes(detail::ops::Window::of(op), x[0].extents(), extents, op.kernel_shape);
  Extents indices = detail::eval::places_of_maxima(x[0], maxima, axes);
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    std::int64_t& index = indices[static_cast<std::size_t>(i)];
    if (index < 0) continue;
    if (op.storage_order) index = detail::eval::column_major(index, axes);
    index += i / detail::eval::size_between(extents, 2) * detail::eval::size_between(x[0].extents(), 2);
  }
  return {maxima, Tensor::of(extents, indices)};
}

inline std::vector<Tensor> evaluate(const TrainingBatchNormalization& op, Inputs x) {
  result_type(op, x);
  return detail::eval::train_batch_normalization(op, x, false);
}

inline std::vector<Tensor> evaluate(const TrainingBatchNormalization7& op, Inputs x) {
  result_type(op, x);
  return detail::eval::train_batch_normalization(op, x, true);
}

inline std::vector<Tensor> evaluate(const Dropout7& op, Inputs x) {
  result_type(op, x);
  return {x[0], Tensor::filled(x[0].element_type(), x[0].extents(), 1)};
}

}  // namespace op
}  // namespace graft
