#pragma once

#include <graft/eval/detail/cast.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ops.hpp>
#include <graft/testing/detail/operand_guesses.hpp>
#include <graft/testing/detail/outline.hpp>
#include <map>

namespace graft::testing::detail {

/// Builds a random graph that a pattern describes. A call whose operands do not fit, or a part whose test
/// fails, is taken back and built again from other choices.
class Sampler : Builder {
 public:
  Sampler(FuncGraph graph, Choices& choices, std::span<const Shape> shapes,
          std::span<const ElementType> types)
      : Builder(made_), choices_(choices), shapes_(shapes), types_(types), spelling_(choices.below(3)) {
    move_to(Access::live(graph));
  }

  /// The roots, and now and then a value on the way, so that it has another user. Throws if nothing fits.
  std::vector<Node> outputs_for(const Outline& outline) {
    const Node root = make(outline, {fresh_type(), true});
    std::vector<Node> outputs =
        root.is<op::MakeTuple>() && is_together_ ? root.inputs().to_vector() : std::vector{root};
    if (choices_.one_in(8) && !made_.empty()) outputs.push_back(made_[choices_.below(made_.size())]);
    std::erase_if(outputs, [&](Node node) { return !node || (is_together_ && node == root); });
    return outputs;
  }

 private:
  using Kind = Outline::Kind;

  struct Want {
    Guess guess;
    /// Whether nothing that has been built depends on its shape.
    bool is_free = false;
    /// Whether a leaf should be a call, in the hope that this is what a test wants.
    bool tries_call = false;
  };

  Guess fresh_type() {
    const ElementType type = types_[choices_.below(types_.size())];
    return {Type(type, shapes_[choices_.below(shapes_.size())])};
  }

  Node make(const Outline& part, const Want& want) {
    switch (part.kind) {
      case Kind::absent: return {};
      case Kind::constant: return constant_for(want.guess);
      case Kind::integers: return constant(Tensor::list(part.integers));
      case Kind::bind: return bound(part, want);
      case Kind::either: return make(part.parts[choices_.below(part.parts.size())], want);
      case Kind::element: return element(make(part.parts[0], want), static_cast<std::size_t>(part.number));
      case Kind::chain: return chain(part, want);
      case Kind::where:
        return with_retries(want, 12,
                            [&](const Want& next, bool is_last) { return tested(part, next, is_last); });
      case Kind::call:
      case Kind::quantized:
        return with_retries(want, 12,
                            [&](const Want& next, bool /*is_last*/) { return call_for(part, next); });
      case Kind::number:
        // Now and then a tensor of that number, which may widen the result.
        return constant(Tensor::filled(want.guess.type.element_type(),
                                       Extents(choices_.one_in(8) ? 1 + choices_.below(3) : 0, 1),
                                       part.number));
      case Kind::equal: {
        const Node earlier = bound_.contains(part.name) ? bound_[part.name].at(0) : Node();
        return earlier.is<Constant>() ? constant(*earlier.as<Constant>(), earlier.type().quantization())
                                      : earlier;
      }
      case Kind::together: {
        std::vector<Node> roots;
        roots.reserve(part.parts.size());
        for (const Outline& each : part.parts) roots.push_back(make(each, {want.guess, roots.empty()}));
        is_together_ = true;
        return call(op::MakeTuple{}, roots);
      }
      default: return leaf(want);
    }
  }

  Node with_retries(const Want& want, int tries, const auto& attempt) {
    const auto bound = bound_;
    const std::size_t count = made_.size();
    for (Want next = want;; next = another(want)) {
      try {
        if (const Node node = attempt(next, --tries == 0)) return node;
      } catch (const Error&) {
        if (tries == 0 || tries_left_ <= 0) throw;
      }
      if (tries == 0 || --tries_left_ <= 0) return {};
      for (bound_ = bound; made_.size() > count; made_.pop_back()) {
        if (!made_.back().is<Parameter>()) unmake(Access::live(made_.back()));
      }
    }
  }

  Want another(Want want) {
    using enum ElementType;
    const Guess fresh = fresh_type();
    const bool takes_shape = want.is_free && choices_.one_in(2),
               takes_type = want.is_free && choices_.one_in(3);
    const ElementType type = choices_.one_in(8) ? choices_.one_of({boolean, f16, i8, u8, i64})
                                                : (takes_type ? fresh : want.guess).type.element_type();
    if (!want.guess.value) want.guess.type = Type(type, (takes_shape ? fresh : want.guess).type.shape());
    want.tries_call = choices_.one_in(3);
    return want;
  }

