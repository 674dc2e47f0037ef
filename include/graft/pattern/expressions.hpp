#pragma once

// The words of the pattern language. A pattern has the shape of the expression that it finds:
//
//     constexpr auto x = any<"x">(is_float);
//     constexpr auto hard_swish = x * call<op::Clip>(x + 3, 0, 6) / 6;
//
// The same words spell a rule's replacement.

#include <graft/ops/arithmetic.hpp>
#include <graft/pattern/detail/tree.hpp>

namespace graft {
namespace detail::patterns {

template <class T>
concept PatternOrNumber = pattern::Pattern<T> || std::is_arithmetic_v<T>;

template <class A, class B>
concept PatternOperands =
    PatternOrNumber<A> && PatternOrNumber<B> && (pattern::Pattern<A> || pattern::Pattern<B>);

template <class T>
constexpr auto as_pattern(const T& value) {
  static_assert(
      !std::derived_from<T, Node>,
      "graft: call<Op>(...) makes a pattern; to make a node in a callback, write rewriter.call<Op>(...)");
  static_assert(PatternOrNumber<T> || std::derived_from<T, Node>,
                "graft: an operand of a pattern must be a pattern or a number");
  if constexpr (std::is_arithmetic_v<T>) {
    return NumberPattern{{}, static_cast<double>(value)};
  } else if constexpr (pattern::Pattern<T>) {
    return value;
  } else {
    return AnyPattern();
  }
}

template <class T>
using AsPattern = decltype(as_pattern(std::declval<T>()));

template <class... Inputs>
constexpr bool rest_is_last() {
  std::size_t after = sizeof...(Inputs);
  return ((--after == 0 || !Inputs::is_rest) && ...);
}

}  // namespace detail::patterns

namespace pattern {

/// Matches any value. `any<"x">` captures it as a Node, and a name that is used twice must be the same value
/// both times. `any<"x">(test)` is short for `any<"x">.where(test)`.
template <FixedString Name = "">
inline constexpr detail::patterns::BindPattern<Name, detail::patterns::AnyPattern> any{};

/// Matches any constant. `constant<"w">` captures it as a Constant, and takes a test as `any` does.
template <FixedString Name = "">
inline constexpr detail::patterns::BindPattern<Name, detail::patterns::ConstantPattern> constant{};

/// The value that an earlier part captured under this name, or a constant of the same type and elements.
template <FixedString Name>
inline constexpr detail::patterns::EqualPattern<Name> equal_to{};

/// An omitted operand.
inline constexpr detail::patterns::AbsentPattern absent{};

/// All remaining operands of a call, possibly none. They are captured as Operands.
template <FixedString Name = "">
inline constexpr detail::patterns::RestPattern<Name> rest{};

/// Matches a constant whose elements are all `value`. A bare number in a pattern means this.
///
/// A multiple of 1/256, such as 3 or 0.5, must match exactly, so 1.000001 is not 1. Any other value, such as
/// 1/6, matches to within 2.5e-6 of itself in f32, 1e-15 in f64, and rounding in f16 and bf16. A constant
/// that is not a scalar matches only where it provably does not widen the result by broadcasting.
constexpr auto number(double value) { return detail::patterns::NumberPattern{{}, value}; }

/// Matches a constant whose elements are all within a relative tolerance of `value`.
constexpr auto number(double value, double tolerance) {
  return detail::patterns::NumberPattern{{}, value, tolerance};
}

/// A constant list of exactly these integers, such as axes. In a replacement it is i64.
template <std::integral... Values>
constexpr auto integers(Values... values) {
  return detail::patterns::IntegersPattern<sizeof...(Values)>{{}, {static_cast<std::int64_t>(values)...}};
}

/// Gives a name to what `inner` matches. The capture has the type of that pattern, so a call of one node type
/// gives a `Call<Op>`. In a replacement, a named part is built once, however often it appears.
template <FixedString Name, class Inner>
constexpr auto bind(const Inner& inner) {
  return detail::patterns::BindPattern<Name, detail::patterns::AsPattern<Inner>>{
      {}, detail::patterns::as_pattern(inner)};
}

/// Matches a call of one of the node types, whatever its attributes. Operands past those listed must be
/// omitted; end the list with `rest<>` to allow any. If the node type is commutative, both orders are tried.
///
/// In a replacement it makes a call with default attributes. To set them, add `.with<"a">(f)`, where `f`
/// returns a value of the node type. `f` takes the named captures, or without names the match or its root:
///
///     call<op::Concat>(a, b).with([](Node) { return op::Concat{.axis = 1}; })
template <class... Ops, class... Inputs>
constexpr auto call(const Inputs&... operands) {
  static_assert(sizeof...(Ops) > 0 && (NodeType<Ops> && ...),
                "graft: call<...> needs one or more node types, such as op::Add");
  using Result = detail::patterns::CallPattern<detail::Pack<Ops...>, detail::patterns::AsPattern<Inputs>...>;
  constexpr std::size_t listed = sizeof...(Inputs) - (Result::has_rest ? 1 : 0);
  static_assert(Result::has_rest || ((listed >= Ops::arity.min) && ...),
                "graft: call<Op>(...) lists fewer operands than Op needs");
  static_assert(((listed <= Ops::arity.max) && ...),
                "graft: call<Op>(...) lists more operands than Op takes");
  static_assert(detail::patterns::rest_is_last<detail::patterns::AsPattern<Inputs>...>(),
                "graft: rest<> must be the last operand");
  return Result{{},
                boost::hana::basic_tuple<detail::patterns::AsPattern<Inputs>...>(
                    detail::patterns::as_pattern(operands)...)};
}

/// In a replacement: a call with the type and attributes of a captured one, or without a name of the root.
template <FixedString Name = "", class... Inputs>
constexpr auto like(const Inputs&... operands) {
  return detail::patterns::LikePattern<Name, detail::patterns::AsPattern<Inputs>...>{
      {},
      boost::hana::basic_tuple<detail::patterns::AsPattern<Inputs>...>(
          detail::patterns::as_pattern(operands)...)};
}

/// In a replacement: a constant that `function` makes of the named captures, or without names of the match or
/// its root. It gives a Tensor, a vector or a number. An empty Tensor or `std::optional` makes the rule
/// decline.
template <FixedString... Names, class Function>
constexpr auto computed(Function function) {
  return detail::patterns::ComputedPattern<detail::patterns::OfCaptures<Function, Names...>>{{}, {function}};
}

/// In a replacement: an attribute of a captured call, or without a name of the root, as a constant.
template <FixedString... Name, class Op, class Field>
constexpr auto attribute(Field Op::* field) {
  return computed<Name...>([field](Call<Op> call) { return (*call).*field; });
}

/// Matches several roots, which are different nodes of one graph, none of which depends on another. Each
/// after the first must share a capture with an earlier one, since it is looked for among that value's users,
/// of which at most 256 are tried. A callback gets the roots from `match.root(i)`, and replaces each with
/// `rewriter.replace(old, replacement)`.
///
/// In a replacement it gives a value for each root, or for each result of a root that has several.
template <Pattern First, Pattern... Others>
constexpr auto together(const First& first, const Others&... others) {
  return detail::patterns::TogetherPattern<First, Others...>{
      {}, boost::hana::basic_tuple<First, Others...>(first, others...)};
}

/// The first alternative that lets the whole pattern match. Names that only the others capture are left
/// empty.
template <class First, class... Others>
constexpr auto either(const First& first, const Others&... others) {
  if constexpr (sizeof...(Others) == 0) {
    return detail::patterns::as_pattern(first);
  } else {
    return detail::patterns::EitherPattern<detail::patterns::AsPattern<First>, decltype(either(others...))>{
        {}, detail::patterns::as_pattern(first), either(others...)};
  }
}

/// A call that may be missing: `call<Ops...>(inner, others...)`, or else `inner` itself.
template <class... Ops, class Inner, class... Others>
constexpr auto optional(const Inner& inner, const Others&... others) {
  return either(call<Ops...>(inner, others...), inner);
}

/// An operand that may be omitted.
template <class Inner>
constexpr auto or_absent(const Inner& inner) {
  return either(absent, inner);
}

/// One result of a call that has several, counted from 0: `element(call<op::Split>(x, rest<>), 1)`.
template <Pattern Inner>
constexpr auto element(const Inner& tuple, std::size_t index) {
  return detail::patterns::ElementPattern<Inner>{{}, tuple, index};
}

/// Matches two to six terms that are joined by an associative and commutative node type, in any order and any
/// grouping: `chain<op::Max>(a, b, c)`.
template <class Op, class... Terms>
constexpr auto chain(const Terms&... terms) {
  static_assert(has(traits_of<Op>, Traits::associative | Traits::commutative),
                "graft: chain<Op> needs a node type that is associative and commutative");
  static_assert(sizeof...(Terms) >= 2 && sizeof...(Terms) <= 6, "graft: a chain has 2 to 6 terms");
  return detail::patterns::ChainPattern<Op, detail::patterns::AsPattern<Terms>...>{
      {},
      boost::hana::basic_tuple<detail::patterns::AsPattern<Terms>...>(
          detail::patterns::as_pattern(terms)...)};
}

/// `a + b + c` in any order and grouping. The operator alone matches only the grouping that is written.
template <class... Terms>
constexpr auto sum(const Terms&... terms) {
  return chain<op::Add>(terms...);
}

/// `a * b * c` in any order and grouping.
template <class... Terms>
  requires(sizeof...(Terms) > 1)
constexpr auto product(const Terms&... terms) {
  return chain<op::Mul>(terms...);
}

/// `call<op::Add>(a, b)`
template <class A, class B>
  requires detail::patterns::PatternOperands<A, B>
constexpr auto operator+(const A& a, const B& b) {
  return call<op::Add>(a, b);
}

/// `call<op::Sub>(a, b)`
template <class A, class B>
  requires detail::patterns::PatternOperands<A, B>
constexpr auto operator-(const A& a, const B& b) {
  return call<op::Sub>(a, b);
}

/// `call<op::Neg>(a)`
template <Pattern A>
constexpr auto operator-(const A& a) {
  return call<op::Neg>(a);
}

/// `call<op::Mul>(a, b)`
template <class A, class B>
  requires detail::patterns::PatternOperands<A, B>
constexpr auto operator*(const A& a, const B& b) {
  return call<op::Mul>(a, b);
}

/// `call<op::Div>(a, b)`
template <class A, class B>
  requires detail::patterns::PatternOperands<A, B>
constexpr auto operator/(const A& a, const B& b) {
  return call<op::Div>(a, b);
}

}  // namespace pattern
}  // namespace graft
