#pragma once

#include <algorithm>
#include <array>
#include <graft/ir/detail/value_text.hpp>
#include <graft/ir/func_graph.hpp>
#include <string>

namespace graft {
namespace pattern {

/// A test of a node, with a description of what it wants for `explain`. `predicate` makes one. Combine them
/// with `&&`, `||` and `!`. The built-in ones need proof, so they are false where a type or size is unknown.
template <class Test, class Describe>
struct Predicate {
  Test test;
  Describe describe;

  template <class... Arguments>
    requires std::invocable<const Test&, const Arguments&...>
  constexpr bool operator()(const Arguments&... arguments) const {
    return test(arguments...);
  }
};

template <class Test, class Describe>
Predicate(Test, Describe) -> Predicate<Test, Describe>;

}  // namespace pattern

namespace detail::patterns {

struct FixedDescription {
  const char* text;
  std::string operator()() const { return text; }
};

/// Calls a test with the node, and with the match too if it takes one.
template <class Test, class Handle, class Match>
bool holds(const Test& test, const Handle& node, const Match& match) {
  if constexpr (std::invocable<const Test&, const Handle&>) {
    static_assert(!std::is_void_v<decltype(test(node))>,
                  "graft: a predicate returns bool, so end it with a return");
    return test(node);
  } else {
    static_assert(std::invocable<const Test&, const Handle&, const Match&>,
                  "graft: a predicate takes the matched node, or the node and the match so far");
    return test(node, match);
  }
}

/// A list that a constant expression can hold.
template <std::size_t Size>
struct FixedList {
  std::array<std::int64_t, Size> entries;

  operator Extents() const { return {entries.begin(), entries.end()}; }
  bool operator==(const Extents& other) const {
    return std::equal(entries.begin(), entries.end(), other.begin(), other.end());
  }
};

template <class Op, class Field, class Value>
struct AttributeEquals {
  Field Op::* field;
  Value value;

  bool operator()(Node node) const { return node.is<Op>() && (*node.as<Op>()).*field == value; }

  std::string describe() const {
    Op op;
    op.*field = value;
    std::string_view field_name;
    auto find = [&](std::string_view name, const auto& member) {
      if (static_cast<const void*>(&member) == &(op.*field)) field_name = name;
    };
    Op::attributes(op, find);
    return cat(field_name, " = ", attribute_value_text(to_attribute(op.*field)));
  }
};

}  // namespace detail::patterns

namespace pattern {

/// Gives a test a description that reads after "wanted": `predicate("an even length", [](Node n) {...})`.
template <class Test>
constexpr auto predicate(const char* wanted, Test test) {
  return Predicate{std::move(test), detail::patterns::FixedDescription{wanted}};
}

/// Both hold.
template <class... A, class... B>
constexpr auto operator&&(const Predicate<A...>& a, const Predicate<B...>& b) {
  return Predicate{[=](const auto& node, const auto& match) {
                     return detail::patterns::holds(a, node, match) &&
                            detail::patterns::holds(b, node, match);
                   },
                   [=] { return detail::cat(a.describe(), " and ", b.describe()); }};
}

/// Either holds.
template <class... A, class... B>
constexpr auto operator||(const Predicate<A...>& a, const Predicate<B...>& b) {
  return Predicate{[=](const auto& node, const auto& match) {
                     return detail::patterns::holds(a, node, match) ||
                            detail::patterns::holds(b, node, match);
                   },
                   [=] { return detail::cat(a.describe(), " or ", b.describe()); }};
}

/// It does not hold, or cannot be proved.
template <class... A>
constexpr auto operator!(const Predicate<A...>& a) {
  return Predicate{
      [=](const auto& node, const auto& match) { return !detail::patterns::holds(a, node, match); },
      [=] { return detail::cat("anything but ", a.describe()); }};
}

// Each of these needs proof, so it is false for what is unknown.

/// f16, bf16, f32 or f64.
inline constexpr auto is_float =
    predicate("a floating-point type", [](Node node) { return is_floating(node.element_type()); });
/// An integer of 8 to 64 bits that is not quantised.
inline constexpr auto is_integer = predicate("an integer type", [](Node node) {
  return is_integral(node.element_type()) && !node.type().is_quantized();
});
/// The rank is known.
inline constexpr auto has_static_rank =
    predicate("a known rank", [](Node node) { return node.shape().has_rank(); });
/// Every size is a number.
inline constexpr auto has_static_shape =
    predicate("a static shape", [](Node node) { return node.shape().is_static(); });

/// This element type, not quantised.
constexpr auto has_type(ElementType type) {
  return Predicate{[=](Node node) { return node.element_type() == type && !node.type().is_quantized(); },
                   [=] { return detail::cat("type ", type); }};
}

/// Exactly this many axes.
constexpr auto has_rank(std::size_t rank) {
  return Predicate{[=](Node node) { return node.shape().has_rank(rank); },
                   [=] { return detail::cat("rank ", rank); }};
}

/// The size on this axis is a number. A negative axis counts from the end.
constexpr auto has_static_dim(std::int64_t axis) {
  return Predicate{[=](Node node) { return node.shape()[axis].is_constant(); },
                   [=] { return detail::cat("a static axis ", axis); }};
}

/// The axis has this size. A negative axis counts from the end.
constexpr auto has_dim(std::int64_t axis, std::int64_t size) {
  return Predicate{[=](Node node) { return node.shape()[axis].is(size); },
                   [=] { return detail::cat("size ", size, " on axis ", axis); }};
}

/// The value is used exactly this often, in all graphs. `x * x` uses x twice, and a graph output is a use.
constexpr auto has_uses(std::size_t count) {
  return Predicate{[=](Node node) { return node.use_count() == count; },
                   [=] { return detail::cat(count, count == 1 ? " use" : " uses"); }};
}

/// The value has one use, so replacing its user removes it too. A rule is correct without this test, which
/// only keeps it from leaving the old value beside the new.
inline constexpr auto used_once = has_uses(1);

/// The call's attribute has this value: `has_attribute(&op::Gemm::trans_a, false)`.
template <class Op, class Field, class Value>
constexpr auto has_attribute(Field Op::* field, Value value) {
  const detail::patterns::AttributeEquals<Op, Field, Value> test{field, value};
  return Predicate{test, [=] { return test.describe(); }};
}

/// The call's list attribute has these entries: `has_attribute(&op::Conv::strides, {2, 2})`. A list that the
/// model leaves at its default is empty, and so does not equal `{1, 1}`.
template <class Op, std::size_t Size>
constexpr auto has_attribute(Extents Op::* field, const std::int64_t (&entries)[Size]) {
  return has_attribute(field, detail::patterns::FixedList<Size>{std::to_array(entries)});
}

}  // namespace pattern
}  // namespace graft
