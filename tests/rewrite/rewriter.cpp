#include <graft/ops/conversion.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/shape.hpp>

#include "rewrite/rules.hpp"
#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;

namespace {

struct FuseNegRelu {
  static constexpr auto pattern = call<op::Neg>(call<op::Relu>(x));
  static constexpr auto replacement = call<op::Min>(call<op::Neg>(x), 0);
};

}  // namespace

TEST_CASE("a replacement takes over names and annotations, and an inner value with another user stays") {
  Sketch g;
  const Node relu = g.call<op::Relu>(g.x);
  const Node neg = g.call<op::Neg>(relu);
  neg.set_name("value");
  neg.set_label("operation");
  neg.set_scope("block");
  neg.set_metadata({"outer", {{"source", "neg"}}});
  neg.set_debug_info({"model.py:3", {}});
  relu.set_metadata({"inner", {{"source", "relu"}, {"only", "relu"}}});
  relu.set_user_data(7);

  SUBCASE("used once") {
    g.end(neg);
    REQUIRE(MatcherPass<FuseNegRelu>().apply(neg));
    const Node heir = g.graph().outputs()[0];
    CHECK(g.formula() == "Min(Neg(x), 0)");
    CHECK(heir.name() == "value");
    CHECK(heir.full_name() == "block/operation");
    CHECK(heir.input(0).scope() == "block");
    CHECK(heir.metadata().doc == "outer");
    CHECK(heir.metadata().properties == std::vector<Metadata::Property>{{"source", "neg"}, {"only", "relu"}});
    CHECK(*heir.user_data<int>() == 7);
    CHECK(heir.debug_info()->trace == std::vector<std::string>{"FuseNegRelu replaced #2"});
  }
  SUBCASE("also an output") {
    g.outputs({neg, relu});
    REQUIRE(MatcherPass<FuseNegRelu>().apply(neg));
    CHECK(g.formula(1) == "Relu(x)");
    CHECK(relu.metadata().doc == "inner");
  }
}

TEST_CASE("the graph is untouched when a callback declines, throws, or offers what does not fit") {
  Sketch g;
  const Node unused = g.call<op::Exp>(g.x);
  const Node relu = g.call<op::Relu>(g.x);
  const Node last = g.call<op::Tanh>(relu);
  g.end(last);
  const std::string before = to_string(g);
  const auto outcome = [&](const std::function<bool(Rewriter&)>& callback) {
    std::string result;
    try {
      result = on_relu(callback).apply(relu) ? "fired" : "declined";
    } catch (const std::exception& error) {
      result = error.what();
    }
    verify(g);
    CHECK(to_string(g) == before);
    return result;
  };
  CHECK(outcome([&](Rewriter& r) { return r.replace(r.call<op::Add>(unused, 1)) && false; }) == "declined");
  CHECK(outcome([&](Rewriter& r) { return r.replace(r.call<op::Transpose>(g.x)); }) == "declined");
  CHECK(outcome([&](Rewriter& r) { return r.replace(r.call(op::Cast{ElementType::f16}, g.x)); }) ==
        "declined");
  CHECK(outcome([&](Rewriter& r) { return r.replace(relu); }) == "declined");
  CHECK(outcome([&](Rewriter&) { return g.manager().drop_dead_nodes() != 0; }) ==
        has("through its Rewriter"));
  CHECK(outcome([&](Rewriter& r) {
          return r.replace(r.call<op::Abs>(g.x)) ? throw std::runtime_error("mine") : false;
        }) == "mine");
  CHECK(outcome([&](Rewriter& r) {
          return r.replace(r.call<op::Add>(g.x, Tensor::list<float>({1, 2, 3})));
        }) == "OnRelu at Relu #2: shapes [2,4] and [3] do not broadcast");
  CHECK(outcome([&](Rewriter& r) { return r.replace(last); }) == has("would make a cycle"));
  CHECK(outcome([&](Rewriter& r) {
          return r.replace(unused, g.x) && r.replace(g.x, r.call<op::Abs>(unused)) && r.replace(last);
        }) == has("cycle"));
}

TEST_CASE("a callback that declines is offered the other operand order") {
  Sketch g;
  const Node sum = g.call<op::Add>(g.call<op::Relu>(g.x), g.x);
  g.end(sum);
  int offers = 0;
  MatcherPass keep_input("KeepInput", x + any<>, [&](const auto& match, Rewriter& rewriter) {
    ++offers;
    return get<"x">(match) == g.x && rewriter.replace(g.x);
  });
  CHECK(keep_input.apply(sum));
  CHECK(offers == 2);
  CHECK(g.x.name() == "x");
}

