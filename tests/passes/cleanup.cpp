#include "passes/simplify.hpp"
#include "support/errors.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("dead nodes go, and duplicates merge with operands in either order") {
  Sketch g;
  g.call<op::Exp>(g.call<op::Neg>(g.x));
  const Node a = g.call<op::Tanh>(g.call<op::Mul>(g.x, 2));
  const Node b = g.call<op::Tanh>(g.call<op::Mul>(2, g.x));
  CHECK(simplified(g, g.call<op::Add>(a, b)) == "Mul Tanh Add");
}

TEST_CASE(
    "calls that differ in an attribute or in operand order, and weights that differ anywhere, stay apart") {
  Sketch g(f32({4096}));
  std::vector<float> values(4096, 2);
  const Tensor plain = Tensor::list(values);
  values[2000] = 3;
  const Node a = g.call<op::Mul>(g.x, plain);
  const Node b = g.call<op::Mul>(g.x, Tensor::list(values));
  g.outputs({g.call<op::Sub>(a, b), g.call<op::Sub>(b, a), g.call(op::LeakyRelu{0.1F}, g.x),
             g.call(op::LeakyRelu{0.2F}, g.x)});
  CHECK(simplified(g) == "Mul Mul Sub Sub LeakyRelu LeakyRelu");
}

TEST_CASE("an unknown operator is neither merged nor folded, and the rest is still simplified") {
  Sketch g;
  const op::Opaque random{"", "RandomUniform", f32({4}), ""};
  const Node first = g.call(random);
  g.end(g.call<op::Identity>(g.call<op::Sub>(first, g.call(random))));
  simplify(g);
  CHECK(g.formula() == "Sub(RandomUniform(), RandomUniform())");
  CHECK(g.graph().outputs()[0].input(0) != g.graph().outputs()[0].input(1));
}

TEST_CASE("constants fold, also through tuples and inside bodies") {
  Sketch g;
  const Node half = g.element(g.call(op::Split{.num_outputs = 2}, g.call<op::Neg>(weights({8}))), 1);
  const Body yes = g.body([&](Builder& b) { b.outputs({b.call<op::Add>(g.x, b.call<op::Exp>(half))}); });
  const Body no = g.body([&](Builder& b) { b.outputs({b.call<op::Identity>(g.x)}); });
  CHECK(simplified(g, g.element(g.call<op::If>(g.parameter("c", {ElementType::boolean, {}}), yes, no), 0)) ==
        "Add If");
}

TEST_CASE("static sizes fold and a dynamic one stays dynamic") {
  Sketch g(f32({Dim::symbol("n"), 3, 4}));
  const Node shape = g.call<op::Shape>(g.x);
  const auto size = [&](std::int64_t axis) { return g.call<op::Gather>(shape, ints({axis})); };
  const Node target = g.call<op::Concat>(size(0), g.call<op::Mul>(size(1), size(2)));
  CHECK(simplified(g, g.call<op::Reshape>(g.x, target)) == "Reshape");
  CHECK(g.formula() == "Reshape(x, [0, 12])");
}

TEST_CASE("an input with a default is not a constant") {
  Sketch g;
  const Node k = g.parameter("k", f32({4}), Tensor::filled(ElementType::f32, {4}, 1));
  CHECK(simplified(g, g.call<op::Mul>(g.x, g.call<op::Abs>(k))) == "Abs Mul");
}

TEST_CASE("a call that cannot be computed is left for the runtime to report") {
  Sketch g({ElementType::i64, {1}});
  g.end(g.call<op::Add>(g.x, g.call<op::Div>(ints({1}), ints({0}))));
  simplify(g);
  CHECK(g.formula() == "Add(x, Div([1], [0]))");
}

TEST_CASE("a fold that overflows f16 is left to the runtime") {
  Sketch g({ElementType::f16, {}});
  g.end(g.call<op::Add>(g.x, g.call<op::Mul>(g.scalar(ElementType::f16, 300), 400)));
  CHECK_FALSE(simplify(g).changed());
}

