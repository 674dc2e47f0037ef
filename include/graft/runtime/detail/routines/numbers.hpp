#pragma once

// What has no vector kernel is computed a chunk at a time, in f64 or i64. So each element type and each
// function needs just one small loop.

#include <graft/eval/math.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

/// `whole` is for integers and booleans.
union Number {
  double real;
  std::int64_t whole;

  static Number of(double value, bool is_real) {
    return is_real ? Number{.real = value} : Number{.whole = cast_element<std::int64_t>(value)};
  }
  static Number of(double value) { return {.real = value}; }
  static Number of(std::int64_t value) { return {.whole = value}; }

  template <class T>
  T as() const {
    if constexpr (std::is_integral_v<T>) {
      return whole;
    } else {
      return real;
    }
  }
};

inline constexpr Index chunk_size = 256;

inline bool is_real(const Value& value) { return is_floating(value.type.element_type()); }

inline bool fits_numbers(const Value& value) {
  const ElementType type = value.type.element_type();
  return is_computable(type) && type != ElementType::u64 && !value.type.is_quantized();
}

/// `count` elements of a tensor, `step` apart.
struct Elements {
  Index first, step, count;
};

using Load = void (*)(const std::byte* tensor, Elements which, Number* to);
using Store = void (*)(const Number* from, std::byte* tensor, Elements which);

template <class T>
void load_numbers(const std::byte* tensor, Elements which, Number* to) {
  using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
  using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
  const Stored* from = reinterpret_cast<const Stored*>(tensor) + which.first;
  for (Index i = 0; i < which.count; ++i)
    to[i] = Number::of(cast_element<Wide>(static_cast<T>(from[i * which.step])));
}

template <class Wide, class T>
void store_numbers(const Number* from, std::byte* tensor, Elements which) {
  T* to = reinterpret_cast<T*>(tensor) + which.first;
  for (Index i = 0; i < which.count; ++i) to[i * which.step] = cast_element<T>(from[i].as<Wide>());
}

inline Load loader_of(const Value& value) {
  return with_element_type(value.type.element_type(), []<class T>() -> Load { return load_numbers<T>; });
}

inline Store storer_of(const Value& value, bool from_reals) {
  return with_element_type(value.type.element_type(), [=]<class T>() -> Store {
    return from_reals ? store_numbers<double, T> : store_numbers<std::int64_t, T>;
  });
}

/// `x[i * step] = function(x[i * step], y[i])`, for one i after another.
using Combine = void (*)(Number* x, Index step, const Number* y, Index count);

template <class T, class Function>
void combine_numbers(Number* x, Index step, const Number* y, Index count) {
  for (Index i = 0; i < count; ++i, x += step)
    *x = Number::of(static_cast<T>(Function()(x->as<T>(), y[i].as<T>())));
}

template <class Function>
Combine combining(bool reals) {
  return reals ? combine_numbers<double, Function> : combine_numbers<std::int64_t, Function>;
}

struct MagnitudeOfFirst {
  template <class T>
  T operator()(T x, T /*unused*/) const {
    return detail::eval::magnitude(x);
  }
};

}  // namespace graft::detail::fast
