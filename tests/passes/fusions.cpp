#include <doctest/doctest.h>

#include <numbers>

#include "passes/simplify.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Node erf_gate(Builder& b, Node x, double divisor = std::numbers::sqrt2) {
  return b.call<op::Add>(b.call<op::Erf>(b.call<op::Div>(x, divisor)), 1);
}

struct Spelled {
  Extents mean_axes = {-1};
  Extents variance_axes = {-1};
  Tensor epsilon = Tensor::scalar(0.25F);
};

Node normalised(Builder& b, Node x, const Spelled& how = {}) {
  const Node centred = b.call<op::Sub>(x, b.call<op::ReduceMean>(x, ints(how.mean_axes)));
  const Node variance = b.call<op::ReduceMean>(b.call<op::Pow>(centred, 2), ints(how.variance_axes));
  return b.call<op::Div>(centred, b.call<op::Sqrt>(b.call<op::Add>(variance, how.epsilon)));
}

bool fuses(Sketch& g, Node result) {
  return simplified(g, result).find("LayerNormalization") != std::string::npos;
}

}  // namespace

TEST_CASE("GELU fuses as exporters spell it") {
  Sketch g;
  const Node x = g.call<op::Mul>(g.x, 0.5);
  SUBCASE("half last") {
    CHECK(simplified(g, g.call<op::Mul>(g.call<op::Mul>(x, erf_gate(g, x)), 0.5)) == "Mul Gelu");
  }
  SUBCASE("half first") {
    CHECK(simplified(g, g.call<op::Mul>(g.call<op::Mul>(0.5, x), erf_gate(g, x))) == "Mul Gelu");
  }
  SUBCASE("half on the gate") {
    CHECK(simplified(g, g.call<op::Mul>(x, g.call<op::Mul>(erf_gate(g, x), 0.5))) == "Mul Gelu");
  }
  SUBCASE("another constant") {
    CHECK(simplified(g, g.call<op::Mul>(x, erf_gate(g, g.x, 1.41))) == "Mul Div Erf Add Mul");
  }
}

TEST_CASE("a fusion would cost f64 its precision") {
  Sketch g({ElementType::f64, {4}});
  CHECK_FALSE(fuses(g, normalised(g, g.x, {.epsilon = Tensor::scalar(0.1)})));
}

TEST_CASE("HardSwish fuses from Clip, and from a HardSigmoid of the right slope only") {
  Sketch g;
  const auto ramp = [&] { return g.call<op::Clip>(g.call<op::Add>(g.x, 3), 0, 6); };
  SUBCASE("divided last") {
    CHECK(simplified(g, g.call<op::Div>(g.call<op::Mul>(g.x, ramp()), 6)) == "HardSwish");
  }
  SUBCASE("divided first") {
    CHECK(simplified(g, g.call<op::Mul>(g.x, g.call<op::Div>(ramp(), 6))) == "HardSwish");
  }
  SUBCASE("the default slope") {
    CHECK(simplified(g, g.call<op::Mul>(g.x, g.call<op::HardSigmoid>(g.x))) == "HardSigmoid Mul");
  }
}

TEST_CASE("LayerNorm fuses with its scale and bias, or without") {
  Sketch g(f32({Dim::symbol("n"), 4, 4}));
  const auto affine = [&](Node y, const Extents& extents) {
    return g.call<op::Add>(g.call<op::Mul>(weights(extents), y), weights(extents));
  };
  SUBCASE("bare") { CHECK(simplified(g, normalised(g, g.x)) == "LayerNormalization"); }
  SUBCASE("last axis") {
    CHECK(simplified(g, affine(normalised(g, g.x, {.mean_axes = {2}}), {1, 1, 4})) == "LayerNormalization");
  }
  SUBCASE("two axes") {
    CHECK(simplified(g, affine(normalised(g, g.x, {{1, 2}, {-1, -2}}), {4, 4})) == "LayerNormalization");
  }
  SUBCASE("a scale along another axis") {
    CHECK(simplified(g, affine(normalised(g, g.x), {4, 1})) == "LayerNormalization Mul Add");
  }
}

TEST_CASE("what is nearly LayerNorm stays") {
  Sketch g(f32({4, 4, 4}));
  SUBCASE("a middle axis") { CHECK_FALSE(fuses(g, normalised(g, g.x, {{1}, {1}}))); }
  SUBCASE("different axes") { CHECK_FALSE(fuses(g, normalised(g, g.x, {.variance_axes = {-2, -1}}))); }
  SUBCASE("several epsilons") { CHECK_FALSE(fuses(g, normalised(g, g.x, {.epsilon = weights({4})}))); }
  SUBCASE("an epsilon that adds an axis") {
    CHECK_FALSE(fuses(g, normalised(g, g.x, {.epsilon = weights({1, 1, 1, 1})})));
  }
  SUBCASE("a dynamic length") {
    CHECK_FALSE(fuses(g, normalised(g, g.parameter("open", f32({2, Dim::symbol("n")})))));
  }
}

TEST_CASE("a fused LayerNorm uses the model's own scale and bias") {
  Sketch g;
  const Node scale = g.constant(weights({4}));
  const Node bias = g.constant(weights({4}));
  simplified(g, g.call<op::Add>(g.call<op::Mul>(normalised(g, g.x), scale), bias));
  CHECK(g.graph().outputs()[0].inputs().to_vector() == std::vector<Node>{g.x, scale, bias});
}

TEST_CASE("a graph built in code gets no operator that only Circle has") {
  Sketch g(f32({2, 3, 3, 4}));
  CHECK(simplified(g, normalised(g, g.x, {{1, 2}, {1, 2}})).find("Norm") == std::string::npos);
}
