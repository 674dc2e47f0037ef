#include <graft/legalize.hpp>

#include "legalize/support.hpp"
#include "support/errors.hpp"

using namespace graft;
using namespace graft::pattern;
using namespace graft::test;

namespace {

using Windows = GraphRewrite<legal::ConvWithoutStrides, legal::ConvInHalves>;
using Signs = GraphRewrite<legal::CeilAsFloor, legal::FloorAsCeil, legal::NegAsSub, legal::SubAsNeg>;

/// Makes calls of ever new kinds, none of which is legal.
struct Grows {
  static constexpr auto pattern = call<op::Elu>(any<"x">);

  float step = 1;

  bool rewrite(Call<op::Elu> elu, Node x, Rewriter& rewriter) const {
    return rewriter.replace(rewriter.call(op::Elu{elu->alpha * 8 + step}, x));
  }
};

struct Wraps {
  static constexpr auto pattern = call<op::Elu>(any<>);

  static bool rewrite(Node elu, Rewriter& rewriter) { return rewriter.replace(rewriter.call<op::Abs>(elu)); }
};

struct Throws {
  static constexpr auto pattern = call<op::Neg>(any<>);

  static bool rewrite(Rewriter& /*rewriter*/) { throw Error("no"); }
};

}  // namespace

TEST_CASE("a device says which limit a call breaks") {
  const auto device = DeviceTarget::of<TypeList<op::Conv, op::Reshape, op::Quantized>>("acme")
                          .limit<op::Conv>(kernel_at_most(3))
                          .limit<op::Conv>(attribute_at_most("strides", 1))
                          .max_rank(4)
                          .element_types({ElementType::f32, ElementType::i8});
  Sketch g(f32({1, 1, 8, 8}));
  const Tensor small = ramp({1, 1, 3, 3});
  CHECK(device.has(g.call<op::Conv>(g.x, small)));
  CHECK(device.has(g.call<op::Reshape>(g.x, ints({-1}))));
  CHECK(device.objection(g.call<op::Relu>(g.x)) == "acme has no Relu");
  CHECK(device.objection(g.call<op::Conv>(g.x, ramp({1, 1, 1, 4}))) ==
        "acme needs kernels of at most 3 along each axis");
  CHECK(device.objection(g.call(op::Conv{.strides = {1, 2}}, g.x, small)) ==
        "acme needs strides of at most 1");
  CHECK(device.objection(g.call<op::Reshape>(g.x, ints({1, 1, 1, 1, -1}))) ==
        "acme needs ranks of at most 4");
  CHECK(device.objection(g.call<op::Reshape>(g.call(op::Cast{ElementType::f16}, g.x), ints({-1}))) ==
        "acme needs elements of type f32 or i8");
  const Node bytes = g.call<op::Quantize>(g.x);
  CHECK(device.objection(g.call(op::Quantized{op::Relu()}, bytes)) == "acme has no Relu");
  CHECK(device.objection(g.call(op::Quantized{op::Conv{.strides = {2, 2}}}, bytes, small)) ==
        "acme needs strides of at most 1");
  const auto misspelt = device.limit<op::Conv>(attribute_at_most("stride", 1));
  CHECK_THROWS_WITH(misspelt.has(g.call<op::Conv>(g.x, small)), "Conv has no integer attribute 'stride'");
}

TEST_CASE("a convolution reaches its target through illegal steps, at any size, and keeps its name") {
  const auto device =
      DeviceTarget::of<TypeList<op::Conv, op::Add, op::Slice, op::Pad>>("acme").limit<op::Conv>(
          kernel_at_most(3) && attribute_at_most("strides", 1));
  Sketch g(f32({1, 2, Dim::symbol("h"), 9}));
  const Node conv =
      g.call(op::Conv{.pads = {3, 3, 3, 3}, .strides = {2, 2}}, g.x, ramp({3, 2, 7, 7}), ramp({3}));
  conv.set_name("stem");
  g.end(conv);
  g.set_format(Target::of_format("paper", 1, [](const Node& node) { return node.is<op::Slice>() ? 2 : 1; }));
  const Model before = clone(g);
  const Legalization result = legalize<Windows>(g, device);
  CHECK_MESSAGE(result, to_string(result));
  CHECK(result.report.count("ConvWithoutStrides") > 0);
  CHECK(result.report.count("ConvInHalves") > 0);
  CHECK(g.graph().outputs()[0].name() == "stem");
  CHECK(g.target().format() == "paper");
  CHECK(g.format().version() == 1);
  require_same_results(before, g);
}

