#pragma once

#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/rows.hpp>
#include <graft/eval/inputs.hpp>

namespace graft::detail::eval {

/// `function` of each element, computed in the wide type T.
template <class T, class Function>
Tensor map_as(const Tensor& x, const Function& function) {
  const Tensor wide = widened(x);
  const Tensor result = make_tensor<T>(x.extents(), [&](T* out) {
    const T* in = elements<T>(wide);
    const Function local = function;  // which the stores cannot alias
    for (std::size_t i = 0, count = wide.size(); i < count; ++i) out[i] = local(in[i]);
  });
  return cast(result, x.element_type());
}

/// Evaluates a node type that applies `function` to each element of a floating-point operand.
template <class Op, class Function>
Tensor map_reals(const Op& /*op*/, Inputs x, const Function& function) {
  check_arity(short_name<Op>, Op::arity, x);
  return with_wide_real(x[0].element_type(), [&]<class T> { return map_as<T>(x[0], function); });
}

/// The same for integers too.
template <class Op, class Function>
Tensor map_numbers(const Op& /*op*/, Inputs x, const Function& function) {
  check_arity(short_name<Op>, Op::arity, x);
  return with_wide(x[0].element_type(), [&]<class T> { return map_as<T>(x[0], function); });
}

[[gnu::noinline]] inline Tensor map_doubles_erased(const Tensor& x, const void* function,
                                                   double (*call)(const void* function, double value)) {
  if (!is_floating(x.element_type())) fail_element_type(x.element_type());
  const auto apply = [=](double value) { return call(function, value); };
  return cast(map_as<double>(cast(x, ElementType::f64), apply), x.element_type());
}

/// `function` of each float, in f64: slower to run than `map_as`, and next to nothing to compile.
template <class Function>
Tensor map_doubles(const Tensor& x, const Function& function) {
  return map_doubles_erased(x, &function, [](const void* erased, double value) -> double {
    return (*static_cast<const Function*>(erased))(value);
  });
}

/// Evaluates a node type that is such a function.
template <class Op, class Function>
Tensor map_doubles(const Op& /*op*/, Inputs x, const Function& function) {
  check_arity(short_name<Op>, Op::arity, x);
  return map_doubles(x[0], function);
}

/// Evaluates a node type by its `scalar`: in f32 if that gives a float and the operand allows, and else in
/// f64.
template <class Op>
Tensor map_scalar(const Op& op, Inputs x) {
  if constexpr (requires {
                  { op.scalar(0.0F) } -> std::same_as<float>;
                }) {
    return map_reals(op, x, [op](auto value) { return op.scalar(value); });
  } else {
    check_arity(short_name<Op>, Op::arity, x);
    return map_doubles(x[0], [&op](double value) -> double { return op.scalar(value); });
  }
}

/// Works on one row of `Rows`, given the first elements of the result and of the two operands.
using RowFunction = void (*)(const Rows& row, void* result, const void* a, const void* b);

template <class T, class Function>
void combine_row(const Rows& row, void* result, const void* first, const void* second) {
  constexpr Function function{};
  auto* out = static_cast<decltype(function(T(), T()))*>(result) + row.start();
  const T* a = static_cast<const T*>(first) + row.offset(0);
  const T* b = static_cast<const T*>(second) + row.offset(1);
  const std::int64_t length = row.length();
  if (row.step(0) == 0) {
    const T repeated = *a;
    for (std::int64_t i = 0; i < length; ++i) out[i] = function(repeated, b[i]);
  } else if (row.step(1) == 0) {
    const T repeated = *b;
    for (std::int64_t i = 0; i < length; ++i) out[i] = function(a[i], repeated);
  } else {
    for (std::int64_t i = 0; i < length; ++i) out[i] = function(a[i], b[i]);
  }
}

[[gnu::noinline]] inline Tensor combine_rows(const Tensor& a, const Tensor& b, ElementType type,
                                             RowFunction function) {
  const Extents extents = *broadcast(Shape(a.extents()), Shape(b.extents())).extents();
  const auto fill = [&](std::byte* out) {
    Rows row(extents,
             {broadcast_layout(a.extents(), extents.size()), broadcast_layout(b.extents(), extents.size())});
    for (; row; row.next()) function(row, out, a.bytes().data(), b.bytes().data());
  };
  return make_tensor<std::byte>(extents, fill, type);
}

[[gnu::noinline]] inline Tensor combine_widened(const Tensor& a, const Tensor& b, ElementType type,
                                                RowFunction function) {
  if (a.element_type() != b.element_type())
    fail("operands of types ", a.element_type(), " and ", b.element_type(), " do not mix");
  const Tensor result = combine_rows(widened(a), widened(b), type, function);
  return type == ElementType::boolean ? result : cast(result, a.element_type());
}

/// A Function of each pair of elements after broadcasting, computed in the wide type. It gives that or bool.
template <class Function>
Tensor combine(const Tensor& a, const Tensor& b) {
  return with_wide(a.element_type(), [&]<class T> {
    return combine_widened(a, b, element_type_of<decltype(Function()(T(), T()))>, combine_row<T, Function>);
  });
}

/// Evaluates a node type that is such a Function.
template <class Function, class Op>
Tensor combine(const Op& /*op*/, Inputs x) {
  check_arity(short_name<Op>, Op::arity, x);
  return combine<Function>(x[0], x[1]);
}

/// Integers are unsigned for arithmetic, so that overflow wraps.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

struct Plus {
  template <class T>
  T operator()(T a, T b) const {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  }
};

struct Minus {
  template <class T>
  T operator()(T a, T b) const {
    return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
  }
};

struct Times {
  template <class T>
  T operator()(T a, T b) const {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  }
};

template <class T>
bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

template <class T>
bool is_negative(T value) {
  if constexpr (std::is_signed_v<T>) return value < 0;
  return false;
}

/// NaN wins, here and in Smaller.
struct Larger {
  template <class T>
  T operator()(T a, T b) const {
    const T larger = b > a ? b : a;
    return is_nan(b) ? b : larger;
  }
};

struct Smaller {
  template <class T>
  T operator()(T a, T b) const {
    const T smaller = b < a ? b : a;
    return is_nan(b) ? b : smaller;
  }
};

}  // namespace graft::detail::eval
