#include <graft/ops/control.hpp>

#include "rewrite/rules.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;

namespace {

Sketch relu_of_x(const Type& type = f32({4})) {
  Sketch g(type);
  g.end(g.call<op::Relu>(g.x));
  return g;
}

template <class Step>
std::string after(Step step, const PassConfig& config = {}) {
  Sketch g = relu_of_x();
  step.run(g, config);
  return g.formula();
}

/// Notes each call that it is offered, and changes nothing.
auto recorder(std::string& log) {
  return MatcherPass("Record", any<>, [&log](const auto& match, Rewriter&) {
    if (match.root().kind() == NodeKind::call) log += operator_name(match.root()) + " ";
    return false;
  });
}

struct OptIn : ReluToAbs {
  static constexpr PassProperties properties{.off_by_default = true};
};

struct StaticOnly : ReluToAbs {
  static constexpr PassProperties properties{.requires_static_shapes = true};
};

struct Nesting {
  static Report run(Model& model, const PassConfig& config) {
    return GraphRewrite<ReluToAbs>().run(model, config);
  }
};

}  // namespace

static_assert(std::is_same_v<
              Pipeline<Fixpoint<GraphRewrite<ReluToAbs, GraphRewrite<AbsToExp>>>, MatcherPass<OptIn>>::Passes,
              TypeList<ReluToAbs, AbsToExp, OptIn>>);

TEST_CASE("at a node the first rule listed wins, whether or not its root has a type") {
  const MatcherPass wildcard(
      "Wildcard", any<"n">([](Node n) { return n.is<op::Relu>(); }),
      [](const auto& match, Rewriter& r) { return r.replace(r.call<op::Log>(match.root().input(0))); });
  CHECK(after(GraphRewrite<ReluToAbs, ReluToTanh>()) == "Abs(x)");
  CHECK(after(GraphRewrite<DropDoubleNeg, GraphRewrite<ReluToTanh>, ReluToAbs>()) == "Tanh(x)");
  CHECK(after(GraphRewrite(wildcard, ReluToAbs())) == "Log(x)");
  CHECK(after(GraphRewrite(ReluToAbs(), wildcard)) == "Abs(x)");
  CHECK(after(GraphRewrite<>()) == "Relu(x)");
}

TEST_CASE("a sweep visits a new node only if it is registered, and then next and in order") {
  CHECK(after(GraphRewrite<ReluToAbs, AbsToExp>()) == "Abs(x)");
  CHECK(after(Pipeline<ReluToAbs, AbsToExp>()) == "Exp(x)");

  Sketch g;
  g.end(g.call<op::Tanh>(g.call<op::Relu>(g.call<op::Sin>(g.x))));
  const auto expand = on_relu([](Rewriter& r) {
    const Node first = r.register_new_node(r.call<op::Abs>(r.root().input(0)));
    return r.replace(r.register_new_node(r.call<op::Exp>(r.call<op::Log>(first))));
  });
  std::string log;
  SUBCASE("forward") {
    GraphRewrite(recorder(log), expand).run(g);
    CHECK(log == "Sin Relu Abs Exp Tanh Return ");
  }
  SUBCASE("backward") {
    BackwardGraphRewrite(recorder(log), expand).run(g);
    CHECK(log == "Return Tanh Relu Abs Exp Sin ");
  }
}

TEST_CASE("rules fire inside bodies and across their edges, and those changes count") {
  Sketch g;
  const Node outer = g.call<op::Neg>(g.x);
  const Body yes = g.body([&](Builder& b) { b.outputs({b.call<op::Relu>(b.call<op::Neg>(outer))}); });
  const Body no = g.body([&](Builder& b) { b.outputs({g.x}); });
  g.end(g.element(g.call<op::If>(g.parameter("c", {ElementType::boolean, {}}), yes, no), 0));
  CHECK(GraphRewrite<DropDoubleNeg, ReluToAbs>().run(g).total() == 2);
  verify(g);
  CHECK(debug_string((*yes).outputs()[0], 9) == "Abs(x)");
  CHECK_FALSE(outer.is_alive());
}

TEST_CASE("a fixpoint runs until nothing changes, or gives up and names the passes still firing") {
  Sketch g = relu_of_x();
  const Report settled = Fixpoint<AbsToExp, ReluToAbs>().run(g);
  CHECK(g.formula() == "Exp(x)");
  CHECK(settled.converged());

  Sketch loop;
  loop.end(loop.call<op::Relu>(loop.call<op::Neg>(loop.call<op::Neg>(loop.x))));
  Fixpoint<GraphRewrite<DropDoubleNeg, ReluToAbs, AbsToRelu>> endless;
  endless.max_rounds = 6;
  const Report report = endless.run(loop);
  CHECK(report.still_firing() == std::vector<std::string>{"ReluToAbs", "AbsToRelu"});
  CHECK(report.count("ReluToAbs") == 3);
  CHECK(loop.formula() == "Relu(x)");
}

TEST_CASE("a rule that keeps registering its own input is stopped and named") {
  Sketch g = relu_of_x();
  auto again = on_relu([&](Rewriter& r) { return r.replace(r.register_new_node(r.call<op::Relu>(g.x))); });
  CHECK(again.run(g).still_firing() == std::vector<std::string>{"OnRelu"});
  CHECK(g.formula() == "Relu(x)");
}

TEST_CASE("a config switches passes by type, name or group, at any depth") {
  using Both = GraphRewrite<ReluToAbs, ReluToTanh>;
  using Deep = Pipeline<Fixpoint<Both>>;
  CHECK(after(Deep(), PassConfig().disable<ReluToAbs>()) == "Tanh(x)");
  CHECK(after(Deep(), PassConfig().disable("ReluToAbs")) == "Tanh(x)");
  CHECK(after(Deep(), PassConfig().disable<Both>()) == "Relu(x)");
  CHECK(after(Deep(), PassConfig().disable<Both>().enable("ReluToTanh")) == "Tanh(x)");
  CHECK(after(Deep(), PassConfig().disable_all().enable<ReluToTanh>()) == "Tanh(x)");
  CHECK(after(Pipeline<OptIn>()) == "Relu(x)");
  CHECK(after(Pipeline<OptIn>(), PassConfig().enable<OptIn>()) == "Abs(x)");
  CHECK(after(Pipeline<Nesting>()) == "Abs(x)");
  CHECK(after(Pipeline<Nesting>(), PassConfig().disable<ReluToAbs>()) == "Relu(x)");
  CHECK(after(Apply<GraphRewrite, Without<Deep::Passes, ReluToAbs>>()) == "Tanh(x)");
}

TEST_CASE("a rule's own veto takes the place of the fallback") {
  using Both = GraphRewrite<ReluToAbs, ReluToTanh>;
  const auto always = [](Node root) { return root.is<op::Relu>(); };
  const auto never = [](Node) { return false; };
  CHECK(after(Both(), PassConfig().veto<ReluToAbs>(always)) == "Tanh(x)");
  CHECK(after(Both(), PassConfig().veto(always)) == "Relu(x)");
  CHECK(after(Both(), PassConfig().veto(always).veto("ReluToTanh", never)) == "Tanh(x)");
}

TEST_CASE("a rule that requires static shapes waits for them") {
  Sketch g = relu_of_x(f32({Dim::symbol("n")}));
  CHECK_FALSE(Pipeline<StaticOnly>().run(g).changed());
  g.manager().set_type(g.x, f32({3}));
  CHECK(Pipeline<StaticOnly>().run(g).changed());
}
