#pragma once

#include <array>
#include <graft/ir/builder.hpp>
#include <graft/pattern/detail/tree.hpp>
#include <graft/pattern/predicates.hpp>
#include <map>
#include <random>
#include <string_view>

namespace graft::detail {

template <class T>
inline constexpr bool is_attribute_test = false;
template <class Op, class Field, class Value>
inline constexpr bool is_attribute_test<AttributeEquals<Op, Field, Value>> = true;

/// Builds a random graph that a pattern describes, choosing among its alternatives, attributes, operand
/// orders and groupings. Predicates other than `has_attribute` are not understood, so some samples will not
/// match; and some will have operands that do not fit, and throw.
class Sampler {
 public:
  Sampler(Builder& builder, ElementType type, Shape shape, std::uint64_t seed)
      : builder_(builder), type_(type), shape_(std::move(shape)), random_(seed) {}

  Node make(const AnyPattern& /*part*/) { return input(cat("input", builder_.graph().parameters().size())); }
  Node make(const AbsentPattern& /*part*/) { return {}; }

  Node make(const NumberPattern& part) {
    // Now and then a tensor of that number, which may widen the result.
    return builder_.constant(Tensor::filled(type_, Extents(below(8) == 0 ? 1 + below(3) : 0, 1), part.value));
  }

  Node make(const ConstantPattern& /*part*/) {
    if (below(6) == 0) return builder_.constant(Tensor::list<std::int64_t>({below(2) == 0 ? -1 : 0}));
    Extents extents = operand_shape().extents().value_or(Extents());
    const bool positive = below(2) == 0;
    return builder_.constant(with_element_type(type_, [&]<class T> {
      return Tensor::generate<T>(std::move(extents), [&](std::span<T> out) {
        for (T& value : out)
          value = static_cast<T>(static_cast<float>(1 + below(400)) / 97 *
                                 (positive || below(2) == 0 ? 1.0F : -1.0F));
      });
    }));
  }

  template <std::size_t Size>
  Node make(const IntegersPattern<Size>& part) {
    return builder_.constant(Tensor::list(Extents(part.values.begin(), part.values.end())));
  }

  template <FixedString Name, class Inner>
  Node make(const BindPattern<Name, Inner>& part) {
    if (Name.view().empty()) return make(part.inner);
    if (!bound_.contains(Name.view())) {
      const Node node = std::is_same_v<Inner, AnyPattern> ? input(Name.view()) : make(part.inner);
      bound_[Name.view()] = {node};
    }
    return bound_[Name.view()].at(0);
  }

  template <class Inner, class Test>
  Node make(const WherePattern<Inner, Test>& part) {
    const Node node = make(part.inner);
    if constexpr (requires { requires is_attribute_test<decltype(part.test.test)>; })
      return with_attribute(node, part.test.test);
    return node;
  }

  template <class First, class Second>
  Node make(const EitherPattern<First, Second>& part) {
    return below(2) == 0 ? make(part.first) : make(part.second);
  }

  template <class Inner>
  Node make(const ElementPattern<Inner>& part) {
    return builder_.element(make(part.inner), part.index);
  }

  template <class... Ops, class... Inputs>
  Node make(const CallPattern<Pack<Ops...>, Inputs...>& part) {
    using Maker = Node (Sampler::*)(const boost::hana::basic_tuple<Inputs...>&);
    const std::array<Maker, sizeof...(Ops)> makers{&Sampler::make_call<Ops, Inputs...>...};
    return (this->*makers[below(makers.size())])(part.operands);
  }

