#pragma once

// Floating-point reductions accumulate in f64.

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/math.hpp>
#include <graft/ops/reduction.hpp>

namespace graft {
namespace detail::eval {

template <class Function, class T>
void accumulate(const Tensor& source, const Extents& kept, T* totals) {
  constexpr Function function{};
  const T* first = elements<T>(source);
  for (Rows row(source.extents(), {broadcast_layout(kept, kept.size())}); row; row.next()) {
    const T* in = first + row.start();
    T* out = totals + row.offset(0);
    const std::int64_t length = row.length();
    if (row.step(0) == 0) {
      T total = *out;
      for (std::int64_t i = 0; i < length; ++i) total = function(total, in[i]);
      *out = total;
    } else {
      for (std::int64_t i = 0; i < length; ++i) out[i] = function(out[i], in[i]);
    }
  }
}

/// Folds the axes on which `kept` is 1, starting from as near to `start` as the element type gets. The result
/// is f64, i64 or u64.
template <class Function>
Tensor fold(const Tensor& source, const Extents& kept, double start) {
  const ElementType type = source.element_type();
  const auto fold_as = [&]<class T> {
    const Tensor wide = cast(source, element_type_of<T>);
    return make_tensor<T>(kept, [&](T* out) {
      const Tensor first = Tensor::filled(type, {}, type == ElementType::boolean && start < 0 ? 0 : start);
      std::fill_n(out, element_count(kept), first.at<T>(0));
      accumulate<Function>(wide, kept, out);
    });
  };
  return is_floating(type) ? fold_as.template operator()<double>() : with_wide_integer(type, fold_as);
}

/// The mean of nothing is 0, as in ONNX Runtime.
inline Tensor mean_of(const Tensor& source, const Extents& kept) {
  const Tensor total = fold<Plus>(source, kept, 0);
  const std::size_t count = source.size() == 0 ? 1 : source.size() / total.size();
  return combine<Quotient>(total, Tensor::filled(total.element_type(), {}, static_cast<double>(count)));
}

/// Evaluates a node type of one operand.
template <class Op>
Tensor applied(const Op& op, const Tensor& operand) {
  return evaluate(op, Inputs(std::span(&operand, 1)));
}

inline Tensor sum_of_squares(const Tensor& source, const Extents& kept) {
  const Tensor wide = is_floating(source.element_type()) ? cast(source, ElementType::f64) : widened(source);
  return fold<Plus>(combine<Times>(wide, wide), kept, 0);
}

inline Tensor norm_of(const Tensor& source, const Extents& kept) {
  return applied(op::Sqrt{}, sum_of_squares(cast(source, ElementType::f64), kept));
}

/// Each group's largest element is taken out first, so that exp cannot overflow.
inline Tensor log_sum_exp(const Tensor& source, const Extents& kept) {
  const Tensor real = cast(source, ElementType::f64);
  const Tensor shift =
      map_as<double>(fold<Larger>(real, kept, -HUGE_VAL), [](double v) { return std::isinf(v) ? 0 : v; });
  const Tensor total = fold<Plus>(applied(op::Exp{}, combine<Minus>(real, shift)), kept, 0);
  return combine<Plus>(applied(op::Log{}, total), shift);
}

/// The result has the extents `kept`: the source's, with 1 for each reduced axis.
inline Tensor reduce(op::Reducer kind, const Tensor& source, const Extents& kept) {
  const auto wide_result = [&] {
    switch (kind) {
      case op::Reducer::mean: return mean_of(source, kept);
      case op::Reducer::sum: return fold<Plus>(source, kept, 0);
      case op::Reducer::max: return fold<Larger>(source, kept, -HUGE_VAL);
      case op::Reducer::min: return fold<Smaller>(source, kept, HUGE_VAL);
      case op::Reducer::product: return fold<Times>(source, kept, 1);
      case op::Reducer::l1: return fold<Plus>(applied(op::Abs{}, source), kept, 0);
      case op::Reducer::sum_square: return sum_of_squares(source, kept);
      case op::Reducer::log_sum:
        return applied(op::Log{}, fold<Plus>(cast(source, ElementType::f64), kept, 0));
      case op::Reducer::log_sum_exp: return log_sum_exp(source, kept);
      default: return norm_of(source, kept);
    }
  };
  return cast(wide_result(), source.element_type());
}

inline Extents kept_extents(Inputs x, bool noop_with_empty_axes) {
  const Extents axes = integers(x[1]);
  if (axes.empty() && noop_with_empty_axes) return x[0].extents();
  return *reduced_shape(Shape(x[0].extents()), axes, true).extents();
}

/// The index of the largest or smallest element in each row. As in the runtimes, a NaN never takes the
/// lead, and keeps it if it comes first.
inline Tensor extreme_indices(const Tensor& rows, const Extents& extents, bool largest, bool last) {
  const std::int64_t length = rows.extents().back();
  return with_wide(rows.element_type(), [&]<class T> {
    const auto beats = [&](T a, T b) { return (largest ? a > b : a < b) || (last && a == b); };
    return make_tensor<std::int64_t>(extents, [&](std::int64_t* out) {
      if (length == 0) fail("the axis is empty");
      for (const T *row = elements<T>(rows), *end = row + rows.size(); row != end; row += length) {
        std::int64_t best = 0;
        for (std::int64_t i = 1; i < length; ++i) {
          if (beats(row[i], row[best])) best = i;
        }
        *out++ = best;
      }
    });
  });
}

}  // namespace detail::eval

namespace op {

template <Reducer Kind>
Tensor evaluate(const Reduce<Kind>& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  return detail::eval::reduce(Kind, x[0], detail::eval::kept_extents(x, op.noop_with_empty_axes))
      .reshaped(extents);
}

template <Reducer Kind>
Tensor evaluate(const ArgReduce<Kind>& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor rows =
      detail::eval::with_axis_last(detail::eval::widened(x[0]), normalize_axis(op.axis, x[0].rank()));
  return detail::eval::extreme_indices(rows, extents, Kind == Reducer::max, op.select_last_index);
}

}  // namespace op
}  // namespace graft
