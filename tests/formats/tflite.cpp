#include <doctest/doctest.h>

#include <graft/eval.hpp>
#include <graft/formats/tflite.hpp>
#include <graft/ir.hpp>
#include <graft/testing/equivalence.hpp>

namespace graft::test::lite {

struct Blend {
  static constexpr Arity arity{1};

  float weight = 0;
  std::vector<std::int64_t> axes = {};
  std::string mode = {};

  static void attributes(auto& self, auto& visit) {
    visit("weight", self.weight);
    visit("axes", self.axes);
    visit("mode", self.mode);
  }

  Type infer(Operands x) const { return x[0].type(); }
};

}  // namespace graft::test::lite

template <>
inline constexpr graft::tflite::Row graft::tflite::row<graft::test::lite::Blend>{.name = "Blend"};

namespace graft::test::lite {
namespace {

using enum ElementType;
using tflite::Format;
using Make = Node (*)(Builder&, Node);

template <class Ops = op::All>
Model read_bytes(std::vector<std::byte> bytes) {
  const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  return tflite::read<Ops>(*owner, owner);
}

Tensor longs(const std::vector<std::int64_t>& values) { return Tensor::list(values); }

Tensor ramp(const Extents& extents) {
  return Tensor::generate<float>(extents, [](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<float>(i % 7) - 2.5F;
  });
}

Model model_of(Make make, const Type& input = {f32, {2, 6, 5, 4}}) {
  Model model;
  Builder builder(model.graph());
  builder.outputs({{make(builder, builder.parameter("x", input)), "y"}});
  return model;
}

/// The operator and version that a graph of one call is written as. Read back, it must compute the same.
std::string written_as(Make make, const Type& input = {f32, {2, 6, 5, 4}}, Format format = Format::tflite) {
  const Model model = model_of(make, input);
  const Node call = model.graph().outputs()[0];
  if (!tflite::target(format).has(call)) {
    CHECK_THROWS_AS(tflite::to_bytes(model, format), Error);
    return "refused";
  }
  const Model again = read_bytes(tflite::to_bytes(model, format));
  const testing::Comparison comparison = testing::compare(model, again, standard_evaluators());
  CHECK_MESSAGE(comparison.verdict == testing::Verdict::same, comparison.message);
  const Spelling spelling = again.graph().outputs()[0].spelling();
  return detail::cat(spelling.op, " ", spelling.version);
}

Node padded_conv(Builder& b, Node x, const std::vector<std::int64_t>& pads) {
  return b.call(op::ChannelsLastConv{.pads = pads, .strides = {2, 1}}, x, ramp({3, 3, 3, 4}));
}

Node cropped_conv_transpose(Builder& b, Node x, const std::vector<std::int64_t>& pads) {
  return b.call(op::ChannelsLastConvTranspose{.pads = pads, .strides = {2, 2}}, x, ramp({3, 3, 3, 4}));
}

}  // namespace

TEST_CASE("explicit pads are written only where they are SAME or VALID") {
  CHECK(written_as([](Builder& b, Node x) { return padded_conv(b, x, {0, 0, 0, 0}); }) == "CONV_2D 1");
  CHECK(written_as([](Builder& b, Node x) { return padded_conv(b, x, {0, 1, 1, 1}); }) == "CONV_2D 1");
  CHECK(written_as([](Builder& b, Node x) { return padded_conv(b, x, {1, 1, 1, 1}); }) == "refused");
  CHECK(written_as([](Builder& b, Node x) { return cropped_conv_transpose(b, x, {0, 0, 1, 1}); }) ==
        "TRANSPOSE_CONV 1");
  CHECK(written_as([](Builder& b, Node x) { return cropped_conv_transpose(b, x, {1, 1, 0, 0}); }) ==
        "refused");
}

TEST_CASE("a version follows from an operator's options and element type") {
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call(op::ChannelsLastConv{.group = 2}, x, ramp({4, 1, 1, 2}));
        }) == "CONV_2D 6");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call(op::ChannelsLastDepthwiseConv{.dilations = {2, 1}}, x, ramp({1, 2, 2, 8}));
        }) == "DEPTHWISE_CONV_2D 2");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call(op::FullyConnected{true}, x, ramp({3, 4}));
        }) == "FULLY_CONNECTED 5");
  const Make square = [](Builder& b, Node x) -> Node { return b.call<op::Mul>(x, x); };
  CHECK(written_as(square) == "MUL 1");
  CHECK(written_as(square, {i64, {3}}) == "MUL 5");
  CHECK(written_as(square, {f64, {3}}) == "refused");
  const Make turn = [](Builder& b, Node x) -> Node { return b.call<op::Transpose>(x); };
  CHECK(written_as(turn, {f32, {1, 2, 3, 1, 2}}) == "TRANSPOSE 4");
  CHECK(written_as(turn, {f32, {1, 2, 3, 1, 2, 1, 2}}) == "refused");
}