  template <class Op, class... Terms>
  Node make(const ChainPattern<Op, Terms...>& part) {
    std::vector<Node> terms;
    for_each_operand(part.operands, [&](const auto& term) { terms.push_back(make(term)); });
    while (terms.size() > 1) {
      const Node first = take_one(terms);
      const Node second = take_one(terms);
      terms.push_back(builder_.call<Op>(first, second));
    }
    return terms[0];
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  Node take_one(std::vector<Node>& nodes) {
    std::swap(nodes[below(nodes.size())], nodes.back());
    const Node node = nodes.back();
    nodes.pop_back();
    return node;
  }

  /// Mostly the sample's shape, and otherwise one that broadcasts against it.
  Shape operand_shape() {
    std::vector<Dim> dims = shape_.dims();
    const std::size_t choice = below(8);
    if (dims.empty() || choice < 4) return dims;
    if (choice == 4) return {};
    if (choice == 5) dims[below(dims.size())] = 1;
    return choice == 5 ? Shape(dims) : Shape{dims.back()};
  }

  Node input(std::string_view name) { return builder_.parameter(name, {type_, operand_shape()}); }

  template <class Op, class Field, class Value>
  Node with_attribute(Node node, const AttributeEquals<Op, Field, Value>& wanted) {
    if (!node.is<Op>() || wanted(node)) return node;
    Op op = *node.as<Op>();
    op.*wanted.field = wanted.value;
    const Node changed = builder_.call(op, node.inputs().to_vector());
    for (auto& [name, nodes] : bound_) std::replace(nodes.begin(), nodes.end(), node, changed);
    drop_if_dead(Access::live(node));
    return changed;
  }

  /// Each attribute keeps its default more often than not, so that most samples still fit.
  template <class Op>
  Op varied() {
    Op op{};
    auto visit = [&](std::string_view /*name*/, auto& field) {
      if (below(3) == 0) vary(field);
    };
    if constexpr (ListsAttributes<Op>) Op::attributes(op, visit);
    return op;
  }

  template <class T>
  void vary(T& field) {
    if constexpr (is_optional<T>) {
      vary(field.emplace());
    } else if constexpr (std::is_same_v<T, bool>) {
      field = !field;
    } else if constexpr (std::is_same_v<T, ElementType>) {
      field =
          std::array{ElementType::f32, ElementType::f64, ElementType::i32, ElementType::boolean}[below(4)];
    } else if constexpr (std::is_enum_v<T>) {
      field = static_cast<T>(below(enum_names(field).size()));
    } else if constexpr (std::is_integral_v<T>) {
      field = static_cast<T>(below(4)) - 1;
    } else if constexpr (std::is_floating_point_v<T>) {
      field = static_cast<T>(below(9)) / 4 - T{0.5};
    } else if constexpr (std::is_same_v<T, Extents>) {
      field =
          below(2) == 0 ? permutation() : Extents(2 + 2 * below(2), 1 + static_cast<std::int64_t>(below(2)));
    }
  }

  Extents permutation() {
    Extents axes;
    for (std::size_t i = 0; i < shape_.dims().size(); ++i) {
      axes.insert(axes.begin() + static_cast<std::ptrdiff_t>(below(i + 1)), static_cast<std::int64_t>(i));
    }
    return axes;
  }

  template <FixedString Name>
  std::vector<Node> make_rest(const RestPattern<Name>& /*part*/, std::size_t before, Arity arity) {
    if (!Name.view().empty() && bound_.contains(Name.view())) return bound_[Name.view()];
    std::vector<Node> nodes(std::clamp(before + below(3), arity.min, arity.max) - before);
    for (Node& node : nodes) node = below(2) == 0 ? make(AnyPattern()) : make(ConstantPattern());
    return bound_[Name.view()] = nodes;
  }

  template <class Op, class... Inputs>
  Node make_call(const boost::hana::basic_tuple<Inputs...>& parts) {
    std::vector<Node> operands;
    for_each_operand(parts, [&]<class Part>(const Part& part) {
      if constexpr (Part::is_rest) {
        for (const Node node : make_rest(part, operands.size(), Op::arity)) operands.push_back(node);
      } else {
        operands.push_back(make(part));
      }
    });
    if (has(traits_of<Op>, Traits::commutative) && operands.size() == 2 && below(2) == 0)
      std::swap(operands[0], operands[1]);
    return builder_.call(varied<Op>(), operands);
  }

  Builder& builder_;
  ElementType type_;
  Shape shape_;
  std::mt19937_64 random_;
  std::map<std::string_view, std::vector<Node>> bound_;
};

}  // namespace graft::detail
