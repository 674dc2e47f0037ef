#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Tensor signed_weights(const Extents& extents) {
  return Tensor::generate<std::int8_t>(extents, [](std::span<std::int8_t> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<std::int8_t>(i * i * 37 % 251);
  });
}

/// Each of ONNX's ways to quantise. The scales are powers of two, so the results are exact.
Model quantized_network() {
  Sketch g(f32({open_size(), 5, 9, 8}));
  const Tensor step = Tensor::scalar(0x1p-5F), fine = Tensor::scalar(0x1p-9F);
  const Tensor middle = Tensor::scalar<std::uint8_t>(121), zero = Tensor::scalar<std::int8_t>(0);
  const auto levels = [&](Node x) { return g.call<op::QuantizeLinear>(x, step, middle); };
  const auto reals = [&](Node x) { return g.call<op::DequantizeLinear>(x, step, middle); };
  const Node filters = g.call<op::DequantizeLinear>(signed_weights({19, 5, 3, 3}), fine);
  const Node wide = levels(g.call<op::Relu>(g.call<op::Conv>(reals(levels(g.x)), filters)));
  const Node each = g.call(op::QLinearConv{{.group = 19, .pads = {1, 1, 1, 1}}}, wide, step, middle,
                           signed_weights({19, 1, 3, 3}), fine, zero, step, middle);
  const Node sum = levels(g.call<op::Add>(reals(each), reals(wide)));
  const Node pooled = g.call(op::MaxPool{.kernel_shape = {2, 3}}, sum);
  const Node dynamic = g.call<op::DynamicQuantizeLinear>(g.call<op::Flatten>(reals(pooled)));
  const Node sums =
      g.call<op::MatMulInteger>(g.element(dynamic, 0), signed_weights({456, 11}), g.element(dynamic, 2));
  return std::move(g.end(g.call<op::Mul>(g.call(op::Cast{ElementType::f32}, sums), g.element(dynamic, 1))));
}

}  // namespace

TEST_CASE("ONNX's quantised operators give the evaluators' results") {
  check_against_plain(quantized_network(), "MatMulInteger+Mul", 0);
}

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST_CASE("a quantised run on known shapes allocates nothing") {
  const Session session(quantized_network(), {{.threads = three_tasks()}});
  const std::vector<Tensor> inputs = testing::seeded_inputs(session.model(), {.size = 7});
  std::vector<float> result(session.run(inputs)[0].size());
  const std::size_t before = allocations;
  session.run_into(inputs, std::array{std::as_writable_bytes(std::span(result))});
  const std::size_t after = allocations;
  CHECK(after == before);
}
#endif

TEST_CASE("8-bit pools give the evaluators' levels") {
  const Quantization levels{{0.03F}, {5}};
  constexpr op::AutoPad same = op::AutoPad::same_upper;
  for (const ElementType type : {ElementType::i8, ElementType::u8}) {
    for (const std::int64_t channels : {3, 35}) {
      Sketch g(Type(type, {open_size(), 6, 7, channels}).quantized(levels));
      const op::ChannelsLastAveragePool mean{.auto_pad = same, .kernel_shape = {2, 3}};
      const op::ChannelsLastMaxPool most{.auto_pad = same, .kernel_shape = {3, 2}, .strides = {2, 1}};
      const Node means = g.call(op::Quantized{mean, type, levels}, g.x);
      check_against_plain(g.end(g.call(op::Quantized{most, type, levels}, means)), "pool 8-bit", 0);
    }
  }
}

TEST_CASE("8-bit depthwise layers give the evaluators' levels, and take a Pad into their window") {
  struct Layer {
    ElementType type;
    std::int64_t channels, side, stride, dilation;
    float result_scale;
    bool is_rectified;
  };
  for (const Layer layer :
       {Layer{ElementType::i8, 35, 3, 1, 1, 0.2F, true}, Layer{ElementType::u8, 16, 3, 2, 1, 0.3F, false},
        Layer{ElementType::u8, 3, 3, 1, 2, 0.2F, true}, Layer{ElementType::i8, 17, 2, 1, 1, 2e-4F, true},
        Layer{ElementType::i8, 20, 5, 2, 1, 0.5F, false},
        Layer{ElementType::u8, 18, 3, 1, 2, 2e-4F, false}}) {
    const Quantization from{{0.03F}, {5}}, to{{layer.result_scale}, {17}};
    Sketch g(Type(layer.type, {open_size(), 9, 11, layer.channels}).quantized(from));
    const Node padded =
        g.call(op::Quantized{op::Pad(), layer.type, from}, g.x, ints({0, 1, 2, 0, 0, 2, 0, 0}));
    const op::ChannelsLastDepthwiseConv window{.dilations = Extents(2, layer.dilation),
                                               .strides = Extents(2, layer.stride)};
    Node y = g.call(op::Quantized{window, layer.type, to}, padded,
                    g.constant(signed_weights({1, layer.side, layer.side, layer.channels}), {{0.01F}, {-3}}));
    if (layer.is_rectified) y = g.call(op::Quantized{op::Relu(), layer.type, to}, y);
    CHECK(check_against_plain(g.end(y), "depthwise 8-bit", 0, {2}).size() == 1);
  }
}

TEST_CASE("an 8-bit transposed convolution gives the evaluator's levels") {
  for (const ElementType type : {ElementType::i8, ElementType::u8}) {
    const Quantization to{{0.4F}, {17}};
    Sketch g(Type(type, {open_size(), 5, 4, 6}).quantized({{0.03F}, {5}}));
    const Node y = g.call(op::Quantized{op::ChannelsLastConvTranspose{.strides = {2, 2}}, type, to}, g.x,
                          g.constant(signed_weights({19, 3, 3, 6}), {{0.01F}, {-3}}));
    check_against_plain(g.end(y), "overlap-add", 0, {2});
  }
}

TEST_CASE("8-bit slopes, blocks and new axes have kernels") {
  const Quantization from{{0.03F}, {5}}, to{{0.02F}, {-9}};
  constexpr ElementType type = ElementType::i8;
  Sketch g(Type(type, {open_size(), 8, 8, 16}).quantized(from));
  const Tensor blocks = ints({1, 2, 2, 1}), margins = ints({0, 1, 1, 0});
  Node y = g.call(op::Quantized{op::PRelu(), type, to}, g.x,
                  g.constant(signed_weights({1, 1, 16}), {{0.01F}, {0}}));
  y = g.call(op::Quantized{op::ov::SpaceToBatch(), type, to}, y, blocks, margins, margins);
  y = g.call(op::Quantized{op::ov::BatchToSpace(), type, to}, y, blocks, ints({0, 0, 0, 0}), margins);
  y = g.call(op::Quantized{op::ChannelsLastDepthToSpace{2}, type, to}, y);
  check_against_plain(g.end(g.call(op::Quantized{op::Unsqueeze(), type, to}, y, ints({1}))), "table 8-bit", 0,
                      {2});
}
