#pragma once

// The parts of a pattern. They are plain data: the structure is the type, and numbers are values. Matching,
// describing, building and sampling each walk this tree in a header of their own.

#include <array>
#include <cstdint>
#include <graft/core/fixed_string.hpp>
#include <graft/core/type_list.hpp>
#include <graft/ir/func_graph.hpp>
#include <graft/pattern/base.hpp>
#include <graft/pattern/detail/tolerance.hpp>
#include <optional>

namespace graft::detail::patterns {

template <FixedString Name, class CapturedHandle>
struct Capture {
  static constexpr std::string_view name = Name.view();
  using Handle = CapturedHandle;
};

/// Among a pattern's Roots: it may match a node of any type.
struct AnyRoot {};

template <class... Packs>
using JoinPacks = decltype((Pack<>{} + ... + Packs{}));

/// What each part says about itself, with the values that suit a leaf.
template <class Self>
struct Part : pattern::Expression<Self> {
  /// How a capture of it is typed.
  using Handle = Node;
  using Captures = Pack<>;
  using Roots = Pack<AnyRoot>;
  /// How many nodes of a definite type it asks for.
  static constexpr int weight = 0;
  /// The most calls that lie between its root and a leaf.
  static constexpr int height = 0;
  /// How many roots it has besides the first.
  static constexpr std::size_t other_roots = 0;
  static constexpr bool is_rest = false;
};

template <class Self>
struct ConstantPart : Part<Self> {
  using Handle = Constant;
  using Roots = Pack<Constant>;
  static constexpr int weight = 1;
};

/// A part that adds something to `Inner` and is otherwise like it.
template <class Self, class Inner>
struct Wrapper : Part<Self> {
  using Handle = typename Inner::Handle;
  using Captures = typename Inner::Captures;
  using Roots = typename Inner::Roots;
  static constexpr int weight = Inner::weight;
  static constexpr int height = Inner::height;
  static constexpr std::size_t other_roots = Inner::other_roots;
};

template <class Self, class... Children>
struct Parent : Part<Self> {
  using Captures = JoinPacks<typename Children::Captures...>;
  static constexpr int weight = (1 + ... + Children::weight);
  static constexpr int height = 1 + std::max({0, Children::height...});
};

struct AnyPattern : Part<AnyPattern> {};
struct AbsentPattern : Part<AbsentPattern> {};
struct ConstantPattern : ConstantPart<ConstantPattern> {};

struct NumberPattern : ConstantPart<NumberPattern> {
  double value = 0;
  /// Relative. If empty, it follows from the value and the element type. A struct with an empty base and only
  /// doubles would draw a note about the ABI from g++ on AArch64.
  std::optional<double> tolerance = {};
  /// Worked out at compile time, since most constants are f32.
  Interval f32_range = range_in(ElementType::f32);

  constexpr Interval range_in(ElementType type) const {
    return range_around(value, tolerance ? *tolerance : default_tolerance(value, type));
  }
};

template <std::size_t Size>
struct IntegersPattern : ConstantPart<IntegersPattern<Size>> {
  std::array<std::int64_t, Size> values;
};

template <FixedString Name>
struct EqualPattern : Part<EqualPattern<Name>> {};

/// A function of the named captures. Without names it takes the match, or its root.
template <class Function, FixedString... Names>
struct OfCaptures {
  Function function;
};

template <class Compute>
struct ComputedPattern : ConstantPart<ComputedPattern<Compute>> {
  Compute compute;
};

template <FixedString Name>
struct RestPattern : Part<RestPattern<Name>> {
  using Captures = std::conditional_t<Name.view().empty(), Pack<>, Pack<Capture<Name, Operands>>>;
  static constexpr bool is_rest = true;
};

template <FixedString Name, class Inner>
struct BindPattern : Wrapper<BindPattern<Name, Inner>, Inner> {
  using Captures =
      JoinPacks<std::conditional_t<Name.view().empty(), Pack<>, Pack<Capture<Name, typename Inner::Handle>>>,
                typename Inner::Captures>;

