#include <graft/ops.hpp>
#include <graft/pattern/quantized.hpp>

#include "rewrite/rules.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;

namespace {

struct TakesCaptures {
  static constexpr auto pattern = call<op::LeakyRelu>(bind<"inner">(call<op::Elu>(x)) * constant<"c">);

  static bool rewrite(Call<op::LeakyRelu> outer, Call<op::Elu> inner, Node operand, Constant c,
                      Rewriter& rewriter) {
    return rewriter.replace(rewriter.call<op::Mul>(operand, outer->alpha + inner->alpha + c->at(0)));
  }
};

struct ChoosesCaptures {
  static constexpr auto pattern = x - any<"y">;
  static constexpr auto takes = names<"y", "x">;

  static bool rewrite(Node right, Node left, Rewriter& rewriter) {
    return rewriter.replace(rewriter.call<op::Div>(left, right));
  }
};

struct JoinSiblings {
  static constexpr auto pattern = together(call<op::MatMul>(x, constant<"a">), call<op::MatMul>(x, any<"b">));
  static constexpr auto weights =
      call<op::Concat>(any<"a">, any<"b">).with([](Node /*root*/) { return op::Concat{1}; });
  static constexpr auto parts = bind<"parts">(
      call<op::Split>(call<op::MatMul>(x, weights)).with([](Node /*root*/) { return op::Split{1, 2}; }));
  static constexpr auto replacement = together(element(parts, 0), element(parts, 1));
};

struct UndoShift {
  static constexpr auto pattern = x + constant<"c"> - equal_to<"c">;
  static constexpr auto replacement = x;
};

struct MultiplyOnce {
  static constexpr auto pattern = x * constant<"a"> * constant<"b">;
  static constexpr auto replacement =
      x * computed<"a", "b">([](Constant a, Constant b) {
        return a->size() * b->size() == 1 ? std::optional(a->at(0) * b->at(0)) : std::nullopt;
      });
};

struct DropUnitStrides {
  static constexpr auto conv = bind<"conv">(quantized<op::Conv>(x, constant<"w">, rest<>));
  static constexpr auto pattern = conv;

  static bool rewrite(QuantizedCall<op::Conv> old, Node image, Constant weights, Rewriter& rewriter) {
    if (old->strides != Extents{1, 1}) return false;
    return rewriter.replace(old.with(rewriter, op::Conv(), std::array<Node, 2>{image, weights}));
  }
};

std::size_t count_of(const Model& model, std::string_view type) {
  const std::vector<Node> nodes = model.graph().nodes();
  return static_cast<std::size_t>(
      std::count_if(nodes.begin(), nodes.end(), [&](Node node) { return node.op().name == type; }));
}

}  // namespace

TEST_CASE("a callback takes the root and the captures in the pattern's order, or those that it names") {
  Sketch g;
  const Node scaled = g.call<op::Mul>(4, g.call(op::Elu{2}, g.x));
  g.end(g.call<op::Sub>(g.call(op::LeakyRelu{1}, scaled), g.x));
  GraphRewrite<TakesCaptures, ChoosesCaptures>().run(g);
  const Node quotient = g.graph().outputs()[0];
  REQUIRE(quotient.is<op::Div>());
  CHECK(quotient.input(1) == g.x);
  CHECK(quotient.input(0).input(1).as<Constant>()->at(0) == 7);
}

TEST_CASE("several roots are replaced together, and a new call with several results gets a label") {
  Sketch g;
  const Tensor weights = Tensor::filled(ElementType::f32, {4, 2}, 1);
  const Node first = g.call<op::MatMul>(g.x, weights);
  first.set_label("query");
  first.set_name("q");
  SUBCASE("siblings") {
    g.outputs({first, g.call<op::MatMul>(g.x, weights)});
    CHECK(GraphRewrite<JoinSiblings>().run(g).total() == 1);
    verify(g);
    CHECK(count_of(g, "MatMul") == 1);
    CHECK(count_of(g, "Split") == 1);
    CHECK(g.graph().outputs()[0].name() == "q");
    CHECK(g.graph().outputs()[1].as<op::TupleGetItem>()->index == 1);
    CHECK(g.graph().outputs()[0].input(0).label() == "query");
  }
  SUBCASE("one depends on the other") {
    g.end(g.call<op::MatMul>(g.x, g.call<op::Concat>(first, first)));
    CHECK(!GraphRewrite<JoinSiblings>().run(g).changed());
  }
}

