#pragma once

#include <cstdint>
#include <graft/core/detail/expression.hpp>
#include <graft/core/detail/shared.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace graft {

/// The answer to a question about symbolic sizes. A rule should fire only on `yes`, and inference should fail
/// only on `no`.
enum class Truth : std::uint8_t { no, yes, unknown };

/// An integer that is a constant, a symbolic expression such as `2*batch+1`, or unknown. It is a size in a
/// Shape, or an element of a tensor that holds sizes. Arithmetic that overflows gives unknown.
class Dim {
 public:
  /// Unknown.
  constexpr Dim() = default;
  /// A known size.
  constexpr Dim(std::int64_t value) : value_(value), is_constant_(true) {}

  /// A named size. It is at least zero, and equal to every other of that name.
  static Dim symbol(std::string_view name) {
    const std::string atom = detail::atom_for_symbol(name);
    return {atom, {{{atom}, 1}}};
  }

  /// A named size that is at least one. It is not known to equal `symbol(name)`.
  static Dim positive_symbol(std::string_view name) {
    const std::string atom = detail::atom_for_symbol(name) + detail::positive_mark;
    return {atom, {{{atom}, 1}}};
  }

  /// Whether it is a number.
  constexpr bool is_constant() const { return is_constant_; }
  /// Whether it is neither a number nor an expression.
  constexpr bool is_unknown() const { return !is_constant_ && !expression_; }
  /// The number, if it is one.
  constexpr std::optional<std::int64_t> constant() const {
    return is_constant_ ? std::optional(value_) : std::nullopt;
  }
  /// Whether it is provably `value`.
  constexpr bool is(std::int64_t value) const { return is_constant_ && value_ == value; }
  /// The name, if this is one symbol and nothing more; otherwise empty. It lives as long as any copy of this
  /// Dim.
  std::string_view symbol_name() const { return expression_ ? expression_->symbol : std::string_view(); }

  /// Whether the two are written alike, which two unknown sizes are. To ask whether sizes are equal, use
  /// `equal`.
  friend bool operator==(const Dim& a, const Dim& b) {
    if (a.expression_ != b.expression_)
      return a.expression_ && b.expression_ && a.expression_->text == b.expression_->text;
    return a.is_constant_ == b.is_constant_ && a.value_ == b.value_;
  }

  friend Dim operator+(const Dim& a, const Dim& b) {
    if (a.is_constant_ && b.is_constant_) return from(detail::checked_add(a.value_, b.value_));
    return a.is_unknown() || b.is_unknown() ? Dim() : from(detail::add(a.polynomial(), b.polynomial()));
  }

  friend Dim operator*(const Dim& a, const Dim& b) {
    if (a.is_constant_ && b.is_constant_) return from(detail::checked_multiply(a.value_, b.value_));
    if (a.is(0) || b.is(0)) return 0;
    return a.is_unknown() || b.is_unknown() ? Dim() : from(detail::multiply(a.polynomial(), b.polynomial()));
  }

  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }

  /// Division towards zero, as in C++ and ONNX. A symbolic divisor is taken not to be zero.
  friend Dim operator/(const Dim& a, const Dim& b) {
    if (a.is_unknown() || b.is_unknown() || b.is(0)) return {};
    if (b.is(-1)) return a * -1;
    if (a.is_constant_ && b.is_constant_) return a.value_ / b.value_;
    if (a == b) return 1;
    if (const auto divisor = b.polynomial(); divisor.size() == 1) {
      if (auto quotient = detail::divide_exactly(a.polynomial(), divisor[0])) return from(quotient);
    }
    return opaque("div", a, b);
  }

  friend Truth at_most(const Dim& a, const Dim& b);
  friend Dim min(const Dim& a, const Dim& b);
  friend Dim max(const Dim& a, const Dim& b);
  friend std::optional<Dim> broadcast(const Dim& a, const Dim& b);
  friend std::string to_string(const Dim& dim);

 private:
  // Past this an expression proves nothing useful, and a hostile file could make it grow without bound.
  static constexpr std::size_t max_text_size = 512;

  [[gnu::cold]] Dim(std::string text, const detail::Polynomial& polynomial)
      : expression_(detail::Expression{std::move(text), polynomial, detail::symbol_in(polynomial)}) {}

  static Dim from(std::optional<std::int64_t> value) { return value ? Dim(*value) : Dim(); }

  [[gnu::cold]] static Dim from(const std::optional<detail::Polynomial>& polynomial) {
    if (!polynomial) return {};
    if (polynomial->empty()) return 0;
    if (polynomial->back().atoms.empty()) return polynomial->back().coefficient;
    std::string text = detail::canonical_text(*polynomial);
    return text.size() > max_text_size ? Dim() : Dim(std::move(text), *polynomial);
  }

  // An atom must not be negative, so neither may what it is made from.
  [[gnu::cold]] static Dim opaque(std::string_view function, const Dim& a, const Dim& b) {
    return at_most(0, a) == Truth::yes && at_most(0, b) == Truth::yes ? atom(function, a, b) : Dim();
  }

  [[gnu::cold]] static Dim atom(std::string_view function, const Dim& a, const Dim& b) {
    std::string first = to_string(a);
    std::string second = to_string(b);
    if (function != "div" && second < first) first.swap(second);
    return from(detail::Polynomial{{{detail::cat(function, "(", first, ",", second, ")")}, 1}});
  }

  [[gnu::cold]] detail::Polynomial polynomial() const {
    if (expression_) return expression_->polynomial;
    return value_ == 0 ? detail::Polynomial() : detail::Polynomial{{{}, value_}};
  }

  /// Null for a constant, whose copies therefore count no owners.
  detail::Shared<detail::Expression> expression_;
  std::int64_t value_ = 0;
  bool is_constant_ = false;
};

