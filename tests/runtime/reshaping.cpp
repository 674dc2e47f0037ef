#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// Counts how often it is made ready.
struct Counted {
  static constexpr Arity arity{1};
  static inline int preparations = 0;

  Type infer(Operands x) const { return x[0].type().without_values(); }

  std::optional<runtime::Routine> prepare(const runtime::Request& request) const {
    ++preparations;
    return runtime::Routine{"counted", [size = request[0].size()](const runtime::Frame& frame) {
                              std::copy_n(frame.operand(0), size, frame.result());
                            }};
  }
};

}  // namespace

TEST_CASE("a plan that is reshaped gives what a new one does") {
  Sketch g(f32({open_size(), 6}));
  const Node other = g.parameter("other", f32({Dim::symbol("m"), 6}));
  const Node count = g.call<op::Gather>(g.call<op::Shape>(g.x), Tensor::scalar<std::int64_t>(0));
  const Node ramp = g.call(op::Cast{ElementType::f32}, g.call<op::Range>(0, count, 1));
  const Node scores =
      g.call<op::Add>(g.call<op::MatMul>(g.call<op::Tanh>(other), g.call<op::Transpose>(g.x)), ramp);
  const Node is_odd = g.call<op::Equal>(g.call<op::Mod>(count, 8), 7);
  const Body negated = g.body([&](Builder& b) { b.outputs({b.call<op::Neg>(scores)}); });
  const Body doubled = g.body([&](Builder& b) { b.outputs({b.call(op::Concat{1}, scores, scores)}); });
  g.outputs(
      {{g.call<op::Softmax>(g.element(g.call<op::If>(is_odd, negated, doubled), 0)), "y"},
       {g.call<op::Sigmoid>(g.call<op::Mul>(g.call<op::Exp>(g.call<op::ReduceSum>(other, ints({1}))), ramp)),
        "z"},
       {g.call<op::NonZero>(g.call<op::Relu>(other)), "places"}});
  const Session session(g);
  State passing = session.state({});
  for (std::int64_t turn = 0; turn < 60; ++turn) {
    const std::array inputs{file_weights({turn * 7 % 41, 6}), file_weights({turn * turn % 13, 6})};
    CAPTURE(turn);
    const std::vector<Tensor> expected = interpret(g, inputs, standard_evaluators());
    for (const std::vector<Tensor>& results : {session.run(inputs, passing), session.run(inputs)}) {
      for (std::size_t i = 0; i < expected.size(); ++i)
        CHECK(testing::relative_difference(expected[i], results.at(i)) < 1e-5);
    }
  }
}

TEST_CASE("new sizes prepare only the calls that they reach") {
  Sketch g(f32({3}));
  const Node open = g.parameter("open", f32({open_size()}));
  g.outputs({{g.call<Counted>(g.x), "y"}, {g.call<op::Neg>(open), "z"}});
  const Session session(g);
  const auto preparations_in = [&](std::int64_t first, const auto& run) {
    const int before = Counted::preparations;
    for (std::int64_t size = first; size < first + 20; ++size)
      CHECK(run(std::array{file_weights({3}), file_weights({size})})[0] == file_weights({3}));
    return Counted::preparations - before;
  };
  State state = session.state({});
  CHECK(preparations_in(1, [&](const auto& inputs) { return session.run(inputs, state); }) == 1);
  CHECK(preparations_in(100, [&](const auto& inputs) { return session.run(inputs); }) == 15);
}

TEST_CASE("what comes before a size that depends on values is planned once") {
  Sketch g(f32({100}));
  const Node counted = g.call<Counted>(g.x);
  const Session session(g.end(g.call(op::Compress{0}, counted, g.call<op::Greater>(counted, 0))));
  const int before = Counted::preparations;
  for (const double value : {1, -1})
    CHECK(session.run({Tensor::filled(ElementType::f32, {100}, value)})[0].size() == (value > 0 ? 100 : 0));
  CHECK(Counted::preparations == before);
}

TEST_CASE("an input that picks between branches of different sizes gets a plan for each") {
  Sketch g(f32({open_size()}));
  const Node picks = g.parameter("picks", {ElementType::boolean, {1}});
  const Body negated = g.body([&](Builder& b) { b.outputs({b.call<op::Neg>(g.x)}); });
  const Body doubled = g.body([&](Builder& b) { b.outputs({b.call(op::Concat{0}, g.x, g.x)}); });
  const Session session(g.end(g.element(g.call<op::If>(picks, negated, doubled), 0)));
  for (const bool holds : {true, false, true}) {
    const std::array inputs{Tensor::list<float>({1}),
                            Tensor::filled(ElementType::boolean, {1}, holds ? 1 : 0)};
    CHECK(session.run(inputs)[0] == (holds ? Tensor::list<float>({-1}) : Tensor::list<float>({1, 1})));
    check_steady_run(session, inputs);
  }
}
