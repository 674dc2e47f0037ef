// Built wholly with -march=native, where the compiler fuses products into sums wherever it likes. To save
// time it has few evaluators, and lowers as a Session does but without simplifying first.

#include <cstdio>
#include <gemm/sweep.hpp>
#include <graft/eval/activation.hpp>
#include <graft/eval/convolution.hpp>
#include <graft/eval/generation.hpp>
#include <graft/eval/interpreter.hpp>
#include <graft/eval/matrix.hpp>
#include <graft/eval/movement.hpp>
#include <graft/eval/normalization.hpp>
#include <graft/eval/quantized.hpp>
#include <graft/ir/clone.hpp>
#include <graft/runtime/detail/scheduled_program.hpp>
#include <graft/testing/difference.hpp>

namespace on_native {

using namespace graft;

using Ops = TypeList<op::Conv, op::MatMul, op::Gelu, op::Softmax, op::Transpose, op::Range, op::FakeQuant>;

Tensor waves(const Extents& extents) {
  return Tensor::generate<float>(extents, [](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = std::sin(static_cast<float>(i * i % 1009 + 1)) / 3;
  });
}

Tensor scalar(double value) { return Tensor::filled(ElementType::f32, {}, value); }

/// Of a graph of one input and one output.
Model model_of(const Tensor& input, const auto& network) {
  Model model;
  Builder b(model.graph());
  b.outputs({network(b, b.parameter("x", {ElementType::f32, Shape(input.extents())}))});
  return model;
}

Tensor plainly(const Model& model, const Tensor& input) {
  return interpret(model, std::array{input}, Evaluators::of<Ops>())[0];
}

bool kernels_match_the_reference() {
  std::string checked;
  const std::string failure =
      test::check_every_set<float>(checked) + test::check_every_set<std::int8_t>(checked);
  std::printf("%s: %s\n", checked.c_str(), failure.c_str());
  return failure.empty();
}

bool network_matches_the_evaluators() {
  const Tensor input = waves({1, 18, 15, 21});
  const Model model = model_of(input, [](Builder& b, Node x) {
    x = b.call<op::Gelu>(b.call(op::Conv{.pads = {1, 1, 1, 1}}, x, waves({18, 18, 3, 3}), waves({18})));
    x = b.call(op::Conv{.group = 18}, x, waves({18, 1, 3, 3}));
    return b.call<op::Softmax>(b.call<op::MatMul>(x, waves({19, 45})));
  });
  const auto agrees = [&, expected = plainly(model, input)](gemm::InstructionSet set) {
    if (!is_supported(set)) return true;
    const auto program = detail::fast::make_program(clone(model), {{set}}, Evaluators::of<Ops>());
    return testing::relative_difference(expected, program->run({std::array{input}})[0]) < 1e-5;
  };
  return std::all_of(gemm::instruction_sets.begin(), gemm::instruction_sets.end(), agrees);
}

// In f32, -0.3 + 3 * 0.1 is zero only if the product is rounded first.
bool range_rounds_each_product() {
  const Model model = model_of(
      scalar(0), [](Builder& b, Node start) { return b.call<op::Range>(start, scalar(0.25), scalar(0.1)); });
  return plainly(model, scalar(-0.3)).at(3) == 0;
}

bool zero_is_a_quantization_level() {
  const Model model =
      model_of(scalar(0), [](Builder& b, Node x) { return b.call(op::FakeQuant{-1.3F, 2.9F}, x); });
  return plainly(model, scalar(0)).at(0) == 0;
}

}  // namespace on_native

int main() {
  using namespace on_native;
  int failures = 0;
  const auto check = [&](bool holds, const char* subject) {
    std::printf("%s: %s\n", subject, holds ? "right" : "wrong");
    failures += holds ? 0 : 1;
  };
  check(kernels_match_the_reference(), "GEMM");
  check(network_matches_the_evaluators(), "a network");
  check(range_rounds_each_product(), "Range");
  check(zero_is_a_quantization_level(), "FakeQuant");
  return failures;
}
