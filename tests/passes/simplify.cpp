#include "passes/simplify.hpp"

#include <doctest/doctest.h>

#include <graft/passes.hpp>
#include <graft/testing.hpp>
#include <random>

using namespace graft;
using namespace graft::test;

Report test::simplify(Model& model, const PassConfig& config) { return passes::simplify(model, config); }

std::string test::simplified(Model& model) {
  const Model original = clone(model);
  CHECK(simplify(model).converged());
  verify(model);
  const auto comparison = testing::compare(original, model, standard_evaluators());
  CHECK_MESSAGE(comparison.verdict == testing::Verdict::same, comparison.message);
  std::vector<std::string> calls;
  for_each_node(model.graph(), [&](Node node) {
    if (node.kind() == NodeKind::call && !node.is<op::Return>() && !node.is<op::TupleGetItem>())
      calls.push_back(operator_name(node));
  });
  return detail::join(calls, " ");
}

Tensor test::weights(const Extents& extents, float scale, ElementType type) {
  static std::mt19937 random;
  const Tensor values = Tensor::generate<float>(extents, [&](std::span<float> out) {
    for (float& value : out) value = (0.5F + static_cast<float>(random() % 1024) / 1024) * scale;
  });
  return detail::eval::cast(values, type);
}

TEST_CASE_TEMPLATE("a rule keeps the results of graphs built from its own pattern", R, passes::FuseGelu,
                   passes::FuseTanhGelu, passes::FuseHardSwish, passes::FuseHardSigmoid,
                   passes::FuseLayerNorm, passes::FuseMatMulAdd, passes::FoldScale, passes::FoldBias,
                   passes::EliminateIdentity, passes::EliminateNeutralArithmetic,
                   passes::EliminateNoOpReshape, passes::EliminateNoOpMovement) {
  const auto check = testing::self_check<R>(standard_evaluators(), {.samples = 600});
  CHECK_MESSAGE(check, check.message);
}

TEST_CASE("every pass has a description, and folding has a budget that can be set") {
  passes::Simplify pipeline;
  for (const PassInfo& pass : list_passes(pipeline))
    CHECK_FALSE((pass.description.empty() && pass.synopsis.before.empty()));

  Sketch g(f32({1}));
  g.end(g.call<op::Add>(g.x, g.call<op::Expand>(weights({1}), ints({1024, 1024}))));
  CHECK(passes::simplify(g).count("ConstantFolding") == 0);
  CHECK(passes::simplify(g, {}, {.max_growth = 4 << 20}).count("ConstantFolding") == 1);
}
