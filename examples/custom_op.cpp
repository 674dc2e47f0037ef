// A node type from outside the library, with inference, an evaluator, an ONNX operator in a custom domain, a
// rule that produces it, and a pipeline.

#include <cmath>
#include <cstdio>
#include <graft/formats/onnx.hpp>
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

int main(int argc, char** argv) {
  const Evaluators& evaluators = Evaluators::of<acme::Ops>();
  const testing::SelfCheck proof = testing::self_check<acme::FuseSwish>(evaluators);
  std::puts(proof.message.c_str());

  Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("batch"), 8}});
  const Node gate = b.call<op::Sigmoid>(b.call<op::Mul>(1.702, b.call<op::Identity>(x)));
  b.outputs({{b.call<op::Mul>(gate, x), "y"}});
  const testing::CheckedRun run = testing::run_checked(acme::Lower{}, model, evaluators);

  const std::string path = argc > 1 ? argv[1] : "swish.onnx";
  onnx::write<acme::Ops>(model, path);
  const Model saved = onnx::read<acme::Ops>(path);
  std::puts(to_string(saved).c_str());

  const auto swish = saved.graph().outputs()[0].as<acme::Swish>();
  return proof && run.verdict == testing::Verdict::same && swish && swish->beta == 1.702F ? 0 : 1;
}