  Node bound(const Outline& part, const Want& want) {
    if (part.name.empty()) return make(part.parts[0], want);
    if (bound_.contains(part.name)) return bound_[part.name].at(0);
    const Node node = make(part.parts[0], want);
    if (node.is<Parameter>()) node.set_name(part.name);
    bound_[part.name] = {node};
    return node;
  }

  /// Empty if the test fails and there is time to try again.
  Node tested(const Outline& part, const Want& want, bool is_last) {
    Node node = make(part.parts[0], want);
    constexpr int hopeless = 300;
    if (!node || part.failures >= hopeless || passes(part, node)) return node;
    if (const AnyOp op = part.corrected ? part.corrected(node) : AnyOp()) {
      const Node corrected = call_erased(op.info(), op.erased(), node.inputs().to_vector());
      for (auto& [name, nodes] : bound_) std::replace(nodes.begin(), nodes.end(), node, corrected);
      std::erase(made_, node);
      unmake(Access::live(node));
      return corrected;
    }
    part.failures += part.failures >= 0 ? 1 : 0;
    return is_last ? node : Node();
  }

  /// The node has one user meanwhile, as it will in the end.
  bool passes(const Outline& part, Node node) {
    const Node user = Builder(graph()).call<op::MakeTuple>(node);
    bool holds = true;
    try {
      holds = part.test(node);
    } catch (const Error&) {
      holds = true;
    }
    unmake(Access::live(user));
    if (holds) part.failures = -1;
    return holds;
  }

  Node leaf(const Want& want) {
    if (want.guess.value || want.guess.is_positive) return constant_for(want.guess);
    if (want.tries_call) return any_call(Kind::call, {want.guess, want.is_free, choices_.one_in(3)});
    if (!want.is_free && want.guess.type.shape().is_static() && choices_.one_in(3))
      return constant_for(want.guess);
    return parameter("", want.guess.type);
  }

  Node constant_for(const Guess& guess) {
    if (guess.value) return constant(guess.value);
    Extents sizes;
    for (const Dim& size : guess.type.shape().dims()) sizes.push_back(size.constant().value_or(1));
    const bool is_positive = guess.is_positive || choices_.one_in(2);
    const float divisor =
        bit_width(guess.type.element_type()) == 8 ? 3.2F : 97;  // bytes use their whole range
    const Tensor reals = Tensor::generate<float>(sizes, [&](std::span<float> out) {
      for (float& value : out)
        value = static_cast<float>(1 + choices_.fresh() % 400) /
                (is_positive || choices_.fresh() % 2 == 0 ? divisor : -divisor);
    });
    return constant(cast(reals, guess.type.element_type()));
  }

  Node any_call(Kind kind, const Want& want) {
    static const std::vector<Outline::Maker> makers{
        Variation::of<op::Transpose>,       Variation::of<op::Relu>,    Variation::of<op::Add>,
        Variation::of<op::Transpose>,       Variation::of<op::Reshape>, Variation::of<op::Cast>,
        Variation::of<op::MatMul>,          Variation::of<op::Softmax>, Variation::of<op::Concat>,
        Variation::of<op::ChannelsLastConv>};
    const Outline first = choices_.one_in(3) ? Outline{Kind::constant} : Outline{Kind::any};
    return call_for({.kind = kind, .parts = {first, {Kind::rest}}, .makers = makers}, want);
  }

  Node chain(const Outline& part, const Want& want) {
    std::vector<Node> terms;
    terms.reserve(part.parts.size());
    for (const Outline& term : part.parts)
      terms.push_back(
          make(term, terms.empty()
                         ? want
                         : Want{{Type(want.guess.type.element_type(),
                                      OperandGuesses::broadcasting(want.guess.type.shape(), choices_))}}));
    Variation variation(choices_, {});
    const AnyOp op = part.makers[0](variation);
    for (; terms.size() > 1; terms.pop_back()) {
      for (const std::size_t end : {terms.size(), terms.size() - 1})
        std::swap(terms[choices_.below(end)], terms[end - 1]);
      terms.end()[-2] = call_erased(op.info(), op.erased(), std::span(terms).last(2));
    }
    return terms[0];
  }