TEST_CASE("rules that undo each other reach whichever end is legal") {
  Sketch g;
  g.end(g.call<op::Ceil>(g.x));
  const std::string before = g.formula();
  SUBCASE("there is one") {
    const Model original = clone(g);
    CHECK(legalize<Signs>(g, DeviceTarget::of<TypeList<op::Floor, op::Sub>>("acme")));
    CHECK(calls_of(g, "Sub") == 2);
    require_same_results(original, g);
  }
  SUBCASE("there is none") {
    const Legalization result = legalize<Signs>(g, DeviceTarget::of<TypeList<op::Neg>>("acme"));
    REQUIRE(result.left.size() == 1);
    CHECK(result.left[0].reason == "acme has no Ceil; CeilAsFloor leads to Floor, but acme has no Floor");
    CHECK(!result.report.changed());
    CHECK(g.formula() == before);
    CHECK(g.graph().node_count() == 3);
  }
  SUBCASE("a step is switched off") {
    const auto device = DeviceTarget::of<TypeList<op::Floor, op::Sub>>("acme");
    CHECK(!legalize<Signs>(g, device, PassConfig().disable<legal::NegAsSub>()));
  }
  SUBCASE("a step throws") {
    using Broken = GraphRewrite<legal::CeilAsFloor, Throws>;
    CHECK_THROWS_AS(static_cast<void>(legalize<Broken>(g, DeviceTarget::of<TypeList<op::Floor>>("acme"))),
                    Error);
    CHECK(g.formula() == before);
  }
}

TEST_CASE("legalising ends whatever the rules do") {
  Sketch g;
  g.end(g.call<op::Elu>(g.x));
  const auto result = legalize(g, DeviceTarget::of<TypeList<op::Abs>>("acme"), {},
                               GraphRewrite(Grows{1}, Grows{2}, Grows{3}, Wraps()));
  CHECK(result.left.size() == 1);
  CHECK(g.graph().node_count() == 3);
}

TEST_CASE("calls in bodies are legalised, and those on constants are computed") {
  Sketch g;
  const auto branch = [&] { return g.body([&](Builder& b) { b.outputs({b.call<op::Neg>(g.x)}); }); };
  const Node chosen = g.call<op::If>(g.parameter("c", {ElementType::boolean, {}}), branch(), branch());
  g.end(g.call<op::Sub>(g.element(chosen, 0), g.call<op::Cos>(ramp({4}))));
  const Model before = clone(g);
  CHECK(legalize<Signs>(g, DeviceTarget::of<TypeList<op::If, op::Sub>>("acme")));
  require_same_results(before, g);
}

TEST_CASE(
    "large pools, repeated pixels and Transposes of many axes reach a chip with small windows and four "
    "axes") {
  Sketch g(f32({Dim::symbol("n"), 8, 5, 6}));
  const Node pooled =
      g.call(op::MaxPool{.kernel_shape = {5, 4}, .pads = {2, 3, 4, 0}, .strides = {1, 2}}, g.x);
  const Node split = g.call<op::Reshape>(g.x, ints({-1, 2, 2, 2, 5, 6}));
  const Node mixed =
      g.call<op::Reshape>(g.call(op::Transpose{{0, 3, 4, 1, 5, 2}}, split), ints({-1, 2, 10, 12}));
  g.outputs({pooled, mixed, g.call(op::Gather{2}, g.x, ints({0, 0, 1, 1, 2, 2, 3, 3, 4, 4}))});
  const Model original = clone(g);
  const auto chip = DeviceTarget::of<TypeList<op::MaxPool, op::Reshape, op::Transpose, op::Concat>>("acme")
                        .limit<op::MaxPool>(pattern::kernel_at_most(3))
                        .max_rank(4);
  const Legalization result = legalize<GraphRewrite<legal::MaxPoolAsTwo, legal::RankRules>>(g, chip);
  CHECK(to_string(result).empty());
  require_same_results(original, g);
}

TEST_CASE("a quantised Clip's bounds need not be of a device's element types") {
  Sketch g;
  const Quantization halves{{0.5F}, {0}};
  const Node bytes = g.call(op::Quantize{ElementType::i8, halves}, g.x);
  const Node clip = g.call(op::Quantized{op::Clip{}, ElementType::i8, halves}, bytes, Tensor::scalar(0.0F),
                           Tensor::scalar(6.0F));
  const auto chip = DeviceTarget::of<TypeList<op::Quantized, op::Clip, op::Quantize>>("acme").element_types(
      {ElementType::i8});
  CHECK(chip.has(clip));
  CHECK(chip.objection(bytes) == "acme needs elements of type i8");
}

TEST_CASE("a constant that the device could dequantise, but the format could not, is computed") {
  Sketch g(f32({2}));
  const Quantization halves{{0.5F}, {0}};
  const Node addend = g.constant(Tensor::list<std::int8_t>({2, 4}), halves);
  g.end(g.call(op::Quantized{op::Add{}, ElementType::i8, halves},
               g.call(op::Quantize{ElementType::i8, halves}, g.x), addend));
  static_cast<Model&>(g).set_format({"plain", 1, [](const Node& node) {
                                       return node.is<op::Dequantize>() && node.input(0).is<Constant>()
                                                  ? std::nullopt
                                                  : std::optional(1);
                                     }});
  CHECK(legalize<legal::QuantizedAsReals>(
      g, DeviceTarget::of<TypeList<op::Add, op::Quantize, op::Dequantize>>("acme")));
  CHECK(calls_of(g, "Dequantize") == 1);
}
