#pragma once

// A function that is a template over its number type can be called on a Formula, which writes down what is
// done to it. That is how a node type's one `scalar` also becomes code for a device.

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <string>
#include <vector>

namespace graft {

class Formula;

namespace detail {

/// One call of a function on a Formula.
struct Trace {
  /// Thrown at a function that loops over its argument, or grows beyond all use.
  struct TooLong {};

  std::vector<std::string> terms, questions;
  /// To the first questions. The others get a no.
  std::vector<bool> answers;
  int calls = 0;

  static Trace& current() {
    thread_local Trace trace;
    return trace;
  }

  static Formula call(const char* function, Formula x);
  static Formula combine(Formula a, const char* sign, Formula b);
  static bool ask(Formula a, const char* sign, Formula b);

  using Function = Formula (*)(const void* op, Formula x);
  static std::string of(Function function, const void* op);

 private:
  Formula add(std::string term);
  std::string text_of(Formula x) const;
  std::string explore(Function function, const void* op);
};

}  // namespace detail

/// A symbolic number, which records what is done to it. Calling a node type's `scalar` on one turns that
/// function into code for a device. It has the four operations, comparisons, and the functions in `math`. A
/// comparison gives a bool, so `if` and `?:` work: the function is called again for the other answer.
class Formula {
 public:
  constexpr Formula(double number = 0) : number_(number) {}  // NOLINT(google-explicit-constructor)

  /// These are hidden from all other types.
  friend Formula operator-(Formula x) { return detail::Trace::call("-", x); }
  friend Formula operator+(Formula a, Formula b) { return detail::Trace::combine(a, " + ", b); }
  friend Formula operator-(Formula a, Formula b) { return detail::Trace::combine(a, " - ", b); }
  friend Formula operator*(Formula a, Formula b) { return detail::Trace::combine(a, " * ", b); }
  friend Formula operator/(Formula a, Formula b) { return detail::Trace::combine(a, " / ", b); }
  friend Formula& operator+=(Formula& a, Formula b) { return a = a + b; }
  friend Formula& operator-=(Formula& a, Formula b) { return a = a - b; }
  friend Formula& operator*=(Formula& a, Formula b) { return a = a * b; }
  friend Formula& operator/=(Formula& a, Formula b) { return a = a / b; }
  friend bool operator==(Formula a, Formula b) { return detail::Trace::ask(a, " == ", b); }
  friend bool operator<(Formula a, Formula b) { return detail::Trace::ask(a, " < ", b); }
  friend bool operator<=(Formula a, Formula b) { return detail::Trace::ask(a, " <= ", b); }
  friend bool operator>(Formula a, Formula b) { return b < a; }
  friend bool operator>=(Formula a, Formula b) { return b <= a; }

 private:
  friend detail::Trace;

