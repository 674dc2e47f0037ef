#pragma once

#include <cmath>
#include <graft/eval/arithmetic.hpp>
#include <graft/eval/scalar.hpp>
#include <graft/ops/math.hpp>

namespace graft {
namespace detail::eval {

template <class T>
T negated(T value) {
  if constexpr (std::is_integral_v<T>) {
    return Minus()(T{0}, value);
  } else {
    return -value;
  }
}

template <class T>
T magnitude(T value) {
  if constexpr (std::is_integral_v<T>) {
    return is_negative(value) ? negated(value) : value;
  } else {
    return std::abs(value);
  }
}

template <class T>
[[gnu::noinline]] T integer_power(T base, T exponent) {
  auto bits = static_cast<std::uint64_t>(magnitude(exponent));
  if (is_negative(exponent)) base = Quotient()(T{1}, base);
  T result = 1;
  for (; bits != 0; bits /= 2, base = Times()(base, base)) {
    if (bits % 2 == 1) result = Times()(result, base);
  }
  return result;
}

struct Power {
  template <class T>
  T operator()(T base, T exponent) const {
    if constexpr (std::is_integral_v<T>) {
      return integer_power(base, exponent);
    } else {
      return exponent == 2 ? base * base : std::pow(base, exponent);
    }
  }
};

struct TruncatedRemainder {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return divisor_is_minus_one(b) ? 0 : a % b;
    } else {
      return std::fmod(a, b);
    }
  }
};

struct FlooredRemainder {
  template <class T>
  T operator()(T a, T b) const {
    const T remainder = TruncatedRemainder()(a, b);
    if constexpr (std::is_floating_point_v<T>) {
      if (remainder == 0) return std::copysign(remainder, b);
    }
    return remainder != 0 && is_negative(remainder) != is_negative(b) ? remainder + b : remainder;
  }
};

struct FlooredQuotient {
  template <class T>
  T operator()(T a, T b) const {
    const T quotient = Quotient()(a, b);
    if constexpr (std::is_integral_v<T>) {
      return TruncatedRemainder()(a, b) != 0 && is_negative(a) != is_negative(b) ? quotient - 1 : quotient;
    } else {
      return std::floor(quotient);
    }
  }
};

template <class Function, class Op>
Tensor combine_all(const Op& op, Inputs x) {
  result_type(op, x);
  Tensor result = x[0];
  for (std::size_t i = 1; i < x.size(); ++i) result = combine<Function>(result, x[i]);
  return result;
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const Abs& op, Inputs x) {
  return detail::eval::map_numbers(op, x, [](auto v) { return detail::eval::magnitude(v); });
}

inline Tensor evaluate(const Neg& op, Inputs x) {
  return detail::eval::map_numbers(op, x, [](auto v) { return detail::eval::negated(v); });
}

inline Tensor evaluate(const Sign& op, Inputs x) {
  return detail::eval::map_numbers(op, x, []<class T>(T v) {
    return v > 0 ? T{1} : detail::eval::is_negative(v) ? static_cast<T>(-1) : v;
  });
}

inline Tensor evaluate(const SquaredDifference& op, Inputs x) {
  const Tensor difference = detail::eval::combine<detail::eval::Minus>(op, x);
  return detail::eval::combine<detail::eval::Times>(difference, difference);
}

inline Tensor evaluate(const FloorDiv& op, Inputs x) {
  return detail::eval::combine<detail::eval::FlooredQuotient>(op, x);
}

inline Tensor evaluate(const Pow& op, Inputs x) {
  result_type(op, x);
  const ElementType type = x[0].element_type();
  ElementType common = type;
  if (type != x[1].element_type())
    common = is_integral(type) && is_integral(x[1].element_type()) ? ElementType::i64 : ElementType::f64;
  return detail::eval::cast(detail::eval::combine<detail::eval::Power>(detail::eval::cast(x[0], common),
                                                                       detail::eval::cast(x[1], common)),
                            type);
}

inline Tensor evaluate(const Mod& op, Inputs x) {
  return op.fmod ? detail::eval::combine<detail::eval::TruncatedRemainder>(op, x)
                 : detail::eval::combine<detail::eval::FlooredRemainder>(op, x);
}

inline Tensor evaluate(const Min& op, Inputs x) {
  return detail::eval::combine_all<detail::eval::Smaller>(op, x);
}
inline Tensor evaluate(const Max& op, Inputs x) {
  return detail::eval::combine_all<detail::eval::Larger>(op, x);
}
inline Tensor evaluate(const Sum& op, Inputs x) {
  return detail::eval::combine_all<detail::eval::Plus>(op, x);
}

inline Tensor evaluate(const Mean& op, Inputs x) {
  const auto count = static_cast<double>(x.size());
  return detail::eval::map_doubles(detail::eval::combine_all<detail::eval::Plus>(op, x),
                                   [=](double sum) { return sum / count; });
}

}  // namespace op
}  // namespace graft
