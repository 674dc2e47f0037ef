#include <graft/legalize/partition.hpp>

#include "legalize/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

DeviceTarget adder() {
  return DeviceTarget::of<TypeList<op::Add, op::Relu, op::Split, op::Neg, op::If>>("acme");
}

std::string calls_in(const GraphPart& part) {
  std::string names;
  for (const Node call : part.calls()) names += (names.empty() ? "" : " ") + operator_name(call);
  return names;
}

}  // namespace

TEST_CASE("a path through the host splits a part, and a call on weights joins its user") {
  Sketch g;
  const Node first = g.call<op::Relu>(g.x);
  const Node weights = g.call<op::Neg>(ramp({4}));
  const Node beside = g.call<op::Neg>(g.call<op::Cos>(g.x));
  g.end(g.call<op::Add>(g.call<op::Add>(g.call<op::Add>(first, g.call<op::Sin>(first)), weights), beside));
  const std::vector<GraphPart> parts = partition(g, adder());
  REQUIRE(parts.size() == 2);
  CHECK(calls_in(parts[0]) == "Relu Neg");
  CHECK(calls_in(parts[1]) == "Neg Add Add Add");
  CHECK(parts[0].outputs() == std::vector{first, beside});
  CHECK(parts[1].inputs().size() == 3);

  for (const GraphPart& part : parts) {
    const Model alone = part.extract(g);
    verify(alone);
    CHECK(part.replace_by(op::Opaque{"acme", "Program"}).inputs().size() ==
          alone.graph().parameters().size());
  }
  verify(g);
  CHECK(calls_of(g, "Opaque") == 2);
  CHECK(calls_of(g, "Add") + calls_of(g, "Neg") == 0);
}

TEST_CASE("a model that the device runs whole is one part, with its bodies and tuples") {
  Sketch g;
  const Node halves = g.call(op::Split{1, 2}, g.x);
  const auto branch = [&](std::size_t half) {
    const Node value = g.element(halves, half);
    return g.body([&](Builder& b) { b.outputs({b.call<op::Relu>(value)}); });
  };
  const Node first = branch(0), second = branch(1);
  g.end(g.element(g.call<op::If>(g.parameter("c", {ElementType::boolean, {}}), first, second), 0));
  const std::vector<GraphPart> parts = partition(g, adder());
  REQUIRE(parts.size() == 1);
  require_same_results(g, parts[0].extract(g));
  CHECK(calls_in(partition(g, DeviceTarget::of<TypeList<op::If, op::Split>>("acme")).at(0)) ==
        "Split TupleGetItem TupleGetItem");
}

TEST_CASE("a call that does not give a part's outputs cannot replace it") {
  Sketch g;
  g.end(g.call<op::Relu>(g.x));
  CHECK_THROWS_AS(partition(g, adder()).at(0).replace_by(op::Shape()), Error);
  CHECK(g.graph().outputs()[0].is<op::Relu>());
}