  Node call_for(const Outline& part, const Want& want) {
    const Outline::Maker maker = part.makers[choices_.below(part.makers.size())];
    Variation trial(choices_, {});
    const AnyOp first_try = maker(trial);
    const OpInfo& info = first_try.info();
    if (info.id == type_id<op::Quantized>) {
      spelling_ = 0;
      return any_call(Kind::quantized, want);
    }
    Want first = want;
    if (info.id == type_id<op::Where>) first.guess.type = Type(ElementType::boolean, want.guess.type.shape());
    std::vector<Node> operands;
    const bool starts_with_rest = !part.parts.empty() && part.parts[0].kind == Kind::rest;
    if (!part.parts.empty() && info.arity.max > 0)
      operands.push_back(starts_with_rest ? leaf(first) : make(part.parts[0], first));
    Type like = !operands.empty() && operands[0] ? operands[0].type() : want.guess.type;
    if (has(info.traits, Traits::elementwise) && !operands.empty() &&
        (operands[0].is<Constant>() || info.id == type_id<op::Where>))
      like = want.guess.type;
    if (part.kind == Kind::quantized) like = Type(ElementType::f32, like.shape());
    Variation variation(choices_, like.shape());
    const AnyOp op = maker(variation);
    add_others(part, op, like, operands);
    if (has(info.traits, Traits::commutative) && operands.size() == 2 && choices_.one_in(2))
      std::swap(operands[0], operands[1]);
    return part.kind == Kind::quantized ? quantized_call(op, operands)
                                        : call_erased(info, op.erased(), operands);
  }

  void add_others(const Outline& part, const AnyOp& op, const Type& like, std::vector<Node>& operands) {
    OperandGuesses guess(choices_, op, like);
    const bool has_rest = !part.parts.empty() && part.parts.back().kind == Kind::rest;
    const std::size_t listed = part.parts.size() - (has_rest ? 1 : 0);
    while (operands.size() < listed)
      operands.push_back(make(part.parts[operands.size()], {guess(operands.size())}));
    if (!has_rest) return;
    const std::string_view name = part.parts.back().name;
    if (!name.empty() && bound_.contains(name)) {
      operands.resize(listed);
      operands.insert(operands.end(), bound_[name].begin(), bound_[name].end());
      return;
    }
    const Arity arity = op.info().arity;
    const std::size_t count = std::min(std::max(operands.size(), arity.min) + choices_.below(4), arity.max);
    while (operands.size() < count) operands.push_back(leaf({guess(operands.size())}));
    bound_[name].assign(operands.begin() + static_cast<std::ptrdiff_t>(listed), operands.end());
  }

  /// In the spelling of TFLite, ONNX or OpenVINO.
  Node quantized_call(const AnyOp& op, std::vector<Node> operands) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i] && operands[i].element_type() != ElementType::i64)
        operands[i] = as_quantized(operands[i], i == 2);
    }
    constexpr float step = 0.5F;
    if (spelling_ == 0) return call(op::Quantized{op, ElementType::i8, {{step}, {0}}}, operands);
    const Node reals = call_erased(op.info(), op.erased(), operands);
    return spelling_ == 1 ? call<op::QuantizeLinear>(reals, step, Tensor::scalar(std::int8_t{0})) : reals;
  }

  Node as_quantized(Node x, bool is_bias) {
    if (spelling_ == 2) return call<op::ov::FakeQuantize>(x, -8, 8, -8, 8);
    const float step = is_bias ? 0.0625F : 0.25F;
    const Quantization quantization = spelling_ == 0 ? Quantization{{step}, {0}} : Quantization();
    const ElementType type = is_bias ? ElementType::i32 : ElementType::i8;
    if (x.element_type() != type && x.is<Constant>())
      x = constant(cast(*x.as<Constant>(), type), quantization);
    if (x.is<Parameter>() && x.use_count() == 0)
      Access::live(x).type = Type(type, x.shape()).quantized(quantization);
    if (x.element_type() != type)
      x = spelling_ == 0 ? Node(call(op::Quantize{type, quantization}, x))
                         : call<op::QuantizeLinear>(x, step, Tensor::filled(type, {}, 0));
    return spelling_ == 0 ? x : call<op::DequantizeLinear>(x, Tensor::scalar(step));
  }

  std::vector<Node> made_;
  Choices& choices_;
  std::span<const Shape> shapes_;
  std::span<const ElementType> types_;
  std::size_t spelling_;
  std::map<std::string_view, std::vector<Node>> bound_;
  /// Nested retries multiply.
  int tries_left_ = 60;
  bool is_together_ = false;
};

}  // namespace graft::testing::detail