  double number_;
  /// Counts the trace's terms from one. A constant has none.
  std::size_t term_ = 0;
};

/// For a `scalar` that the CPU is to compute in f64, whatever the element type.
template <class T>
concept WideReal = std::same_as<T, double> || std::same_as<T, Formula>;

/// The functions of `<cmath>` that also take a Formula.
namespace math {

using std::abs, std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::ceil, std::cos,
    std::cosh, std::erf, std::erfc, std::exp, std::expm1, std::floor, std::log, std::log1p, std::nearbyint,
    std::round, std::sin, std::sinh, std::sqrt, std::tan, std::tanh, std::trunc;

/// The magnitude.
inline Formula abs(Formula x) { return detail::Trace::call("fabs", x); }
/// The arc cosine.
inline Formula acos(Formula x) { return detail::Trace::call("acos", x); }
/// The inverse of cosh.
inline Formula acosh(Formula x) { return detail::Trace::call("acosh", x); }
/// The arc sine.
inline Formula asin(Formula x) { return detail::Trace::call("asin", x); }
/// The inverse of sinh.
inline Formula asinh(Formula x) { return detail::Trace::call("asinh", x); }
/// The arc tangent.
inline Formula atan(Formula x) { return detail::Trace::call("atan", x); }
/// The inverse of tanh.
inline Formula atanh(Formula x) { return detail::Trace::call("atanh", x); }
/// Rounds up.
inline Formula ceil(Formula x) { return detail::Trace::call("ceil", x); }
/// The cosine.
inline Formula cos(Formula x) { return detail::Trace::call("cos", x); }
/// The hyperbolic cosine.
inline Formula cosh(Formula x) { return detail::Trace::call("cosh", x); }
/// The error function.
inline Formula erf(Formula x) { return detail::Trace::call("erf", x); }
/// 1 - erf(x)
inline Formula erfc(Formula x) { return detail::Trace::call("erfc", x); }
/// e to the power of x.
inline Formula exp(Formula x) { return detail::Trace::call("exp", x); }
/// exp(x) - 1
inline Formula expm1(Formula x) { return detail::Trace::call("expm1", x); }
/// Rounds down.
inline Formula floor(Formula x) { return detail::Trace::call("floor", x); }
/// The natural logarithm.
inline Formula log(Formula x) { return detail::Trace::call("log", x); }
/// log(1 + x)
inline Formula log1p(Formula x) { return detail::Trace::call("log1p", x); }
/// Rounds halves to even.
inline Formula nearbyint(Formula x) { return detail::Trace::call("rint", x); }
/// Rounds halves away from zero.
inline Formula round(Formula x) { return detail::Trace::call("round", x); }
/// The sine.
inline Formula sin(Formula x) { return detail::Trace::call("sin", x); }
/// The hyperbolic sine.
inline Formula sinh(Formula x) { return detail::Trace::call("sinh", x); }
/// The square root.
inline Formula sqrt(Formula x) { return detail::Trace::call("sqrt", x); }
/// The tangent.
inline Formula tan(Formula x) { return detail::Trace::call("tan", x); }
/// The hyperbolic tangent.
inline Formula tanh(Formula x) { return detail::Trace::call("tanh", x); }
/// Rounds toward zero.
inline Formula trunc(Formula x) { return detail::Trace::call("trunc", x); }

}  // namespace math

/// A node type's `scalar` as an expression of C in `x`, with each constant as in `real(5e-01f)`. Empty if
/// it takes no Formula, or has too many branches.
template <class Op>
std::string formula_of(const Op& op) {
  if constexpr (requires(Formula x) { op.scalar(x); }) {
    return detail::Trace::of(
        [](const void* erased, Formula x) -> Formula { return static_cast<const Op*>(erased)->scalar(x); },
        &op);
  } else {
    return {};
  }
}

namespace detail {

inline Formula Trace::add(std::string term) {
  if (term.size() > 1 << 14 || terms.size() > 1 << 12) throw TooLong();
  terms.push_back(std::move(term));
  Formula result;
  result.term_ = terms.size();
  return result;
}

inline std::string Trace::text_of(Formula x) const {
  if (x.term_ != 0) return terms.at(x.term_ - 1);
  const auto number = static_cast<float>(x.number_);
  if (!std::isfinite(number))
    return std::isnan(number) ? "real(NAN)" : number > 0 ? "real(INFINITY)" : "real(-INFINITY)";
  std::array<char, 32> digits{};
  std::to_chars(&digits.front(), &digits.back(), number, std::chars_format::scientific);
  return std::string("real(").append(digits.data()).append("f)");
}

[[gnu::noinline]] inline Formula Trace::call(const char* function, Formula x) {
  return current().add(std::string(function).append("(").append(current().text_of(x)).append(")"));
}

[[gnu::noinline]] inline Formula Trace::combine(Formula a, const char* sign, Formula b) {
  Trace& trace = current();
  return trace.add(
      std::string("(").append(trace.text_of(a)).append(sign).append(trace.text_of(b)).append(")"));
}

[[gnu::noinline]] inline bool Trace::ask(Formula a, const char* sign, Formula b) {
  Trace& trace = current();
  trace.questions.push_back(trace.text_of(combine(a, sign, b)));
  return trace.questions.size() <= trace.answers.size() && trace.answers[trace.questions.size() - 1];
}

inline std::string Trace::explore(Function function, const void* op) {
  if (++calls > 128) throw TooLong();
  terms.clear();
  questions.clear();
  std::string text = text_of(function(op, add("x")));
  if (questions.size() <= answers.size()) return text;
  text.assign("(").append(questions[answers.size()]);
  for (const bool answer : {true, false}) {
    answers.push_back(answer);
    text.append(answer ? " ? " : " : ").append(explore(function, op));
    answers.pop_back();
  }
  return text.append(")");
}

[[gnu::noinline]] inline std::string Trace::of(Function function, const void* op) try {
  return (current() = {}).explore(function, op);
} catch (const TooLong&) {
  return {};
}

}  // namespace detail
}  // namespace graft
