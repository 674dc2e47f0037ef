// Builds a small image classifier in code, spelled as an exporter would at opset 13, and saves it.
// Usage: small_model OUT.onnx

#include <cstdio>
#include <graft/formats/onnx.hpp>
#include <graft/ir.hpp>
#include <numbers>
#include <random>

using namespace graft;

namespace {

class Layers {
 public:
  explicit Layers(Builder& builder) : b_(builder) {}

  Node conv_batch_norm(Node x, std::int64_t filters) {
    const op::Conv conv{.pads = {1, 1, 1, 1}, .strides = {2, 2}};
    const Node y = b_.call(conv, x, weights({filters, *x.shape()[1].constant(), 3, 3}));
    return b_.call<op::BatchNormalization>(y, weights({filters}, 1), weights({filters}), weights({filters}),
                                           weights({filters}, 1));
  }

  Node hard_swish(Node x) {
    return b_.call<op::Div>(b_.call<op::Mul>(x, b_.call<op::Clip>(b_.call<op::Add>(x, 3), 0, 6)), 6);
  }

  Node layer_norm(Node x) {
    const Extents width{*x.shape()[-1].constant()};
    const Node centred = b_.call<op::Sub>(x, mean(x));
    const Node deviation = b_.call<op::Sqrt>(b_.call<op::Add>(mean(b_.call<op::Pow>(centred, 2)), 1e-5));
    const Node scaled = b_.call<op::Mul>(b_.call<op::Div>(centred, deviation), weights(width, 1));
    return b_.call<op::Add>(scaled, weights(width));
  }

  Node dense(Node x, std::int64_t width) {
    const Node product = b_.call<op::MatMul>(x, weights({*x.shape()[-1].constant(), width}));
    return b_.call<op::Add>(product, weights({width}));
  }

  Node gelu(Node x) {
    const Node gate = b_.call<op::Add>(b_.call<op::Erf>(b_.call<op::Div>(x, std::numbers::sqrt2)), 1);
    return b_.call<op::Mul>(b_.call<op::Mul>(x, gate), 0.5);
  }

 private:
  Node mean(Node x) { return b_.call<op::ReduceMean>(x, Tensor::list<std::int64_t>({-1})); }

  Tensor weights(const Extents& extents, float centre = 0) {
    return Tensor::generate<float>(extents, [&](std::span<float> values) {
      for (float& value : values) value = centre + std::uniform_real_distribution(-0.2F, 0.2F)(random_);
    });
  }

  Builder& b_;
  std::mt19937 random_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: small_model OUT.onnx\n", stderr);
    return 2;
  }
  Model model;
  Builder b(model.graph());
  Layers layers(b);
  Node x = b.parameter("image", {ElementType::f32, {Dim::symbol("batch"), 3, 64, 64}});
  x = layers.hard_swish(layers.conv_batch_norm(x, 32));
  x = layers.hard_swish(layers.conv_batch_norm(x, 64));
  x = layers.layer_norm(b.call<op::Flatten>(b.call<op::GlobalAveragePool>(x)));
  b.outputs({{layers.dense(layers.gelu(layers.dense(x, 128)), 10), "logits"}});

  onnx::raise_opset(model, 13);
  onnx::write(model, argv[1]);
  return 0;
}