TEST_CASE("a rule whose result the target lacks does not fire, and the report says which version would do") {
  Sketch g;
  g.end(g.call<op::Relu>(g.x));
  g.set_target(
      {"toy", 3, [](const Node& call) { return call.is<op::Abs>() ? std::optional(5) : std::nullopt; }});
  const Report report = GraphRewrite<ReluToTanh, ReluToAbs>().run(g);
  CHECK(g.formula() == "Relu(x)");
  REQUIRE(report.entries().size() == 1);
  CHECK(report.entries()[0].needs_version == 5);
  CHECK(explain(ReluToAbs(), g).at(0).refusal == "Abs needs toy 5, and the model is at 3");
  g.set_target(g.target().at_version(5));
  GraphRewrite<ReluToTanh, ReluToAbs>().run(g);
  CHECK(g.formula() == "Abs(x)");
}

TEST_CASE("replacing a call that has several results leaves no tuple behind") {
  Sketch g;
  const Node parts = g.call(op::Split{.num_outputs = 2}, g.x);
  const Node first = g.element(parts, 0);
  first.set_name("first");
  g.end(g.call<op::Sub>(g.element(parts, 1), first));
  MatcherPass unsplit("Unsplit", call<op::Split>(x), [](const auto& match, Rewriter& r) {
    const auto row = [&](std::int64_t i) {
      return r.call<op::Slice>(get<"x">(match), Tensor::list(Extents{i}), Tensor::list(Extents{i + 1}));
    };
    return r.replace(r.call<op::MakeTuple>(row(0), row(1)));
  });
  CHECK(unsplit.run(g).total() == 1);
  CHECK(g.formula() == "Sub(Slice(x, [1], [2]), Slice(x, [0], [1]))");
  CHECK(g.graph().outputs()[0].input(1).name() == "first");
  CHECK(g.manager().drop_dead_nodes() == 0);
}

TEST_CASE("what a rewrite reveals about a shape reaches the nodes downstream") {
  Sketch g;
  const Node hidden = g.call(op::Opaque{"", "Secret", {ElementType::i64, {2}}, ""});
  g.end(g.call<op::Relu>(g.call<op::Reshape>(g.x, hidden)));
  MatcherPass reveal("Reveal", call<op::Opaque>(), [](const auto&, Rewriter& r) {
    return r.replace(r.constant(Tensor::list(Extents{8, 1})));
  });
  SUBCASE("forward") { GraphRewrite(reveal).run(g); }
  SUBCASE("backward") { BackwardGraphRewrite(reveal).run(g); }
  CHECK(to_string(g.graph().outputs()[0].type()) == "f32[8,1]");
}

TEST_CASE("a MatcherPass describes itself, and keeps the nodes that its last apply registered") {
  MatcherPass<DropDoubleNeg> named;
  CHECK(named.name() == "DropDoubleNeg");
  named.set_name("Other");
  CHECK(named.info().name == "Other");
  CHECK(named.info().id == type_id<DropDoubleNeg>);
  CHECK(to_string(named.matcher()) == "Neg(Neg(x))");
  CHECK_FALSE(named.properties().requires_static_shapes);

  Sketch g;
  g.end(g.call<op::Relu>(g.x));
  auto pass = on_relu([&](Rewriter& r) { return r.replace(r.register_new_node(r.call<op::Abs>(g.x))); });
  CHECK(pass.apply(g.graph().outputs()[0]));
  CHECK(pass.new_nodes() == g.graph().outputs().to_vector());
  auto cleared = pass;
  cleared.clear_new_nodes();
  CHECK(cleared.new_nodes().empty());
  CHECK_FALSE(pass.apply(g.x));
  CHECK(pass.new_nodes().empty());
}

TEST_CASE("explain gives near misses and refusals, and changes nothing") {
  Sketch g;
  const Node relu = g.call<op::Relu>(g.x);
  relu.set_name("r");
  g.end(g.call<op::Mul>(relu, 0.17));
  const std::string before = to_string(g);
  MatcherPass sixth("Sixth", call<op::Relu>(x) * (1.0 / 6), [](const auto&, Rewriter&) { return false; });
  const auto shy = on_relu([](Rewriter& r) { return r.decline("it has ", 2, " rows"); });
  const auto misses = explain(GraphRewrite(sixth, shy, ReluToAbs(), DropDoubleNeg()), g);
  REQUIRE(misses.size() == 2);
  CHECK(to_string(misses[0]) == "Sixth at Mul #3: `1/6` fails at Constant #2: constant is 0.17, wanted 1/6");
  CHECK(to_string(misses[1]) == "OnRelu at Relu 'r': it has 2 rows");
  CHECK(to_string(g) == before);
}
