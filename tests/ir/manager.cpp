#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/control.hpp>
#include <graft/ops/movement.hpp>
#include <map>
#include <random>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("replace moves every use, and drops what only the old node needed") {
  Sketch g;
  const Node shared = g.call<op::Relu>(g.x);
  const Node inner = g.call<op::Tanh>(shared);
  const Node old = g.call<op::Sigmoid>(inner);
  const Node square = g.call<op::Mul>(old, old);
  g.end(square);
  CHECK(g.manager().users(old) == std::vector<Use>{{square, 0}, {square, 1}});
  g.manager().replace(old, shared);
  CHECK(g.formula() == "Mul(Relu(x), Relu(x))");
  CHECK_FALSE(inner.is_alive());
  CHECK(error_of([&] { old.type(); }) == "stale handle: Sigmoid #3 has been dropped from its graph");
  CHECK(error_of([&] { g.manager().replace(shared, old); }) == has("stale handle"));
}

TEST_CASE("a node can give way to a fresh function of itself, but not to one that is in use") {
  Sketch g;
  const Node relu = g.call<op::Relu>(g.x);
  const Node last = g.call<op::Tanh>(relu);
  g.end(last);
  g.manager().replace(relu, g.call<op::Add>(g.call<op::Mul>(relu, 2), relu));
  CHECK(g.formula() == "Tanh(Add(Mul(Relu(x), 2), Relu(x)))");
  CHECK(error_of([&] { g.manager().replace(relu, last); }) == has("would make a cycle"));
  CHECK(error_of([&] { g.manager().set_edge(relu, 0, last); }) == has("would make a cycle"));
  CHECK(error_of([&] { g.manager().set_edge(relu, 0, relu); }) == has("would make a cycle"));
}

TEST_CASE("bad edits are refused by name") {
  Sketch g;
  const Sketch other;
  const Node relu = g.call<op::Relu>(g.x);
  g.end(relu);
  const FuncGraphManager manager = g.manager();
  CHECK(error_of([&] { manager.set_edge(relu, 1, g.x); }) == "Relu #1: it has no operand 1, only 1");
  CHECK(error_of([&] { manager.set_edge(relu, 0, Node()); }) == has("cannot be omitted"));
  CHECK(error_of([&] { manager.set_edge(g.x, 0, relu); }) == has("only a call has operands"));
  CHECK(error_of([&] { manager.add_edge(relu, g.x); }) == has("no more than 1"));
  CHECK(error_of([&] { manager.set_edge(relu, 0, other.x); }) == has("another model"));
  CHECK(error_of([&] { manager.replace(g.graph().return_node(), relu); }) ==
        has("Return cannot be replaced"));
  CHECK(g.formula() == "Relu(x)");
}

TEST_CASE("edits reach into bodies, and a dropped body lets go of outer values") {
  Sketch g;
  const Node relu = g.call<op::Relu>(g.x);
  Node inside;
  const Body yes = g.body([&](Builder& b) { b.outputs({inside = b.call<op::Tanh>(relu)}); });
  const Body no = g.body([&](Builder& b) { b.outputs({g.x}); });
  const Node result = g.element(g.call<op::If>(g.parameter("c", {ElementType::boolean, {}}), yes, no), 0);
  g.end(result);
  CHECK(error_of([&] { g.manager().replace(result, inside); }) == has("is not nested in"));
  CHECK(error_of([&] { g.manager().set_edge(inside, 0, result); }) == has("would make a cycle"));

  const Node late = g.call<op::Sigmoid>(g.x);
  g.manager().replace(relu, late);
  verify(g);
  CHECK(inside.input(0) == late);

  const FuncGraph body = *yes;
  g.manager().replace(result, g.x);
  CHECK_FALSE(late.is_alive());
  CHECK(error_of([&] { body.nodes(); }) == has("stale handle"));
  CHECK(g.manager().node_count() == 3);
}

TEST_CASE("an unused node in a body still needs its free variables computed first") {
  Sketch g;
  const Node captured = g.call<op::Relu>(g.call<op::Tanh>(g.call<op::Tanh>(g.call<op::Tanh>(g.x))));
  const Body yes = g.body([&](Builder& b) {
    b.call<op::Tanh>(captured);
    b.outputs({g.x});
  });
  const Node result = g.element(g.call<op::If>(Tensor::scalar(true), yes, clone(*yes, g)), 0);
  g.end(result);
  CHECK(error_of([&] { g.manager().replace(captured, result); }) == has("cycle"));
  CHECK(error_of([&] { g.manager().set_edge(captured, 0, result); }) == has("cycle"));
  CHECK(error_of([&] { Builder(*yes).call<op::Tanh>(result); }) == has("cycle"));
  verify(g);
}

