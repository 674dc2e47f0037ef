#pragma once

#include <cmath>
#include <graft/ops/arithmetic.hpp>
#include <graft/pattern/detail/tree.hpp>
#include <string>
#include <vector>

namespace graft {
namespace detail::patterns {

/// "0.5", or "1/6" where that is shorter.
inline std::string number_text(double value) {
  const std::string decimal = text_of(static_cast<float>(value));
  const double inverse = std::round(1 / value);
  const bool is_fraction =
      std::abs(inverse) < 1000 && inverse != 0 && 1 / inverse == value && decimal.size() > 7;
  return is_fraction ? cat(value < 0 ? "-1/" : "1/", std::abs(inverse)) : decimal;
}

template <class Op>
inline constexpr std::string_view infix = std::is_same_v<Op, op::Add>   ? " + "
                                          : std::is_same_v<Op, op::Sub> ? " - "
                                          : std::is_same_v<Op, op::Mul> ? " * "
                                          : std::is_same_v<Op, op::Div> ? " / "
                                                                        : "";

/// Spells a pattern as a formula. `nested` asks for brackets round an infix operation.
struct Speller {
  static std::string text(const AnyPattern& /*part*/, bool /*nested*/) { return "any"; }
  static std::string text(const AbsentPattern& /*part*/, bool /*nested*/) { return "nothing"; }
  static std::string text(const ConstantPattern& /*part*/, bool /*nested*/) { return "a constant"; }
  static std::string text(const NumberPattern& part, bool /*nested*/) { return number_text(part.value); }

  template <std::size_t Size>
  static std::string text(const IntegersPattern<Size>& part, bool /*nested*/) {
    return cat("[", join(part.values), "]");
  }

  template <FixedString Name>
  static std::string text(const EqualPattern<Name>& /*part*/, bool /*nested*/) {
    return std::string(Name.view());
  }

  template <class Compute>
  static std::string text(const ComputedPattern<Compute>& /*part*/, bool /*nested*/) {
    return "a constant";
  }

  template <FixedString Name, class... Inputs>
  static std::string text(const LikePattern<Name, Inputs...>& part, bool /*nested*/) {
    return cat(Name.view().empty() ? "root" : Name.view(), "(", list(part.operands, ", ", false), ")");
  }

  template <class View, class... Inputs>
  static std::string text(const ViewPattern<View, Inputs...>& part, bool /*nested*/) {
    return cat(View::title(), "(", list(part.operands, ", ", false), ")");
  }

  template <class... Parts>
  static std::string text(const TogetherPattern<Parts...>& part, bool nested) {
    return bracket(list(part.operands, " and ", false), nested);
  }

  template <FixedString Name>
  static std::string text(const RestPattern<Name>& /*part*/, bool /*nested*/) {
    return cat(Name.view(), "...");
  }

  template <FixedString Name, class Inner>
  static std::string text(const BindPattern<Name, Inner>& part, bool nested) {
    const bool is_leaf = std::is_same_v<Inner, AnyPattern> || std::is_same_v<Inner, ConstantPattern>;
    return is_leaf && !Name.view().empty() ? std::string(Name.view()) : text(part.inner, nested);
  }

  template <class Inner, class Test>
  static std::string text(const WherePattern<Inner, Test>& part, bool nested) {
    return text(part.inner, nested);
  }

  template <class Inner, class MakeOp>
  static std::string text(const WithPattern<Inner, MakeOp>& part, bool nested) {
    return text(part.inner, nested);
  }

  template <class First, class Second>
  static std::string text(const EitherPattern<First, Second>& part, bool nested) {
    return bracket(cat(text(part.first, false), " | ", text(part.second, false)), nested);
  }

  template <class Inner>
  static std::string text(const ElementPattern<Inner>& part, bool /*nested*/) {
    return cat(text(part.inner, true), "[", part.index, "]");
  }

  template <class Op, class... Others, class... Inputs>
  static std::string text(const CallPattern<Pack<Op, Others...>, Inputs...>& part, bool nested) {
    if (sizeof...(Others) == 0 && !infix<Op>.empty())
      return bracket(list(part.operands, infix<Op>, true), nested);
    return cat(join(std::array{short_name<Op>, short_name<Others>...}, "|"), "(",
               list(part.operands, ", ", false), ")");
  }

  template <class Op, class... Terms>
  static std::string text(const ChainPattern<Op, Terms...>& part, bool nested) {
    if (infix<Op>.empty()) return cat(short_name<Op>, "(", list(part.operands, ", ", false), ")");
    return bracket(list(part.operands, infix<Op>, true), nested);
  }

 private:
  static std::string bracket(const std::string& text, bool nested) {
    return nested ? "(" + text + ")" : text;
  }

  template <class Parts>
  static std::string list(const Parts& parts, std::string_view separator, bool nested) {
    std::vector<std::string> texts;
    for_each_operand(parts, [&](const auto& part) { texts.push_back(text(part, nested)); });
    return join(texts, separator);
  }
};

}  // namespace detail::patterns

namespace pattern {

/// A pattern as a formula, without its predicates: "(x * Clip(x + 3, 0, 6)) / 6".
template <Pattern P>
std::string to_string(const P& pattern) {
  return detail::patterns::Speller::text(pattern, false);
}

}  // namespace pattern
}  // namespace graft