TEST_CASE("indices in ONNX's conventions are converted") {
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call<op::Reshape>(x, longs({0, -1})); }) ==
        "RESHAPE 1");
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call<op::Gather>(x, longs({-1, 0})); }) ==
        "GATHER 1");
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call<op::ReduceSum>(x); }) == "SUM 1");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call<op::Expand>(x, longs({3, 1, 1, 1, 1}));
        }) == "BROADCAST_TO 2");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call<op::Pad>(x, longs({1, 2}), 7, longs({-2}));
        }) == "PADV2 1");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call<op::Pad>(x, longs({-1, 2}), 7, longs({1}));
        }) == "refused");
  const Make tail = [](Builder& b, Node x) -> Node {
    return b.call<op::Slice>(x, longs({-2}), longs({INT64_MAX}));
  };
  CHECK(written_as(tail) == "SLICE 1");
  CHECK(written_as(tail, {f32, {Dim::symbol("n"), 3}}) == "STRIDED_SLICE 1");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call<op::Slice>(x, longs({-2}), longs({INT64_MIN}), longs({1}), longs({-2}));
        }) == "STRIDED_SLICE 1");
}

TEST_CASE("the target has only what is one operator of its format") {
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call<op::Clip>(x, 0, 1); }) == "RELU_0_TO_1 1");
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call<op::Clip>(x, 0, 2); }) == "refused");
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call(op::Softmax{1}, x); }) == "refused");
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call(op::Elu{2}, x); }) == "refused");
  const Make norm = [](Builder& b, Node x) -> Node { return b.call<op::RMSNormalization>(x, ramp({4})); };
  CHECK(written_as(norm) == "refused");
  CHECK(written_as(norm, {f32, {2, 3, 4}}, Format::circle) == "RMS_NORM 1");
  const Model circle = read_bytes(tflite::to_bytes(model_of(norm), Format::circle));
  CHECK_THROWS_WITH(tflite::to_bytes(circle, Format::tflite), doctest::Contains("tflite has no"));
}

TEST_CASE("a quantised operator is written with its scales, and a bias that it lacks") {
  const Type input = Type(i8, {1, 3, 3, 2}).quantized({{0.5F}, {3}});
  const Make conv = [](Builder& b, Node x) -> Node {
    const Node weights =
        b.constant(Tensor::of<std::int8_t>({2, 1, 1, 2}, {1, -2, 3, 4}), {{0.1F, 0.2F}, {0, 0}});
    return b.call(op::Quantized{op::ChannelsLastConv{}, i8, {{0.75F}, {-1}}}, x, weights);
  };
  CHECK(written_as(conv, input) == "CONV_2D 3");
  CHECK(written_as([](Builder& b, Node x) -> Node { return b.call<op::Relu>(x); }, input) == "refused");
  CHECK(to_string(input) == "i8<0.5,3>[1,3,3,2]");
  CHECK(!compatible(input, input.stored()));
  CHECK(!compatible(input, input.quantized({{0.5F}, {4}})));
  CHECK_THROWS_AS(static_cast<void>(input.quantized({{1, 2}, {0, 0}, 1})), Error);
}

TEST_CASE("a reshape to another scale is written only if it copies the stored integers") {
  const Type input = Type(i8, {2, 2}).quantized({{0.5F}, {3}});
  CHECK(written_as(
            [](Builder& b, Node x) -> Node {
              return b.call(op::Quantized{op::Reshape{}, i8, {{1}, {10}}}, x, longs({4}));
            },
            input) == "refused");
  CHECK(written_as(
            [](Builder& b, Node x) -> Node {
              return b.call(op::Quantized{op::Reshape{}, i8, {{1}, {10}}, true}, x, longs({4}));
            },
            input) == "RESHAPE 1");
}