TEST_CASE("no-ops go") {
  Sketch g(f32({Dim::symbol("n"), 4}));
  Node y = g.element(g.call<op::Dropout>(g.call<op::Identity>(g.x), 0.5), 0);
  y = g.call<op::Pow>(g.call<op::Div>(g.call<op::Add>(0, g.call<op::Sub>(y, 0)), 1), 1);
  y = g.call(op::Transpose{{0, 1}}, g.call(op::Cast{ElementType::f32}, g.call<op::CastLike>(y, g.x)));
  y = g.call<op::Flatten>(g.call<op::Reshape>(g.call<op::Expand>(y, ints({1, 4})), ints({0, 4})));
  y = g.call<op::Concat>(
      g.call<op::Pad>(g.call<op::Slice>(y, ints({0}), ints({INT64_MAX})), ints({0, 0, 0, 0})));
  CHECK(simplified(g, g.call<op::Relu>(y)) == "Relu");
}

TEST_CASE("what only looks like a no-op stays") {
  Sketch g(f32({4, 4}));
  const auto stays = [&](Node call) { return operator_name(call) == simplified(g, call); };
  SUBCASE("zeros that widen") {
    CHECK(stays(g.call<op::Add>(g.x, Tensor::filled(ElementType::f32, {3, 1, 4}, 0))));
  }
  SUBCASE("zero minus x") { CHECK(stays(g.call<op::Sub>(0, g.x))); }
  SUBCASE("one over x") { CHECK(stays(g.call<op::Div>(1, g.x))); }
  SUBCASE("a square transpose") { CHECK(stays(g.call<op::Transpose>(g.x))); }
  SUBCASE("a reversing slice") {
    CHECK(stays(g.call<op::Slice>(g.x, ints({-1}), ints({INT64_MIN}), ints({0}), ints({-1}))));
  }
  SUBCASE("a shifting pad") { CHECK(stays(g.call<op::Pad>(g.x, ints({1, 0, -1, 0})))); }
  SUBCASE("a trip through f16") {
    CHECK(simplified(g, g.call(op::Cast{ElementType::f32}, g.call(op::Cast{ElementType::f16}, g.x))) ==
          "Cast Cast");
  }
  SUBCASE("dropout in training") {
    g.end(g.element(g.call<op::Dropout>(g.x, Tensor::scalar(0.5F), Tensor::scalar(true)), 0));
    CHECK_FALSE(simplify(g).changed());
  }
}

TEST_CASE("quantised weights stay quantised, and a marked Cast stays") {
  Sketch g(f32({4}));
  const op::Cast to_float{ElementType::f32};
  const Tensor bytes = Tensor::list<std::int8_t>({1, -2, 3, -4});
  Node folded_or_not;
  std::string left;
  SUBCASE("a scaled Cast") {
    folded_or_not = g.call<op::Mul>(g.call(to_float, bytes), 0.5);
    left = "Cast Mul Add";
  }
  SUBCASE("a FakeQuantize") {
    folded_or_not = g.call<op::ov::FakeQuantize>(weights({4}), 0, 2, 0, 2);
    left = "FakeQuantize Add";
  }
  SUBCASE("a marked Cast") {
    folded_or_not = g.call(to_float, weights({4}, 1, ElementType::f16));
    folded_or_not.set_metadata({.doc = {}, .properties = {{"decompression", ""}}});
    left = "Cast Add";
  }
  SUBCASE("any other Cast") {
    folded_or_not = g.call(to_float, bytes);
    left = "Add";
  }
  CHECK(simplified(g, g.call<op::Add>(g.x, folded_or_not)) == left);
}

TEST_CASE("a member of a MakeTuple is taken directly, and that of another call is not") {
  Sketch g;
  const Node pair = g.call<op::MakeTuple>(g.call<op::Exp>(g.x), g.call<op::Tanh>(g.x));
  g.outputs({g.element(pair, 1), g.element(g.call(op::Split{1, 2}, g.x), 1)});
  CHECK(simplify(g).count("EliminateTuples") == 1);
  CHECK(g.graph().outputs()[0].is<op::Tanh>());
  CHECK(g.graph().outputs()[1].input(0).is<op::Split>());
}
