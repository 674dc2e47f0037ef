// A small CNN and a small transformer on the NEON kernels, against the plain evaluators. It is
// cross-compiled, so to save time it has few evaluators and lowers without simplifying first.

#include <cstdio>
#include <graft/eval/activation.hpp>
#include <graft/eval/arithmetic.hpp>
#include <graft/eval/attention.hpp>
#include <graft/eval/convolution.hpp>
#include <graft/eval/interpreter.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/eval/movement.hpp>
#include <graft/eval/normalization.hpp>
#include <graft/eval/pooling.hpp>
#include <graft/eval/reduction.hpp>
#include <graft/ir/clone.hpp>
#include <graft/runtime/detail/scheduled_program.hpp>
#include <graft/testing/difference.hpp>

namespace on_neon {

using namespace graft;

using Ops = TypeList<op::Conv, op::MaxPool, op::GlobalAveragePool, op::MatMul, op::Add, op::Relu, op::Swish,
                     op::Gelu, op::LayerNormalization, op::Attention, op::Transpose, op::ReduceMean>;

Tensor waves(const Extents& extents) {
  return Tensor::generate<float>(extents, [](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = 0.3F * std::sin(static_cast<float>(i * i % 1009 + 1));
  });
}

Node cnn(Builder& b, Node x) {
  x = b.call<op::Relu>(
      b.call(op::Conv{.pads = {1, 1, 1, 1}, .strides = {2, 2}}, x, waves({18, 3, 3, 3}), waves({18})));
  x = b.call<op::Add>(x, b.call(op::Conv{.pads = {1, 1, 1, 1}}, x, waves({18, 18, 3, 3})));
  x = b.call(op::MaxPool{.kernel_shape = {2, 2}, .strides = {2, 2}}, x);
  x = b.call<op::Swish>(b.call(op::Conv{.group = 18, .pads = {1, 1, 1, 1}}, x, waves({18, 1, 3, 3})));
  return b.call<op::GlobalAveragePool>(b.call<op::Conv>(x, waves({10, 18, 1, 1})));
}

Node transformer(Builder& b, Node x) {
  const Node normal = b.call<op::LayerNormalization>(x, waves({22}), waves({22}));
  const Node projected = b.call<op::MatMul>(normal, waves({22, 22}));
  x = b.call<op::Add>(x, b.element(b.call(op::Attention{true, 2, 2}, projected, normal, projected), 0));
  const Node hidden = b.call<op::Gelu>(b.call<op::Add>(b.call<op::MatMul>(x, waves({22, 45})), waves({45})));
  return b.call<op::Add>(x, b.call<op::MatMul>(hidden, waves({45, 22})));
}

bool agrees(Node (*network)(Builder&, Node), const Extents& extents, const char* kernel) {
  Model model;
  Builder builder(model.graph());
  builder.outputs({network(builder, builder.parameter("x", {ElementType::f32, Shape(extents)}))});
  const std::array inputs{waves(extents)};
  Profile profile;
  const Tensor result =
      detail::fast::make_program(clone(model), {}, Evaluators::of<Ops>())->run({inputs, &profile})[0];
  const double difference =
      testing::relative_difference(interpret(model, inputs, Evaluators::of<Ops>())[0], result);
  const bool has_kernel = std::any_of(profile.begin(), profile.end(), [&](const ProfileEntry& entry) {
    return entry.kernel.starts_with("neon") && entry.kernel.ends_with(kernel);
  });
  std::printf("%s: %s on NEON, difference %g\n", kernel, has_kernel ? "ran" : "did not run", difference);
  return has_kernel && difference < 1e-5;
}

}  // namespace on_neon

int main() {
  using namespace on_neon;
  return agrees(cnn, {1, 3, 31, 32}, "winograd") && agrees(transformer, {2, 19, 22}, "attention") ? 0 : 1;
}
