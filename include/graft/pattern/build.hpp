#pragma once

#include <graft/ir/builder.hpp>
#include <graft/pattern/match.hpp>
#include <vector>

namespace graft {
namespace detail {

/// Turns a replacement into nodes. A number waits until a sibling says which element type it has.
template <class Match>
struct Assembler {
  const Match& match;
  Builder& builder;

  Node make(const AbsentPattern& /*part*/) const { return {}; }

  template <std::size_t Size>
  Node make(const IntegersPattern<Size>& part) const {
    return builder.constant(Tensor::list(std::vector(part.values.begin(), part.values.end())));
  }

  template <FixedString Name, class Inner>
  Node make(const BindPattern<Name, Inner>& /*part*/) const {
    return captured<Name>();
  }

  template <class Inner, class Test>
  Node make(const WherePattern<Inner, Test>& part) const {
    return make(part.inner);
  }

  template <class Inner>
  Node make(const EitherPattern<AbsentPattern, Inner>& part) const {
    return make(part.second);
  }

  template <class Inner>
  Node make(const ElementPattern<Inner>& part) const {
    return builder.element(make(part.inner), part.index);
  }

  template <class Op, class... Inputs>
  Node make(const CallPattern<Pack<Op>, Inputs...>& part) const {
    return make_call(Op{}, part);
  }

  template <class Op, class... Inputs, class MakeOp>
  Node make(const WithPattern<CallPattern<Pack<Op>, Inputs...>, MakeOp>& part) const {
    return make_call<Op>(part.make_op(match), part.inner);
  }

  template <class Op, class... Terms>
  Node make(const ChainPattern<Op, Terms...>& part) const {
    const auto terms = make_operands(part.operands);
    Node result = terms[0];
    for (const Node term : std::span(terms).subspan(1)) result = builder.call<Op>(result, term);
    return result;
  }

  template <class Part>
  Node make(const Part& /*part*/) const {
    static_assert(!sizeof(Part),
                  "graft: a replacement cannot hold a choice, such as either, optional or a call of several "
                  "node types");
    return {};
  }

 private:
  template <FixedString Name>
  auto captured() const {
    static_assert(Match::template captures<Name>,
                  "graft: the replacement uses a name that the pattern does not capture");
    if constexpr (Match::template captures<Name>) {
      return match.template get<Name>();
    } else {
      return Node();
    }
  }

  template <FixedString Name>
  Operands remaining(const RestPattern<Name>& /*part*/) const {
    return captured<Name>();
  }

  template <class... Inputs>
  std::array<Node, sizeof...(Inputs)> make_operands(const boost::hana::basic_tuple<Inputs...>& parts) const {
    std::array<Node, sizeof...(Inputs)> nodes;
    std::size_t index = 0;
    for_each_operand(parts, [&]<class Part>(const Part& part) {
      if constexpr (!Part::is_rest && !std::is_same_v<Part, NumberPattern>) nodes[index] = make(part);
      ++index;
    });
    if constexpr ((std::is_same_v<Inputs, NumberPattern> || ...)) {
      const ElementType type = number_type(nodes);
      index = 0;
      for_each_operand(parts, [&]<class Part>(const Part& part) {
        if constexpr (std::is_same_v<Part, NumberPattern>) nodes[index] = builder.scalar(type, part.value);
        ++index;
      });
    }
    return nodes;
  }

  ElementType number_type(std::span<const Node> siblings) const {
    for (const Node sibling : siblings) {
      const ElementType type = sibling ? sibling.element_type() : ElementType::unknown;
      if (type != ElementType::unknown && type != ElementType::boolean) return type;
    }
    return match.root().element_type();
  }

  template <class Op, class... Inputs>
  Node make_call(const Op& op, const CallPattern<Pack<Op>, Inputs...>& part) const {
    const auto listed = make_operands(part.operands);
    if constexpr ((Inputs::is_rest || ...)) {
      std::vector<Node> all(listed.begin(), listed.end() - 1);
      for (const Node operand : remaining(boost::hana::at_c<sizeof...(Inputs) - 1>(part.operands)))
        all.push_back(operand);
      return builder.call(op, all);
    } else {
      std::span<const Node> operands = listed;
      while (operands.size() > Op::arity.min && !operands.back())
        operands = operands.first(operands.size() - 1);
      return builder.call(op, operands);
    }
  }
};

}  // namespace detail

namespace pattern {

/// Makes the nodes that `replacement` spells, with each name standing for what `match` captured.
template <Pattern Replacement, Pattern P>
Node build(const Replacement& replacement, const Match<P>& match, Builder& builder) {
  static_assert(!std::is_same_v<Replacement, detail::NumberPattern>,
                "graft: a number alone has no shape, so it cannot be a whole replacement");
  return detail::Assembler<Match<P>>{match, builder}.make(replacement);
}

}  // namespace pattern
}  // namespace graft