TEST_CASE("types follow edits downstream") {
  Sketch g;
  const Node joined = g.call<op::Concat>(g.x);
  g.end(g.call<op::Relu>(joined));
  for (int i = 0; i < 4; ++i) g.manager().add_edge(joined, g.x);
  CHECK(to_string(g.graph().outputs()[0].type()) == "f32[10,4]");
  g.manager().set_type(g.x, f32({Dim::symbol("n"), 4}));
  CHECK(to_string(g.graph().outputs()[0].type()) == "f32[5*n,4]");
  g.manager().add_edge(g.graph().return_node(), g.x);
  CHECK(g.formula(1) == "x");
  CHECK(g.graph().output_names() == std::vector<std::string>{"y", "x"});
}

TEST_CASE("a transaction takes effect whole or not at all") {
  Sketch g;
  const Node a = g.call<op::Relu>(g.x);
  const Node b = g.call<op::Tanh>(g.x);
  const Node difference = g.call<op::Sub>(a, b);
  g.end(difference);
  const Node misfit = g.parameter("misfit", f32({5}));
  const std::string before = to_string(g);

  Transaction failing = g.manager().transact();
  failing.add_edge(g.graph().return_node(), a);
  failing.replace(a, g.x);
  failing.set_edge(b, 0, misfit);
  CHECK(error_of([&] { failing.commit(); }) == "Sub #3: shapes [2,4] and [5] do not broadcast");
  CHECK(to_string(g) == before);

  // Each operand is without a use half-way, and must survive that.
  Transaction swap = g.manager().transact();
  swap.set_edge(difference, 0, b);
  swap.set_edge(difference, 1, a);
  CHECK(g.formula() == "Sub(Relu(x), Tanh(x))");
  swap.commit();
  CHECK(g.formula() == "Sub(Tanh(x), Relu(x))");
}

TEST_CASE("a very deep graph is ordered, cloned and dropped without recursion") {
  Sketch g;
  const Node first = g.call<op::Relu>(g.x);
  g.end(first);
  Node last = g.x;
  for (int i = 0; i < 200'000; ++i) last = g.call<op::Tanh>(last);
  g.manager().set_edge(first, 0, last);
  CHECK(clone(g).graph().nodes().at(200'001).is<op::Relu>());
  g.manager().replace(last, g.x);
  CHECK(g.graph().node_count() == 3);
}

namespace {

bool depends_on(Node node, Node ancestor) {
  std::vector<Node> open{node};
  std::map<std::uint32_t, bool> seen;
  while (!open.empty()) {
    const Node next = open.back();
    open.pop_back();
    if (next == ancestor) return true;
    if (std::exchange(seen[next.id()], true)) continue;
    for (const Node input : next.inputs()) open.push_back(input);
  }
  return false;
}

bool users_equal_a_recount(FuncGraph graph) {
  std::map<std::uint32_t, std::vector<Use>> recount;
  for (const Node node : graph.nodes()) {
    for (std::size_t i = 0; i < node.inputs().size(); ++i) recount[node.input(i).id()].push_back({node, i});
  }
  const std::vector<Node> nodes = graph.nodes();
  return std::all_of(nodes.begin(), nodes.end(), [&](Node node) {
    const std::vector<Use> users = node.users();
    return std::is_permutation(users.begin(), users.end(), recount[node.id()].begin(),
                               recount[node.id()].end());
  });
}

}  // namespace

TEST_CASE("under random edits, users equal a recount and exactly the cycles are refused") {
  int cycles = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Sketch g;
    const auto pick = [&] {
      std::vector<Node> nodes = g.graph().nodes();
      std::erase(nodes, g.graph().return_node());
      return nodes[random() % nodes.size()];
    };
    const auto grow = [&]() -> Node {
      const Node a = pick();
      return g.call<op::Add>(a, pick());
    };
    for (int i = 0; i < 20; ++i) grow();
    g.outputs({grow(), grow(), grow()});
    for (int step = 0; step < 120; ++step) {
      const Node node = pick();
      const Node value = random() % 2 == 0 ? grow() : pick();
      const bool loops = depends_on(value, node);
      const auto choice = random() % 8;
      bool must_fail = false;
      Transaction edit = g.manager().transact();
      if (choice < 3) {
        must_fail = loops && value != node && value.use_count() != 0;
        edit.replace(node, value);
      } else if (choice < 7 && node != g.x) {
        must_fail = loops;
        edit.set_edge(node, choice % 2, value);
      } else {
        edit.add_edge(g.graph().return_node(), value);
      }
      const bool sabotaged = random() % 8 == 0;
      if (sabotaged) edit.add_edge(g.x, g.x);
      const std::string outcome = error_of([&] { edit.commit(); });
      REQUIRE(outcome == has(must_fail ? "cycle" : sabotaged ? "only a call" : "no error"));
      cycles += must_fail;
      if (step % 40 == 39) g.manager().drop_dead_nodes();
      REQUIRE(users_equal_a_recount(g.graph()));
      verify(g);
    }
  }
  CHECK(cycles > 100);
}
