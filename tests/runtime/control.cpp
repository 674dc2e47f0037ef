#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// `step(builder, iteration, state)` gives the body's outputs, where an empty condition keeps the loop going.
Node loop_over(Sketch& g, Node trips, const Type& state,
               const std::function<std::vector<Node>(Builder&, Node, Node)>& step) {
  const Body body = g.body([&](Builder& inner) {
    const Node iteration = inner.parameter("i", {ElementType::i64, {}});
    const Node goes_on = inner.parameter("goes_on", {ElementType::boolean, {}});
    std::vector<Output> outputs;
    for (const Node value : step(inner, iteration, inner.parameter("state", state)))
      outputs.emplace_back(value ? value : goes_on);
    inner.outputs(outputs);
  });
  return g.call<op::Loop>(body, trips, Node(), g.x);
}

Node dense_or_negated(Builder& b, Node condition, Node x) {
  const Body dense = b.body(
      [&](Builder& inner) { inner.outputs({{inner.call<op::MatMul>(x, file_weights({20, 20}, 0.2F))}}); });
  const Body negated = b.body([&](Builder& inner) { inner.outputs({{inner.call<op::Neg>(x)}}); });
  return b.element(b.call<op::If>(condition, dense, negated), 0);
}

}  // namespace

TEST_CASE("a branch is taken by the sizes in the plan, or by the values in the run") {
  Sketch g(f32({open_size(), 20}));
  const Node is_large = g.call<op::Greater>(g.call<op::Size>(g.x), 20);
  const Node is_positive = g.call<op::Greater>(g.call<op::ReduceSum>(g.x), 0);
  const Node first = dense_or_negated(g, is_large, g.x);
  const Node second = dense_or_negated(g, is_positive, first);
  check_against_plain(g.end(dense_or_negated(g, g.call<op::Not>(is_positive), second)), "MatMul", 1e-5,
                      {1, 7});
}

TEST_CASE("a Loop carries, captures and stacks values") {
  Sketch g(f32({open_size(), 20}));
  const Node captured = g.call<op::Tanh>(g.x),
             trips = g.call<op::Size>(g.call<op::ReduceSum>(g.x, ints({1})));
  const Node loop = loop_over(g, trips, g.x.type(), [&](Builder& b, Node iteration, Node state) {
    const Node next = b.call<op::Add>(captured, dense_or_negated(b, b.call<op::Less>(iteration, 4), state));
    return std::vector<Node>{{}, next, state, iteration};
  });
  g.outputs({{g.element(loop, 0), "last"},
             {g.element(loop, 1), "states"},
             {g.element(loop, 2), "counts"},
             {captured, "kept"}});
  const Profile profile = check_against_plain(g, "MatMul", 1e-5, {0, 1, 7});
  CHECK(std::count_if(profile.begin(), profile.end(),
                      [](const auto& entry) { return entry.operation == "MatMul"; }) == 4);
}

TEST_CASE("a Loop ends by its count or its condition, whichever comes first") {
  Sketch g(f32({}));
  const Node trips = g.parameter("trips", {ElementType::i64, {}});
  const Node loop = loop_over(g, trips, g.x.type(), [](Builder& b, Node, Node state) {
    const Node doubled = b.call<op::Mul>(state, 2);
    return std::vector<Node>{b.call<op::Less>(doubled, 100), doubled};
  });
  const Session session(g.end(g.element(loop, 0)));
  for (const auto& [count, expected] : {std::pair{-1, 3.0F}, {0, 3}, {2, 12}, {50, 192}}) {
    const std::vector inputs{Tensor::scalar(3.0F), Tensor::scalar<std::int64_t>(count)};
    CHECK(session.run(inputs)[0] == Tensor::scalar(expected));
    check_steady_run(session, inputs);
  }
}

TEST_CASE("a Loop whose state grows runs call by call") {
  Sketch g(f32({1}));
  const Node loop =
      loop_over(g, g.scalar(ElementType::i64, 2), f32({Dim()}), [](Builder& b, Node, Node state) {
        return std::vector<Node>{{}, b.call(op::Concat{0}, state, b.call<op::Neg>(state))};
      });
  CHECK(Session(g.end(g.element(loop, 0))).run({Tensor::list<float>({1})})[0] ==
        Tensor::list<float>({1, -1, -1, 1}));
}

TEST_CASE("Scan and TensorIterator walk inner axes in both directions") {
  for (const bool is_scan : {true, false}) {
    Sketch g(f32({3, open_size(), 4}));
    const Type part = is_scan ? f32({3, 4}) : f32({3, 1, 4});
    const Body body = g.body([&](Builder& b) {
      const Node state = b.parameter("state", part);
      const Node next = b.call<op::Sub>(b.parameter("element", part), state);
      b.outputs({{next, "next"}, {state, "before"}});
    });
    const Node start = g.parameter("start", part);
    using Slicing = op::ov::TensorIterator::Slicing;
    const op::ov::TensorIterator iterator{{{.back_edge = 0}, {Slicing{1, -1, 0, -1}}},
                                          {{0}, {1, Slicing{2, -1, 0, -1}}}};
    const Node loop = is_scan ? Node(g.call(op::Scan{1, {1}, {1}, {-1}, {0}}, body, start, g.x))
                              : g.call(iterator, body, start, g.x);
    g.outputs({{g.element(loop, 0), "last"}, {g.element(loop, 1), "all"}});
    check_against_plain(g, "Sub", 0, {is_scan ? 0 : 2, 1, 5});
  }
}

TEST_CASE("each run and each node draws its own numbers, which a seed makes repeatable") {
  for (const std::optional<float> seed : {std::optional<float>(), std::optional(5.0F)}) {
    Sketch g(f32({1}));
    op::RandomUniform uniform;
    uniform.shape = {8};
    const Node unseeded = g.call<op::Sub>(g.call(uniform), g.call(uniform));
    uniform.seed = seed;
    g.outputs({{g.call(uniform), "drawn"}, {unseeded, "difference"}});
    const Session session(g);
    const std::vector inputs{Tensor::list<float>({0})}, first = session.run(inputs);
    CHECK(first[1] != Tensor::filled(ElementType::f32, {8}, 0));
    CHECK(session.run(inputs)[0] != first[0]);
    CHECK((Session(g).run(inputs)[0] == first[0]) == seed.has_value());
  }
}
