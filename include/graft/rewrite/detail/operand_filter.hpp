#pragma once

// Dozens of rules may be rooted at Mul, and most want operands that a given Mul does not have. Two bit tests
// say so, without a call. Types that share a bit only let a rule try in vain.

#include <graft/pattern/detail/tree.hpp>

namespace graft::detail::rewrites {

using TypeBits = std::uint64_t;

inline constexpr TypeBits every_type = ~TypeBits{0};

/// The top bit is no type's. It lets a node without operands pass a filter that asks nothing.
inline constexpr TypeBits no_type = TypeBits{1} << 63;

constexpr TypeBits bit_of(TypeId id) {
  return TypeBits{1} << ((static_cast<std::uint64_t>(id) >> 32) * 63 >> 32);
}

inline TypeBits operand_types(const NodeData& node) {
  TypeBits bits = no_type;
  for (const Edge& edge : node.inputs()) bits |= edge.value != nullptr ? bit_of(edge.value->op_id) : 0;
  return bits;
}

/// A root matches only if it has an operand of a type in each set.
struct OperandFilter {
  TypeBits call = every_type;
  TypeBits other = every_type;

  constexpr bool admits(TypeBits operands) const { return (operands & call) != 0 && (operands & other) != 0; }

  /// Keeps the two most telling sets. Constants are everywhere, so they tell least.
  constexpr void require(TypeBits types) {
    if (types == every_type) return;
    const bool tells_more = call == every_type && types != bit_of(type_id<Constant>);
    (tells_more ? call : other) = types;
  }

  constexpr OperandFilter operator|(OperandFilter more) const {
    return {call | more.call, other | more.other};
  }
};

template <class... Types>
constexpr TypeBits bits_of(Pack<Types...>) {
  return (TypeBits{0} | ... | (std::is_same_v<Types, AnyRoot> ? every_type : bit_of(type_id<Types>)));
}

template <class P>
inline constexpr OperandFilter operand_filter{};

template <class Ops, class... Inputs>
inline constexpr OperandFilter operand_filter<CallPattern<Ops, Inputs...>> = [] {
  OperandFilter filter;
  (filter.require(bits_of(typename Inputs::Roots{})), ...);
  return filter;
}();

template <class Op, class... Terms>
inline constexpr OperandFilter operand_filter<ChainPattern<Op, Terms...>> =
    sizeof...(Terms) > 2 ? OperandFilter{bit_of(type_id<Op>)}
                         : operand_filter<CallPattern<Pack<Op>, Terms...>>;

template <class Inner>
inline constexpr OperandFilter operand_filter<ElementPattern<Inner>>{bits_of(typename Inner::Roots{})};

template <FixedString Name, class Inner>
inline constexpr OperandFilter operand_filter<BindPattern<Name, Inner>> = operand_filter<Inner>;

template <class Inner, class Test>
inline constexpr OperandFilter operand_filter<WherePattern<Inner, Test>> = operand_filter<Inner>;

template <class First, class Second>
inline constexpr OperandFilter operand_filter<EitherPattern<First, Second>> =
    operand_filter<First> | operand_filter<Second>;

}  // namespace graft::detail::rewrites
