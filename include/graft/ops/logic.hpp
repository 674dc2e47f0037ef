#pragma once

// Comparisons, and operations on their results.

#include <graft/ops/arithmetic.hpp>
#include <graft/ops/detail/values.hpp>

namespace graft {
namespace detail::ops {

inline Dim is_equal(const Dim& a, const Dim& b) { return truth_value(equal(a, b)); }
inline Dim is_at_most(const Dim& a, const Dim& b) {
  return a.is_unknown() ? Dim() : truth_value(at_most(a, b));
}
inline Dim is_at_least(const Dim& a, const Dim& b) { return is_at_most(b, a); }
inline Dim is_less(const Dim& a, const Dim& b) { return 1 - is_at_least(a, b); }
inline Dim is_greater(const Dim& a, const Dim& b) { return 1 - is_at_most(a, b); }
inline Dim both(const Dim& a, const Dim& b) { return a * b; }
inline Dim either(const Dim& a, const Dim& b) { return 1 - (1 - a) * (1 - b); }
inline Dim just_one(const Dim& a, const Dim& b) { return 1 - is_equal(a, b); }

/// The base of a node type that takes two operands of one element type and gives booleans.
template <Dim (*Decide)(const Dim&, const Dim&), Traits MoreTraits = Traits::none>
struct Relation {
  static constexpr Arity arity{2};
  static constexpr Traits traits = Traits::elementwise | MoreTraits;

  Type infer(Operands x) const {
    common_element_type(x);
    return combine_values(broadcast_type(ElementType::boolean, x), x, Decide);
  }
};

/// A relation between booleans.
template <Dim (*Decide)(const Dim&, const Dim&)>
struct Connective : Relation<Decide, Traits::commutative | Traits::associative> {
  Type infer(Operands x) const {
    for (const Node operand : x) require_boolean(operand, "an operand");
    return Relation<Decide>().infer(x);
  }
};

inline Type infer_where(Operands x) {
  require_boolean(x[0], "the condition");
  Type result = broadcast_type(common_element_type(x.after(1)), x);
  std::array<std::vector<Dim>, 3> values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto known = values_to_follow(x[i], result);
    if (!known) continue;
    const Layout layout = broadcast_layout(*x[i].shape().extents(), result.shape().rank());
    values[i] = with_values_at({ElementType::i64, result.shape()}, *known, layout).values();
  }
  std::vector<Dim> chosen(values[0].size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::vector<Dim>& source = values[values[0][i].is(0) ? 2 : 1];
    if (values[0][i].is_constant() && !source.empty()) chosen[i] = source[i];
  }
  return with_known_values(result, std::move(chosen));
}

}  // namespace detail::ops

namespace op {

/// `(a, b) -> y`: a == b
struct Equal : detail::ops::Relation<detail::ops::is_equal, Traits::commutative> {};
/// `(a, b) -> y`: a < b
struct Less : detail::ops::Relation<detail::ops::is_less> {};
/// `(a, b) -> y`: a <= b
struct LessOrEqual : detail::ops::Relation<detail::ops::is_at_most> {};
/// `(a, b) -> y`: a > b
struct Greater : detail::ops::Relation<detail::ops::is_greater> {};
/// `(a, b) -> y`: a >= b
struct GreaterOrEqual : detail::ops::Relation<detail::ops::is_at_least> {};

/// `(a, b) -> y`: a && b
struct And : detail::ops::Connective<detail::ops::both> {};
/// `(a, b) -> y`: a || b
struct Or : detail::ops::Connective<detail::ops::either> {};
/// `(a, b) -> y`: a != b, for booleans.
struct Xor : detail::ops::Connective<detail::ops::just_one> {};

/// `(x) -> y`: !x
struct Not : detail::ops::Unary {
  Type infer(Operands x) const {
    detail::ops::require_boolean(x[0], "the operand");
    return detail::ops::map_values(Unary::infer(x), x[0], [](const Dim& value) { return 1 - value; });
  }
};

/// `(x) -> y`: Whether each element is NaN.
struct IsNaN : detail::ops::Unary {
  Type infer(Operands x) const { return {ElementType::boolean, x[0].shape()}; }
};

/// `(x) -> y`: Whether each element is an infinity of a sign that is detected.
struct IsInf {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  bool detect_negative = true;
  bool detect_positive = true;

  static void attributes(auto& self, auto& visit) {
    visit("detect_negative", self.detect_negative);
    visit("detect_positive", self.detect_positive);
  }

  Type infer(Operands x) const { return {ElementType::boolean, x[0].shape()}; }
};

/// `(condition, if_true, if_false) -> y`: Takes each element from one of two operands, as the condition
/// decides.
struct Where {
  static constexpr Arity arity{3};
  static constexpr Traits traits = Traits::elementwise;

  Type infer(Operands x) const { return detail::ops::infer_where(x); }
};

/// This header's node types. The list may grow.
using LogicOps =
    TypeList<Equal, Less, LessOrEqual, Greater, GreaterOrEqual, And, Or, Xor, Not, Where, IsNaN, IsInf>;

}  // namespace op
}  // namespace graft