TEST_CASE("constants are matched by value, and computed from captures") {
  const auto rewritten = [](float added, float taken, const Tensor& factor) {
    Sketch g;
    const Node shifted = g.call<op::Sub>(g.call<op::Add>(g.x, added), taken);
    g.end(g.call<op::Mul>(g.call<op::Mul>(shifted, 2), factor));
    const Report report = GraphRewrite<UndoShift, MultiplyOnce>().run(g);
    return std::tuple(report.count("UndoShift"), report.count("MultiplyOnce"),
                      g.graph().outputs()[0].input(1).as<Constant>()->at(0));
  };
  CHECK(rewritten(3, 3, Tensor::scalar(5.0F)) == std::tuple(1, 1, 10));
  CHECK(rewritten(3, 4, Tensor::filled(ElementType::f32, {4}, 5)) == std::tuple(0, 0, 5));
}

TEST_CASE("a pattern may negate, and ask for a list of attributes") {
  Sketch g;
  const Node turned = g.call(op::Transpose{{1, 0}}, g.call<op::Neg>(g.x));
  static constexpr auto swaps = has_attribute(&op::Transpose::perm, {1, 0});
  CHECK(match(call<op::Transpose>(-x).where(swaps), turned));
  CHECK(!match(call<op::Transpose>(-x).where(has_attribute(&op::Transpose::perm, {0, 1})), turned));
  CHECK(!match(call<op::Transpose>(- -x), turned));
  CHECK(swaps.describe() == "perm = [1,0]");
}

TEST_CASE("one pattern sees a quantised convolution in each format's spelling") {
  const op::Conv conv{.strides = {1, 1}};
  const Quantization halves{{0.5F}, {0}};
  const Tensor bytes = Tensor::filled(ElementType::i8, {2, 2, 1, 1}, 1),
               zero = Tensor::scalar(std::int8_t{0});
  const Tensor scale = Tensor::scalar(0.5F);
  Sketch g(f32({1, 2, 3, 3}));
  const auto stored = [&] { return g.call<op::QuantizeLinear>(g.x, scale, zero); };
  const auto real = [&](const auto& value) { return g.call<op::DequantizeLinear>(value, scale, zero); };
  const auto faked = [&](Node value) { return g.call<op::ov::FakeQuantize>(value, 0, 1, 0, 1); };
  Node layer;
  SUBCASE("TFLite") {
    layer = g.call(op::Quantized{conv, ElementType::i8, halves},
                   g.call(op::Quantize{ElementType::i8, halves}, g.x), g.constant(bytes, halves));
  }
  SUBCASE("QDQ") {
    layer = g.call<op::QuantizeLinear>(g.call(conv, real(stored()), real(bytes)), scale, zero);
  }
  SUBCASE("QLinear") {
    layer = g.call(op::QLinearConv{conv}, stored(), scale, zero, bytes, scale, zero, scale, zero);
  }
  SUBCASE("OpenVINO") {
    layer = g.call(conv, faked(g.x), faked(g.constant(Tensor::filled(ElementType::f32, {2, 2, 1, 1}, 1))));
  }
  g.end(layer);
  const std::size_t nodes = g.graph().node_count();
  CHECK(GraphRewrite<DropUnitStrides>().run(g).total() == 1);
  verify(g);
  CHECK(g.graph().node_count() == nodes);
  CHECK(match(DropUnitStrides::conv, g.graph().outputs()[0])->root()->strides.empty());
  CHECK(!match(quantized<op::MatMul>(rest<>), g.graph().outputs()[0]));
}
