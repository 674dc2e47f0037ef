#pragma once

#include <graft/ir/builder.hpp>
#include <graft/pattern/detail/arguments.hpp>
#include <vector>

namespace graft {
namespace detail::patterns {

/// A replacement has no form for this match, as its rule foresaw. Any other Error says that operands do not
/// fit.
struct NoReplacement : Error {
  using Error::Error;
};

template <class T>
auto value_or_decline(T value) {
  if constexpr (is_optional<T>) {
    if (!value) throw NoReplacement("a constant or attribute cannot be computed for this match");
    return *std::move(value);
  } else {
    return value;
  }
}

/// A number waits until a sibling says which element type it has.
struct PendingOperand {
  Node node;
  std::optional<double> number = {};
};

[[gnu::noinline]] inline std::vector<Node> typed_operands(std::span<const PendingOperand> operands, Node root,
                                                          Builder& builder) {
  ElementType type = ElementType::unknown;
  for (const PendingOperand& operand : operands) {
    if (operand.node && (type == ElementType::unknown || type == ElementType::boolean))
      type = operand.node.element_type();
  }
  if (type == ElementType::unknown || type == ElementType::boolean) type = root.element_type();
  std::vector<Node> nodes;
  try {
    for (const auto& [node, number] : operands)
      nodes.push_back(number ? builder.scalar(type, *number) : node);
  } catch (const Error& error) {
    throw NoReplacement(error.what());
  }
  return nodes;
}

/// Turns a replacement into nodes.
template <class Match>
struct Assembler {
  const Match& match;
  Builder& builder;
  /// What the replacement itself has given a name.
  mutable std::vector<std::pair<std::string_view, Node>> named = {};

  Node make(const AbsentPattern& /*part*/) const { return {}; }

  template <std::size_t Size>
  Node make(const IntegersPattern<Size>& part) const {
    return builder.constant(Tensor::list(std::vector(part.values.begin(), part.values.end())));
  }

  template <FixedString Name, class Inner>
  Node make([[maybe_unused]] const BindPattern<Name, Inner>& part) const {
    if constexpr (Match::template captures<Name> || Inner::height == 0 || Name.view().empty()) {
      static_assert(!std::is_same_v<decltype(captured<Name>()), Operands>,
                    "graft: what rest<name> captured is rest<name> in the replacement too");
      return captured<Name>();
    } else {
      for (const auto& [name, node] : named) {
        if (name == Name.view()) return node;
      }
      const Node node = make(part.inner);
      return named.emplace_back(Name.view(), node).second;
    }
  }

  template <class Compute>
  Node make(const ComputedPattern<Compute>& part) const {
    const PendingOperand constant = pending(part);
    return typed_operands({&constant, 1}, match.root(), builder)[0];
  }

  template <FixedString Name, class... Inputs>
  Node make(const LikePattern<Name, Inputs...>& part) const {
    const auto model = [&] {
      if constexpr (Name.view().empty()) {
        return match.root();
      } else {
        return captured<Name>();
      }
    }();
    if constexpr (requires { model.operands(); }) {
      return model.with(builder, *model, all_operands(part.operands, 0));
    } else {
      return builder.call_like(model, all_operands(part.operands, model.op().arity.min));
    }
  }

  template <class... Parts>
  Node make(const TogetherPattern<Parts...>& part) const {
    return builder.call(op::MakeTuple{}, make_operands(part.operands));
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
    const auto op = value_or_decline(result_of(part.make_op, match));
    constexpr bool fits = std::is_convertible_v<decltype(op), Op>;
    static_assert(fits,
                  "graft: the function in with(...) must take the match or the named captures, and return "
                  "the call's node type, as in op::Elu{.alpha = a}");
    if constexpr (fits) return make_call<Op>(op, part.inner);
    return {};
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
                  "node types; to make another call of a captured kind, quantised ones too, write like(...)");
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

  PendingOperand pending(const NumberPattern& part) const { return {{}, part.value}; }

  template <class Compute>
  PendingOperand pending(const ComputedPattern<Compute>& part) const {
    const auto value = value_or_decline(result_of(part.compute, match));
    if constexpr (std::is_arithmetic_v<decltype(value)>) {
      return {{}, static_cast<double>(value)};
    } else if constexpr (std::is_same_v<decltype(value), const Tensor>) {
      return {builder.constant(value_or_decline(value ? std::optional(value) : std::nullopt))};
    } else if constexpr (requires { Tensor::list(value); }) {
      return {builder.constant(Tensor::list(value))};
    } else {
      static_assert(
          !sizeof(Compute),
          "graft: the function in computed(...) must take the match or the named captures, and "
          "return a Tensor, a vector or a number; attribute(...) needs a captured call of its node type");
      return {};
    }
  }

  template <FixedString Name>
  PendingOperand pending(const RestPattern<Name>& /*part*/) const {
    return {};
  }

  template <class Part>
  PendingOperand pending(const Part& part) const {
    return {make(part)};
  }

  template <FixedString Name>
  Operands remaining(const RestPattern<Name>& /*part*/) const {
    return captured<Name>();
  }

  /// Most have no number, and need no allocation.
  template <class... Inputs>
  auto make_operands(const boost::hana::basic_tuple<Inputs...>& parts) const {
    return boost::hana::unpack(parts, [&](const Inputs&... part) {
      if constexpr ((std::is_same_v<typename Inputs::Handle, Constant> || ...) || (Inputs::is_rest || ...)) {
        return typed_operands(std::array{pending(part)...}, match.root(), builder);
      } else {
        return std::array<Node, sizeof...(Inputs)>{make(part)...};
      }
    });
  }

  /// With the `rest`, and without omitted ones at the end.
  template <class... Inputs>
  auto all_operands(const boost::hana::basic_tuple<Inputs...>& parts, std::size_t fewest) const {
    const auto listed = make_operands(parts);
    std::vector<Node> all(listed.begin(), listed.end());
    if constexpr ((Inputs::is_rest || ...)) {
      all.pop_back();
      for (const Node operand : remaining(boost::hana::at_c<sizeof...(Inputs) - 1>(parts)))
        all.push_back(operand);
    } else {
      while (all.size() > fewest && !all.back()) all.pop_back();
    }
    return all;
  }

  template <class Op, class... Inputs>
  Node make_call(const Op& op, const CallPattern<Pack<Op>, Inputs...>& part) const {
    if constexpr (sizeof...(Inputs) > Op::arity.min || (Inputs::is_rest || ...)) {
      return builder.call(op, all_operands(part.operands, Op::arity.min));
    } else {
      return builder.call(op, std::span<const Node>(make_operands(part.operands)));
    }
  }
};

}  // namespace detail::patterns

namespace pattern {

/// Makes the nodes that `replacement` describes, with each name standing for what `match` captured.
template <Pattern Replacement, Pattern P>
Node build(const Replacement& replacement, const Match<P>& match, Builder& builder) {
  static_assert(!std::is_same_v<Replacement, detail::patterns::NumberPattern>,
                "graft: a number alone has no shape, so it cannot be a whole replacement");
  return detail::patterns::Assembler<Match<P>>{match, builder}.make(replacement);
}

}  // namespace pattern
}  // namespace graft
