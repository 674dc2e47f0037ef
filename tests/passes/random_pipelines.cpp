#include <doctest/doctest.h>

#include <graft/eval.hpp>
#include <graft/testing/equivalence.hpp>
#include <numbers>
#include <random>

#include "passes/simplify.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// Grows a graph of [4,4] values from pieces that the passes look for, some of them slightly wrong, with
/// values shared between pieces.
class RandomGraph {
 public:
  RandomGraph(Builder& builder, std::mt19937& random, std::vector<Node> values)
      : b_(builder), random_(random), values_(std::move(values)) {}

  Node grow(int pieces, bool may_branch) {
    for (int i = 0; i < pieces; ++i) values_.push_back(may_branch && one_in(12) ? branch() : piece(pick()));
    return values_.back();
  }

  Node pick() { return one_in(3) ? values_[random_() % values_.size()] : values_.back(); }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  double roughly(double value) { return one_in(8) ? value + 0.25 : value; }

  Tensor operand() {
    const std::array<Extents, 4> extents{{{}, {4}, {4, 1}, {1, 4}}};
    return weights(extents[random_() % extents.size()]);
  }

  template <class Op>
  Node commuted(Node a, Node b) {
    return one_in(2) ? b_.call<Op>(a, b) : b_.call<Op>(b, a);
  }

  Node number(double value) { return b_.scalar(ElementType::f32, roughly(value)); }

  Node shared(Node inner) {
    if (one_in(4)) values_.insert(values_.begin(), inner);
    return inner;
  }

  Node branch() {
    const auto arm = [&](Builder& inner) {
      inner.outputs({RandomGraph(inner, random_, values_).grow(3, false)});
    };
    const Body yes = b_.body(arm);
    return b_.element(b_.call<op::If>(Tensor::scalar(one_in(2)), yes, b_.body(arm)), 0);
  }

  Node piece(Node x) {
    switch (random_() % 11) {
      case 0: return commuted<op::Mul>(x, number(1));
      case 1: return commuted<op::Add>(b_.call<op::Identity>(x), number(0));
      case 2: return commuted<op::Mul>(x, b_.call<op::Sqrt>(operand()));
      case 3: return commuted<op::Add>(x, b_.constant(operand()));
      case 4: return b_.call<op::MatMul>(x, weights({4, 4}, 0.25F));
      case 5:
        return b_.call(op::Gemm{.beta = 0.5F, .trans_b = one_in(2)}, x, b_.constant(weights({4, 4}, 0.25F)),
                       operand());
      case 6: return b_.call(op::Transpose{one_in(2) ? Extents{0, 1} : Extents{1, 0}}, x);
      case 7: return commuted<op::Add>(b_.call<op::Tanh>(x), b_.call<op::Tanh>(pick()));
      case 8: {
        const Node erf = shared(b_.call<op::Erf>(b_.call<op::Div>(x, number(std::numbers::sqrt2))));
        const Node gated = commuted<op::Mul>(commuted<op::Add>(erf, number(1)), x);
        return commuted<op::Mul>(gated, number(0.5));
      }
      case 9:
        return b_.call<op::Div>(
            commuted<op::Mul>(x, shared(b_.call<op::Clip>(commuted<op::Add>(x, number(3)), 0, 6))), 6);
      default: {
        const Node centred =
            shared(b_.call<op::Sub>(x, b_.call<op::ReduceMean>(x, ints({one_in(6) ? 0 : 1}))));
        const Node variance = b_.call<op::ReduceMean>(b_.call<op::Mul>(centred, centred), ints({-1}));
        return b_.call<op::Div>(centred, b_.call<op::Sqrt>(b_.call<op::Add>(variance, 0.5)));
      }
    }
  }

  Builder& b_;
  std::mt19937& random_;
  std::vector<Node> values_;
};

}  // namespace

TEST_CASE("random pipelines keep random graphs valid and their results equal") {
  const std::array names{"EliminateDeadNodes",
                         "EliminateDuplicates",
                         "ConstantFolding",
                         "InlineKnownIf",
                         "EliminateIdentity",
                         "EliminateNeutralArithmetic",
                         "EliminateNoOpMovement",
                         "FuseGelu",
                         "FuseHardSwish",
                         "FuseLayerNorm",
                         "FoldScale",
                         "FoldBias",
                         "FuseMatMulAdd"};
  Report all;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Sketch g(f32({4, 4}));
    RandomGraph graph(g, random, {g.x});
    g.outputs({graph.grow(20, true), graph.pick()});
    const Model original = clone(g);
    for (int stage = 0; stage < 6; ++stage) {
      PassConfig config;
      config.disable_all().observe([&](const PassInfo&) { verify(g); });
      for (int i = 0; i < 4; ++i) config.enable(names[random() % names.size()]);
      all += simplify(g, config);
    }
    const auto comparison = testing::compare(original, g, standard_evaluators());
    REQUIRE_MESSAGE(comparison.verdict == testing::Verdict::same, comparison.message);
  }
  for (const std::string name : names) CHECK_MESSAGE(all.count(name) > 0, name);
}