/// The size as text: `3`, `2*batch+1` or `?`.
inline std::string to_string(const Dim& dim) {
  if (dim.expression_) return dim.expression_->text;
  return dim.is_constant_ ? detail::text_of(dim.value_) : "?";
}

/// Whether `a <= b`.
inline Truth at_most(const Dim& a, const Dim& b) {
  if (a.is_constant_ && b.is_constant_) return a.value_ <= b.value_ ? Truth::yes : Truth::no;
  if (b.is(INT64_MAX)) return Truth::yes;
  const Dim gap = b - a;
  if (gap.is_unknown()) return Truth::unknown;
  bool can_fall = false;
  bool can_rise = false;
  // The gap when each atom is as small as it can be.
  std::optional<std::int64_t> start = 0;
  for (const detail::Term& term : gap.polynomial()) {
    if (!term.atoms.empty()) (term.coefficient < 0 ? can_fall : can_rise) = true;
    start = detail::checked_add(*start, term.coefficient * detail::least_factor(term));
    if (!start) return Truth::unknown;
  }
  if (*start >= 0) return can_fall ? Truth::unknown : Truth::yes;
  return can_rise ? Truth::unknown : Truth::no;
}

/// Whether a and b are one number, whatever their symbols stand for.
inline Truth equal(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown()) return Truth::unknown;
  if (a == b) return Truth::yes;
  return at_most(a, b) == Truth::no || at_most(b, a) == Truth::no ? Truth::no : Truth::unknown;
}

/// The smaller one: an expression if the order cannot be told, and unknown if either may then be negative.
inline Dim min(const Dim& a, const Dim& b) {
  if (at_most(a, b) == Truth::yes) return a;
  return at_most(b, a) == Truth::yes ? b : Dim::opaque("min", a, b);
}

/// The larger one: an expression if the order cannot be told, and unknown if either may then be negative.
inline Dim max(const Dim& a, const Dim& b) {
  if (at_most(a, b) == Truth::yes) return b;
  return at_most(b, a) == Truth::yes ? a : Dim::opaque("max", a, b);
}

/// The size that two sizes broadcast to, or nothing if they provably clash.
inline std::optional<Dim> broadcast(const Dim& a, const Dim& b) {
  if (a == b || b.is(1)) return a;
  if (a.is(1)) return b;
  if (a.is_constant_ && b.is_constant_) return std::nullopt;
  if (a.is_constant_ || b.is_constant_) return a.is_constant_ ? a : b;
  if (a.is_unknown() || b.is_unknown()) return Dim();
  // Broadcasting again with either side changes nothing, as in each residual layer of a transformer.
  const auto absorbs = [](const Dim& whole, const Dim& part) {
    const detail::Polynomial& terms = whole.expression_->polynomial;
    const std::string& text = whole.expression_->text;
    return terms.size() == 1 && terms[0].atoms.size() == 1 && text.starts_with("broadcast(") &&
           (text.starts_with(detail::cat("broadcast(", part, ",")) ||
            text.ends_with(detail::cat(",", part, ")")));
  };
  // A table cut to min(512,n) rows either has n of them or does not broadcast against n.
  const auto is_capped = [](const Dim& part, const Dim& whole) {
    const std::string& text = part.expression_->text;
    std::int64_t cap = 0;
    if (text.starts_with("min(")) std::from_chars(text.data() + 4, text.data() + text.size(), cap);
    return cap > 0 && part == min(cap, whole);
  };
  if (absorbs(a, b) || is_capped(b, a)) return a;
  return absorbs(b, a) || is_capped(a, b) ? b : Dim::atom("broadcast", a, b);
}

}  // namespace graft
