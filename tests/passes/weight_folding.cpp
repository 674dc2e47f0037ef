#include <doctest/doctest.h>

#include "passes/simplify.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Node batch_norm(Builder& b, Node x, float variance = 1) {
  const Extents channels{*x.shape()[1].constant()};
  return b.call(op::BatchNormalization{.epsilon = 0.1F}, x, weights(channels), weights(channels),
                weights(channels), weights(channels, variance));
}

}  // namespace

TEST_CASE("BatchNormalization, scales and shifts fold into each kind of layer") {
  Sketch g(f32({Dim::symbol("n"), 4, 5, 5}));
  Node layer;
  SUBCASE("Conv") { layer = g.call<op::Conv>(g.x, weights({6, 4, 3, 3})); }
  SUBCASE("grouped Conv with a bias") {
    layer = g.call(op::Conv{.group = 2}, g.x, weights({6, 2, 3, 3}), weights({6}));
  }
  SUBCASE("ConvTranspose") { layer = g.call<op::ConvTranspose>(g.x, weights({4, 6, 2, 2}), weights({6})); }
  SUBCASE("grouped ConvTranspose") {
    layer = g.call(op::ConvTranspose{.group = 2}, g.x, weights({4, 3, 2, 2}));
  }
  const std::string name = operator_name(layer);
  const Node scaled = g.call<op::Div>(g.call<op::Mul>(weights({6, 1, 1}), batch_norm(g, layer)), 3);
  CHECK(simplified(g, g.call<op::Sub>(g.call<op::Add>(scaled, weights({1, 6, 1, 1})), 2)) == name);
}

TEST_CASE("they fold into Gemm under every transposition, alpha and beta") {
  for (const int form : {0, 1, 2, 3}) {
    Sketch g(f32({3, 3}));
    const op::Gemm gemm{0.5F, form == 0 ? 0.0F : 2.0F, (form & 1) != 0, (form & 2) != 0};
    const Node layer = g.call(gemm, g.x, weights(gemm.trans_b ? Extents{5, 3} : Extents{3, 5}),
                              weights(form == 1 ? Extents{} : Extents{1, 5}));
    CHECK(simplified(g, g.call<op::Add>(g.call<op::Mul>(batch_norm(g, layer), weights({5})), weights({5}))) ==
          "Gemm");
  }
}

TEST_CASE("a shared weight is not changed in place") {
  Sketch g(f32({1, 2, 3}));
  const Node shared = g.constant(weights({2, 2, 1}));
  g.outputs({batch_norm(g, g.call<op::Conv>(g.x, shared)), g.call<op::Conv>(g.call<op::Relu>(g.x), shared)});
  CHECK(simplified(g) == "Relu Conv Conv");
}

TEST_CASE("a layer whose own result is needed keeps it") {
  Sketch g(f32({1, 2, 3}));
  const Node conv = g.call<op::Conv>(g.x, weights({2, 2, 1}));
  g.outputs({batch_norm(g, conv), conv});
  CHECK(simplified(g) == "Conv BatchNormalization");
}

TEST_CASE("a constant that is not one number for each channel stays out") {
  Sketch g(f32({1, 2, 4, 4}));
  const Node conv = g.call<op::Conv>(g.x, weights({4, 2, 1, 1}));
  SUBCASE("it lies along the width") {
    CHECK(simplified(g, g.call<op::Add>(conv, weights({4}))) == "Conv Add");
  }
  SUBCASE("it varies over the image") {
    CHECK(simplified(g, g.call<op::Mul>(conv, weights({4, 4, 4}))) == "Conv Mul");
  }
  SUBCASE("it adds an axis") {
    CHECK(simplified(g, g.call<op::Add>(conv, weights({1, 1, 4, 1, 1}))) == "Conv Add");
  }
  SUBCASE("it widens the batch") {
    CHECK(simplified(g, g.call<op::Add>(conv, weights({4, 1, 1, 1}))) == "Conv Add");
  }
  SUBCASE("it comes first") {
    CHECK(simplified(g, g.call<op::Div>(2, g.call<op::Sub>(1, conv))) == "Conv Sub Div");
  }
  SUBCASE("it is a zero divisor") { CHECK(simplified(g, g.call<op::Div>(conv, 0)) == "Conv Div"); }
}

TEST_CASE("a Gemm whose addend varies by row is left alone") {
  Sketch g(f32({3, 3}));
  CHECK(simplified(g, g.call<op::Mul>(g.call<op::Gemm>(g.x, weights({3, 3}), weights({3, 1})), 2)) ==
        "Gemm Mul");
}

TEST_CASE("a bias folds into a layer whose weights are an input, but a scale cannot") {
  Sketch g;
  const Node layer = g.call<op::Gemm>(g.x, g.parameter("w", f32({4, 3})));
  CHECK(simplified(g, g.call<op::Mul>(g.call<op::Add>(layer, weights({3})), 2)) == "Gemm Mul");
}

TEST_CASE("half-precision weights are not scaled out of their range") {
  Sketch g({ElementType::f16, {2, 4}});
  const auto scaled = [&](float size, double factor) {
    return g.call<op::Mul>(
        g.call<op::Gemm>(g.call<op::Mul>(g.x, 0.01), weights({4, 3}, size, ElementType::f16)), factor);
  };
  SUBCASE("within it") { CHECK(simplified(g, scaled(1, 3)) == "Mul Gemm"); }
  SUBCASE("above it") { CHECK(simplified(g, scaled(400, 256)) == "Mul Gemm Mul"); }
  SUBCASE("below it") { CHECK(simplified(g, scaled(0.001F, 0.001)) == "Mul Gemm Mul"); }
}

TEST_CASE("MatMul and Add become Gemm only for matrices, and an addend that fits") {
  Sketch g;
  const Node product = g.call<op::MatMul>(g.x, weights({4, 3}));
  SUBCASE("a row") { CHECK(simplified(g, g.call<op::Add>(weights({3}), product)) == "Gemm"); }
  SUBCASE("a higher rank") {
    CHECK(simplified(g, g.call<op::Add>(product, weights({1, 1, 1, 1, 3}))) == "MatMul Add");
  }
}
