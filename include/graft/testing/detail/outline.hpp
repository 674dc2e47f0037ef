#pragma once

// A pattern with its type erased, so that one sampler serves every rule.

#include <functional>
#include <graft/ops/quantized.hpp>
#include <graft/pattern/match.hpp>
#include <graft/pattern/predicates.hpp>
#include <graft/testing/detail/variation.hpp>

namespace graft::testing::detail {

struct Outline {
  enum class Kind : std::uint8_t {
    any,
    absent,
    constant,
    number,
    integers,
    rest,
    equal,
    bind,
    where,
    either,
    element,
    call,
    chain,
    quantized,
    together
  };
  using Maker = AnyOp (*)(Variation&);

  Kind kind;
  std::vector<Outline> parts = {};
  std::string_view name = {};
  /// A number's value, or an element's index.
  double number = 0;
  Extents integers = {};
  /// One for each node type that a call may have.
  std::vector<Maker> makers = {};
  std::function<bool(Node)> test = {};
  /// For `has_attribute`: a call's attributes with that one put right.
  std::function<AnyOp(Node)> corrected = {};
  /// How often the test has failed without ever holding. Some ask about users, which are not there yet.
  mutable int failures = 0;
};

template <class P>
struct Outliner {
  using Kind = Outline::Kind;

  static Outline of(const AnyPattern& /*part*/) { return {Kind::any}; }
  static Outline of(const AbsentPattern& /*part*/) { return {Kind::absent}; }
  static Outline of(const ConstantPattern& /*part*/) { return {Kind::constant}; }
  static Outline of(const NumberPattern& part) { return {.kind = Kind::number, .number = part.value}; }

  template <std::size_t Size>
  static Outline of(const IntegersPattern<Size>& part) {
    return {.kind = Kind::integers, .integers = {part.values.begin(), part.values.end()}};
  }

  template <FixedString Name>
  static Outline of(const RestPattern<Name>& /*part*/) {
    return {Kind::rest, {}, Name.view()};
  }

  template <FixedString Name>
  static Outline of(const EqualPattern<Name>& /*part*/) {
    return {Kind::equal, {}, Name.view()};
  }

  template <FixedString Name, class Inner>
  static Outline of(const BindPattern<Name, Inner>& part) {
    return around(Kind::bind, of(part.inner), Name.view());
  }

  template <class Inner, class Test>
  static Outline of(const WherePattern<Inner, Test>& part) {
    Outline outline = around(Kind::where, of(part.inner));
    // A test that reads a capture throws, since the match is empty.
    outline.test = [test = part.test](Node node) {
      return holds(test, Access::handle<typename Inner::Handle>(Access::raw(node)), pattern::Match<P>());
    };
    if constexpr (requires { correction(part.test.test); }) outline.corrected = correction(part.test.test);
    return outline;
  }

  template <class First, class Second>
  static Outline of(const EitherPattern<First, Second>& part) {
    Outline outline = around(Kind::either, of(part.first));
    Outline others = of(part.second);
    if (others.kind != Kind::either) others = around(Kind::either, std::move(others));
    outline.parts.insert(outline.parts.end(), others.parts.begin(), others.parts.end());
    return outline;
  }

  template <class Inner>
  static Outline of(const ElementPattern<Inner>& part) {
    Outline outline = around(Kind::element, of(part.inner));
    outline.number = static_cast<double>(part.index);
    return outline;
  }

  template <class... Ops, class... Inputs>
  static Outline of(const CallPattern<Pack<Ops...>, Inputs...>& part) {
    return {.kind = Kind::call, .parts = all(part.operands), .makers = {Variation::of<Ops>...}};
  }

  template <class Op, class... Terms>
  static Outline of(const ChainPattern<Op, Terms...>& part) {
    return {.kind = Kind::chain, .parts = all(part.operands), .makers = {Variation::of<Op>}};
  }

  template <class View, class... Inputs>
  static Outline of(const ViewPattern<View, Inputs...>& part) {
    return {.kind = Kind::quantized,
            .parts = all(part.operands),
            .makers = {Variation::of<typename View::Operation>}};
  }

  template <class... Parts>
  static Outline of(const TogetherPattern<Parts...>& part) {
    return {Kind::together, all(part.operands)};
  }

 private:
  static Outline around(Kind kind, Outline inner, std::string_view name = {}) {
    Outline outline{kind, {}, name};
    outline.parts.push_back(std::move(inner));
    return outline;
  }

  template <class... Parts>
  static std::vector<Outline> all(const boost::hana::basic_tuple<Parts...>& parts) {
    return boost::hana::unpack(parts, [](const Parts&... part) { return std::vector<Outline>{of(part)...}; });
  }

  template <class Op, class Field, class Value>
  static auto correction(const AttributeEquals<Op, Field, Value>& wanted) {
    return [wanted](Node call) -> AnyOp {
      if (!call.is<Op>()) return {};
      Op op = *call.as<Op>();
      op.*wanted.field = wanted.value;
      return op;
    };
  }
};

}  // namespace graft::testing::detail
