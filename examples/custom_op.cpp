// A node type from outside the library, with inference, an evaluator, a rule that produces it, a pipeline,
// and an operator in each format. It writes its files in the working folder.

#include <cmath>
#include <cstdio>
#include <graft/formats/onnx.hpp>
#include <graft/formats/openvino.hpp>
#include <graft/formats/tflite.hpp>
#include <graft/passes.hpp>
#include <graft/testing.hpp>

using namespace graft;
using namespace graft::pattern;

namespace acme {

/// x * sigmoid(beta * x)
struct Swish {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float beta = 1;

  static void attributes(auto& self, auto& visit) { visit("beta", self.beta); }

  Type infer(Operands x) const { return x[0].type().without_values(); }
};

Tensor evaluate(const Swish& swish, Inputs x) {
  const std::span in = x[0].span<float>();
  return Tensor::generate<float>(x[0].extents(), [&](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = in[i] / (1 + std::exp(-swish.beta * in[i]));
  });
}

struct FuseSwish {
  static constexpr auto x = any<"x">(has_type(ElementType::f32));
  static constexpr auto pattern = x * call<op::Sigmoid>(optional<op::Mul>(x, constant<"beta">(has_rank(0))));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Constant beta = get<"beta">(match);
    return rewriter.replace(rewriter.call(Swish{beta ? beta->at<float>(0) : 1}, get<"x">(match)));
  }
};

using Ops = Join<op::All, TypeList<Swish>>;
using Lower = Pipeline<passes::NoOps, passes::BasicConstantFolding<Ops>, FuseSwish>;

}  // namespace acme

template <>
inline constexpr onnx::Row graft::onnx::row<acme::Swish>{.name = "Swish", .domain = "com.acme"};

template <>
inline constexpr tflite::Row graft::tflite::row<acme::Swish>{.name = "AcmeSwish"};

template <>
inline constexpr openvino::Row graft::openvino::row<acme::Swish>{
    .name = "Swish", .domain = "acme", .differences = {renamed("beta", "sharpness")}};

bool ends_in_swish(const Model& model) {
  const auto swish = model.graph().outputs()[0].as<acme::Swish>();
  return swish && swish->beta == 1.702F;
}

int main() {
  const Evaluators& evaluators = Evaluators::of<acme::Ops>();
  const testing::SelfCheck proof = testing::self_check<acme::FuseSwish>(evaluators);
  std::puts(proof.message.c_str());

  Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("batch"), 8}});
  const Node gate = b.call<op::Sigmoid>(b.call<op::Mul>(1.702, b.call<op::Identity>(x)));
  b.outputs({{b.call<op::Mul>(gate, x), "y"}});
  const testing::CheckedRun run = testing::run_checked(acme::Lower{}, model, evaluators);

  onnx::write<acme::Ops>(model, "swish.onnx");
  const Model saved = onnx::read<acme::Ops>("swish.onnx");
  std::puts(to_string(saved).c_str());

  // An op set may be as small as the model.
  using OnlySwish = TypeList<acme::Swish>;
  tflite::write<OnlySwish>(model, "swish.tflite");
  openvino::write<OnlySwish>(model, "swish.xml");
  const bool survives = ends_in_swish(saved) && ends_in_swish(tflite::read<OnlySwish>("swish.tflite")) &&
                        ends_in_swish(openvino::read<OnlySwish>("swish.xml"));
  return proof && run.verdict == testing::Verdict::same && survives ? 0 : 1;
}