TEST_CASE("what another format's reader kept whole is refused") {
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call(op::Opaque{"", "SOFTMAX", x.type()}, x);
        }) == "refused");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call(op::Opaque{"tflite", "state", x.type()}, x);
        }) == "refused");
  CHECK(written_as([](Builder& b, Node x) -> Node {
          return b.call(op::Opaque{"tflite", "tensor", x.type()}, x);
        }) == "refused");
  const Model with_default = model_of(
      [](Builder& b, Node x) -> Node { return b.call<op::Add>(x, b.parameter("k", {f32, {4}}, ramp({4}))); });
  CHECK_THROWS_WITH(tflite::to_bytes(with_default), doctest::Contains("default value of input 'k'"));
}

TEST_CASE("a device's target does not change what is written") {
  Model model = read_bytes(tflite::to_bytes(
      model_of([](Builder& b, Node x) -> Node { return b.call<op::Neg>(x); }), Format::circle));
  const std::vector<std::byte> before = tflite::to_bytes(model);
  model.set_target({"npu", 7, [](const Node&) { return std::optional<int>(); }});
  CHECK(tflite::to_bytes(model) == before);
  const Model opened = tflite::open_subgraph(model, 0);
  CHECK(opened.target().format() == "npu");
  CHECK(tflite::to_bytes(opened) == before);
}

TEST_CASE("the fused mark decides how an activation is written, and survives a clone") {
  const Model model =
      model_of([](Builder& b, Node x) -> Node { return b.call<op::Relu>(b.call<op::Add>(x, 1)); });
  CHECK(tflite::count_operators(model) == OperatorCounts{{"ADD", 1}, {"RELU", 1}});
  mark_fused(model.graph().outputs()[0]);
  const std::vector<std::byte> bytes = tflite::to_bytes(model);
  const Model again = clone(read_bytes(bytes));
  CHECK(is_fused(again.graph().outputs()[0]));
  CHECK(tflite::count_operators(again) == OperatorCounts{{"ADD", 1}});
  CHECK(tflite::to_bytes(again) == tflite::to_bytes(read_bytes(bytes)));
}

TEST_CASE("an edit to an operand that the file holds in another form is written") {
  const Model model = read_bytes(
      tflite::to_bytes(model_of([](Builder& b, Node x) -> Node { return b.call<op::Clip>(x, 0, 6); })));
  FuncGraphManager::manage(model.graph())
      .set_edge(model.graph().outputs()[0], 2, Builder(model.graph()).scalar(f32, 1));
  CHECK(tflite::count_operators(model) == OperatorCounts{{"RELU_0_TO_1", 1}});
}

TEST_CASE("a node type of one's own is a custom operator") {
  using Ops = TypeList<Blend>;
  const Model model =
      model_of([](Builder& b, Node x) -> Node { return b.call(Blend{0.1F, {1, -300}, "soft"}, x); });
  CHECK_THROWS_AS(tflite::to_bytes(model), Error);
  const std::vector<std::byte> bytes = tflite::to_bytes<Ops>(model);
  const Model known = read_bytes<Ops>(bytes);
  CHECK(known.graph().outputs()[0].attributes() == model.graph().outputs()[0].attributes());
  CHECK(known.target().has(known.graph().outputs()[0]));
  const Model unknown = read_bytes(bytes);
  CHECK(operator_name(unknown.graph().outputs()[0]) == "custom.Blend");
  CHECK(tflite::to_bytes(unknown) == tflite::to_bytes<Ops>(known));
}

TEST_CASE("a file with any one byte changed is refused, or read and written") {
  const std::vector<std::byte> bytes =
      tflite::to_bytes<TypeList<Blend>>(model_of([](Builder& b, Node x) -> Node {
        const Node pooled =
            b.call<op::ChannelsLastMaxPool>(b.call<op::ChannelsLastConvTranspose>(x, ramp({1, 1, 1, 4})));
        return b.call(Blend{1, {2}, "a"}, b.call<op::Transpose>(pooled));
      }));
  std::size_t refused = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::vector<std::byte> damaged = bytes;
    damaged[at] ^= std::byte{at % 2 == 0 ? std::uint8_t{0x03} : std::uint8_t{0x80}};
    try {
      tflite::to_bytes(read_bytes<TypeList<Blend>>(damaged));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < bytes.size());
}

}  // namespace graft::test::lite
