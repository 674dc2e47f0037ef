#include <graft/legalize/layout.hpp>

#include "legalize/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// Each element times its index along the axis.
struct TimesIndex {
  static constexpr Arity arity{1};

  std::int64_t axis = 1;

  static void attributes(auto& self, auto& visit) { visit("axis", self.axis); }

  Type infer(Operands x) const { return x[0].type(); }
  bool move_axes(AxisMove& change) { return change.move(axis); }
};

Node convolved(Sketch& g, Node image) {
  return g.call(op::Conv{.pads = {1, 1, 1, 1}}, image, ramp({4, *image.shape()[1].constant(), 3, 3}));
}

}  // namespace

TEST_CASE("a graph goes to channels-last with a Transpose at each end, and comes back with none") {
  Sketch g(f32({Dim::symbol("n"), 4, 6, 8}));
  const Node first = g.call<op::Relu>(convolved(g, g.x));
  const Node halves = g.call(op::Split{1, 2}, g.call<op::Pad>(first, ints({0, 0, 1, 0, 0, 0, 1, 2})));
  const Node swapped = g.call(op::Concat{1}, g.element(halves, 1), g.element(halves, 0));
  const Node gate = g.call<op::Sigmoid>(g.call<op::GlobalAveragePool>(swapped));
  const Node gated = g.call<op::Mul>(g.call(op::Softmax{1}, swapped), g.call<op::Add>(gate, ramp({4, 1, 1})));
  const Node pooled =
      g.call(op::MaxPool{.ceil_mode = true, .kernel_shape = {3, 3}, .strides = {2, 2}}, gated);
  g.end(convolved(g, g.call<op::Resize>(pooled, Node(), Tensor::list<float>({1, 1, 2, 3}))));
  const Model before = clone(g);

  legal::ToChannelsLast().run(g);
  CHECK(calls_of(g, "Conv") + calls_of(g, "MaxPool") == 0);
  CHECK(calls_of(g, "Transpose") == 2);
  require_same_results(before, g);

  legal::ToChannelsFirst().run(g);
  CHECK(calls_of(g, "Transpose") == 0);
  require_same_results(before, g);
}

TEST_CASE("a Transpose stays before calls whose other inputs would each need one") {
  Sketch g(f32({1, 4, 6, 8}));
  Node sum = convolved(g, g.x);
  for (const char* name : {"a", "b", "c"}) sum = g.call<op::Add>(sum, g.parameter(name, g.x.type()));
  g.end(convolved(g, sum));
  const Model before = clone(g);
  legal::ToChannelsLast().run(g);
  CHECK(calls_of(g, "Transpose") == 4);
  require_same_results(before, g);
}

TEST_CASE("a node type of one's own says how its axes move") {
  Sketch g(f32({1, 4, 6, 8}));
  g.end(convolved(g, g.call(TimesIndex{2}, convolved(g, g.x))));
  legal::ToChannelsLast().run(g);
  CHECK(calls_of(g, "Transpose") == 2);
  CHECK(g.graph().outputs()[0].input(0).input(0).as<TimesIndex>()->axis == 1);
}