  Inner inner;

  /// Short for `where(test)`.
  template <class Test>
  constexpr auto operator()(Test test) const {
    return this->where(test);
  }
};

template <class Inner, class Test>
struct WherePattern : Wrapper<WherePattern<Inner, Test>, Inner> {
  Inner inner;
  Test test;
};

template <class First, class Second>
struct EitherPattern : Part<EitherPattern<First, Second>> {
  using Handle = std::conditional_t<std::is_same_v<typename First::Handle, typename Second::Handle>,
                                    typename First::Handle, Node>;
  using Captures = JoinPacks<typename First::Captures, typename Second::Captures>;
  using Roots = JoinPacks<typename First::Roots, typename Second::Roots>;
  static constexpr int weight = std::min(First::weight, Second::weight);
  static constexpr int height = std::max(First::height, Second::height);
  static constexpr std::size_t other_roots = std::max(First::other_roots, Second::other_roots);

  First first;
  Second second;
};

template <class Inner, class MakeOp>
struct WithPattern : Wrapper<WithPattern<Inner, MakeOp>, Inner> {
  Inner inner;
  MakeOp make_op;
};

template <class Ops>
struct CallHandle {
  using Type = Call<>;
};
template <class Op>
struct CallHandle<Pack<Op>> {
  using Type = Call<Op>;
};

template <class Ops, class... Inputs>
struct CallPattern : Parent<CallPattern<Ops, Inputs...>, Inputs...> {
  using Handle = typename CallHandle<Ops>::Type;
  using Roots = Ops;
  static constexpr bool has_rest = (Inputs::is_rest || ...);

  boost::hana::basic_tuple<Inputs...> operands;

  /// In a replacement: `make_op` gives the new call's attributes, as a value of its node type. It takes the
  /// named captures, or without names the match or its root.
  template <FixedString... Names, class MakeOp>
  [[nodiscard]] constexpr auto with(MakeOp make_op) const {
    return WithPattern<CallPattern, OfCaptures<MakeOp, Names...>>{{}, *this, {make_op}};
  }
};

template <FixedString Name, class... Inputs>
struct LikePattern : Parent<LikePattern<Name, Inputs...>, Inputs...> {
  boost::hana::basic_tuple<Inputs...> operands;
};

/// A call as View shows it: a handle that says which nodes it fits, and what their operands are.
template <class View, class... Inputs>
struct ViewPattern : Parent<ViewPattern<View, Inputs...>, Inputs...> {
  using Handle = View;
  using Roots = typename View::Roots;
  static constexpr int height = View::height + std::max({0, Inputs::height...});

  boost::hana::basic_tuple<Inputs...> operands;
};

template <class First, class... Others>
struct TogetherPattern : Parent<TogetherPattern<First, Others...>, First, Others...> {
  using Handle = typename First::Handle;
  using Roots = typename First::Roots;
  static constexpr std::size_t other_roots = sizeof...(Others);

  boost::hana::basic_tuple<First, Others...> operands;
};

template <class Inner>
struct ElementPattern : Parent<ElementPattern<Inner>, Inner> {
  using Handle = Call<op::TupleGetItem>;
  using Roots = Pack<op::TupleGetItem>;

  Inner inner;
  std::size_t index = 0;
};

template <class Op, class... Terms>
struct ChainPattern : Parent<ChainPattern<Op, Terms...>, Terms...> {
  using Handle = Call<Op>;
  using Roots = Pack<Op>;
  static constexpr int height = static_cast<int>(sizeof...(Terms)) - 1 + std::max({Terms::height...});

  boost::hana::basic_tuple<Terms...> operands;
};

/// Calls `visit(operand)` for each operand pattern of a call or chain, in order.
template <class... Inputs, class Visit>
constexpr void for_each_operand(const boost::hana::basic_tuple<Inputs...>& operands, Visit&& visit) {
  boost::hana::unpack(operands, [&](const Inputs&... operand) { (visit(operand), ...); });
}

}  // namespace graft::detail::patterns
