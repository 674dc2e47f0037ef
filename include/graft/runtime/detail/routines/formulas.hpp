#pragma once

// Elementwise calls without a vector kernel.

#include <graft/eval/activation.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/logic.hpp>
#include <graft/runtime/detail/forms/walk.hpp>
#include <graft/runtime/detail/routines/numbers.hpp>

namespace graft::detail::fast {

inline ScalarFunction scalar_function_of(Node call) {
  if (call.is<op::IsNaN>()) return {[](const void*, double x) { return std::isnan(x) ? 1.0 : 0.0; }};
  return {call.op().scalar, Access::live(call).payload};
}

/// Unlike Larger and Smaller, these two ignore a bound that is NaN.
struct AtLeast {
  template <class T>
  T operator()(T x, T low) const {
    return x < low ? low : x;
  }
};

struct AtMost {
  template <class T>
  T operator()(T x, T high) const {
    return x > high ? high : x;
  }
};

/// How the call takes in its operand `index`, which follows the first. Null if that is not known.
inline Combine combination_of(Node call, std::size_t index, bool reals) {
  if (call.is<op::Add>() || call.is<op::Sum>() || call.is<op::Mean>()) return combining<Plus>(reals);
  if (call.is<op::Sub>() || call.is<op::SquaredDifference>()) return combining<Minus>(reals);
  if (call.is<op::Mul>() || call.is<op::And>()) return combining<Times>(reals);
  if (call.is<op::Div>()) return combining<Quotient>(reals);
  if (call.is<op::Pow>()) return combining<Power>(reals);
  if (const auto mod = call.as<op::Mod>())
    return mod->fmod ? combining<TruncatedRemainder>(reals) : combining<FlooredRemainder>(reals);
  if (call.is<op::Max>() || call.is<op::Or>()) return combining<Larger>(reals);
  if (call.is<op::Min>()) return combining<Smaller>(reals);
  if (call.is<op::Clip>()) return index == 1 ? combining<AtLeast>(reals) : combining<AtMost>(reals);
  if (call.is<op::Equal>()) return combining<std::equal_to<>>(reals);
  if (call.is<op::Xor>()) return combining<std::not_equal_to<>>(reals);
  if (call.is<op::Less>()) return combining<std::less<>>(reals);
  if (call.is<op::LessOrEqual>()) return combining<std::less_equal<>>(reals);
  if (call.is<op::Greater>()) return combining<std::greater<>>(reals);
  if (call.is<op::GreaterOrEqual>()) return combining<std::greater_equal<>>(reals);
  return nullptr;
}

/// What becomes of a chunk at the end, or in a reduction at the start. By default nothing does.
struct Adjustment {
  Combine combine = nullptr;
  /// Without one, each number is combined with itself.
  std::optional<Number> second = {};
  ScalarFunction real = {};

  explicit operator bool() const { return combine != nullptr || real.function != nullptr; }

  void apply(Number* x, Index count) const {
    for (Index i = 0; real.function != nullptr && i < count; ++i)
      x[i].real = real.function(real.op, x[i].real);
    if (combine == nullptr) return;
    Number seconds[chunk_size];
    if (second) std::fill_n(seconds, count, *second);
    combine(x, 1, second ? seconds : x, count);
  }
};

inline Adjustment adjustment_of(Node call, bool reals) {
  if (call.is<op::Not>()) return {combining<std::equal_to<>>(reals), Number::of(0, reals)};
  if (call.is<op::Neg>()) return {combining<Times>(reals), Number::of(-1, reals)};
  if (call.is<op::Abs>()) return {combining<MagnitudeOfFirst>(reals)};
  if (call.is<op::SquaredDifference>()) return {combining<Times>(reals)};
  if (call.is<op::Mean>())
    return {combining<Quotient>(reals), Number::of(static_cast<double>(call.inputs().size()), reals)};
  return {.real = reals ? scalar_function_of(call) : ScalarFunction()};
}

/// Starts from the first operand, takes in each of the others, and adjusts the outcome.
struct Calculation {
  struct Term {
    std::size_t operand;
    Load load;
    Combine combine;
  };

  std::vector<Term> terms;
  Adjustment adjustment;
  Store store;
  Walk walk;

  /// `line` counts the rows of all planes.
  void apply(const Frame& frame, Index line, Range columns) const {
    Number x[chunk_size], y[chunk_size];
    for (const auto& [operand, load, combine] : terms) {
      const Index first = walk.offset(operand, line / walk.rows(), line % walk.rows(), columns.begin);
      load(frame.operand<std::byte>(operand), {first, walk.column_stride(operand), columns.size()},
           operand == 0 ? x : y);
      if (operand != 0) combine(x, 1, y, columns.size());
    }
    adjustment.apply(x, columns.size());
    store(x, frame.result<std::byte>(), {line * walk.columns() + columns.begin, 1, columns.size()});
  }
};

inline MaybeRoutine prepare_formula(const Request& request) {
  const Node call = request.call;
  if (!fits_numbers(request[0]) || !fits_numbers(request.result())) return {};
  const bool reals = is_real(request[0]);
  if (reals && call.is<op::Clip>() && !(request[1] && request[2])) return {};
  const Adjustment adjustment = adjustment_of(call, reals);
  if (!adjustment && !call.is<op::Cast>() && combination_of(call, 1, reals) == nullptr) return {};
  std::vector<Calculation::Term> terms;
  for (std::size_t i = 0; i < request.operands.size(); ++i) {
    if (!request[i]) continue;
    if (!fits_numbers(request[i]) || is_real(request[i]) != reals ||
        request[i].extents.size() > request.result().extents.size())
      return {};
    terms.push_back({i, loader_of(request[i]), combination_of(call, i, reals)});
  }
  const Calculation formula{terms, adjustment, storer_of(request.result(), reals),
                            broadcasting_walk(request)};
  const Index size = request.result().size();
  // Dividing integers may throw, which a caller's `parallel_for` need not expect.
  const Index tasks = reals ? request.machine.tasks_for(times(size, 4), size) : 1;
  return Routine{"scalar", [=](const Frame& frame) {
                   frame.split(size, tasks, [&](Range share, Index) {
                     for_each_band(share, formula.walk.columns(), chunk_size,
                                   [&](Index line, Range columns) { formula.apply(frame, line, columns); });
                   });
                 }};
}

}  // namespace graft::detail::fast
