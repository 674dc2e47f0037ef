#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/control.hpp>
#include <graft/ops/movement.hpp>
#include <unordered_set>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// y = if (c) { relu(x) + x } else { x }
Sketch branching() {
  Sketch g;
  const Node relu = g.call<op::Relu>(g.x);
  const Body yes = g.body([&](Builder& b) { b.outputs({b.call<op::Add>(relu, g.x)}); });
  const Body no = g.body([&](Builder& b) { b.outputs({g.x}); });
  g.end(g.element(g.call<op::If>(g.parameter("c", {ElementType::boolean, {}}), yes, no), 0));
  return g;
}

}  // namespace

TEST_CASE("the builder infers types, and adds nothing when operands do not fit") {
  Sketch g(f32({Dim::symbol("n"), 4}));
  CHECK(to_string(g.call<op::Add>(g.x, Tensor::filled(ElementType::f32, {3, 1, 1}, 0)).type()) ==
        "f32[3,n,4]");
  const Node wrong = g.parameter("wrong", f32({5}));
  const std::size_t before = g.graph().node_count();
  CHECK(error_of([&] { g.call<op::Add>(g.x, wrong); }) == "shapes [n,4] and [5] do not broadcast");
  CHECK(error_of([&] { g.call<op::Add>(g.x, Node()); }) == "operand 1 of Add cannot be omitted");
  CHECK(error_of([&] { g.call(op::Add{}, std::vector<Node>{g.x}); }) == "Add takes 2 operands, but has 1");
  CHECK(g.graph().node_count() == before);
  CHECK(wrong.use_count() == 0);
}

TEST_CASE("a number becomes an integer only exactly") {
  Sketch g({ElementType::i64, {}});
  CHECK(g.call<op::Add>(g.x, 9007199254740993).input(1).as<Constant>()->at<std::int64_t>(0) ==
        9007199254740993);
  CHECK(error_of([&] { g.call<op::Mul>(g.x, 0.5); }) == "i64 cannot hold 0.5");
}

TEST_CASE("a body uses outer values as free variables, but nothing outside can use its values") {
  Sketch g = branching();
  const FuncGraph yes = *g.graph().outputs()[0].input(0).input(1).as<Body>();
  CHECK(yes.parent() == g.graph());
  CHECK(yes.free_variables() == std::vector<Node>{g.x, yes.outputs()[0].input(0)});
  CHECK(g.graph().free_variables().empty());
  CHECK(g.x.use_count() == 3);
  CHECK(error_of([&] { g.call<op::Relu>(yes.outputs()[0]); }) == has("is not nested in"));
  CHECK(error_of([&] { g.body([&](Builder& b) { b.call<op::Relu>(g.x); }); }) == "a body needs outputs");
  CHECK(g.x.use_count() == 3);
}

TEST_CASE("a graph prints as a listing and as Graphviz") {
  const Sketch g = branching();
  CHECK(to_string(g) == R"(graph(%x: f32[2,4], %c: bool[]) {
  %0 = Relu(%x) : f32[2,4]
  %1 = Body() {
    %2 = Add(%0, %x) : f32[2,4]
    return %2
  }
  %3 = Body() {
    return %x
  }
  %4 = If(%c, %1, %3) : (f32[2,4])
  %5 = TupleGetItem{index=0}(%4) : f32[2,4]
  return %5
}
)");
  g.x.set_name("a \"b\" \\N &lt;");
  CHECK(to_dot(g.graph()) == has(R"(label="Parameter\na \"b\" \\N &amp;lt;\nf32[2,4]")"));
  CHECK(to_dot(g.graph()) == has("subgraph cluster_"));
}

TEST_CASE("names, ids and debug strings") {
  Sketch g;
  const Node inner = g.scoped("encoder").scoped("layer0").call<op::Relu>(g.x);
  const Node outer = g.call<op::Add>(inner, 1);
  CHECK(inner.scope() == "encoder/layer0");
  CHECK(inner.full_name() == "encoder/layer0/Relu-1");
  inner.set_name("value");
  inner.set_label("act\nivation");
  CHECK(inner.unique_name() == "encoder/layer0/act\nivation_1");
  CHECK(to_string(inner) == "Relu 'encoder/layer0/act\\x0aivation'");
  inner.set_label("");
  CHECK(debug_string(outer, 0) == "Add-3");
  CHECK(debug_string(outer) == "Add(encoder/layer0/value, 1)");
  CHECK(debug_string(outer, 2) == "Add(Relu(x), 1)");
  CHECK(std::unordered_set<Node>{inner, outer, inner}.size() == 2);
  CHECK(inner.graph() == g.graph());
}

TEST_CASE("a visitor gets each node as its own kind") {
  struct Kinds {
    char operator()(Call<> /*call*/) const { return 'f'; }
    char operator()(Parameter /*parameter*/) const { return 'p'; }
    char operator()(Constant /*constant*/) const { return 'c'; }
    char operator()(Body /*body*/) const { return 'b'; }
  };
  Sketch g = branching();
  g.scalar(ElementType::f32, 1);
  std::string kinds;
  for_each_node(g.graph(), [&](Node node) { kinds += node.accept(Kinds()); });
  CHECK(kinds == "pfffbfbpfffc");
}

TEST_CASE("user data is found by type and key") {
  Sketch g;
  const Node other = g.call<op::Relu>(g.x);
  CHECK(g.x.user_data<int>() == nullptr);
  g.x.set_user_data(1);
  g.x.set_user_data(2, "second");
  g.x.set_user_data(3);
  other.set_user_data(0.5);
  other.clone_user_data(g.x);
  g.x.erase_user_data<int>();
  CHECK_FALSE(g.x.has_user_data<int>());
  CHECK(*g.x.user_data<int>("second") == 2);
  CHECK(*other.user_data<int>() == 3);
  CHECK_FALSE(other.has_user_data<double>());
}

TEST_CASE("a clone is independent, shares weights, and keeps annotations with a trace") {
  Sketch g;
  g.call<op::Tanh>(g.x);
  g.manager().drop_dead_nodes();
  const Constant weight = g.constant(Tensor::list<float>({1, 2, 3, 4}));
  const Node sum = g.call<op::Add>(g.x, weight);
  g.end(sum).manager().drop_dead_nodes();
  sum.set_debug_info({"model.py:12", {}});
  sum.set_spelling({"onnx", "Add", 7});
  sum.set_kernel_info(std::make_shared<KernelInfo>("fast"));
  sum.set_interpret_special_type(true);
  sum.set_interpreted_node(weight);

  const Model first = clone(g);
  const Model second = clone(first);
  g.manager().replace(sum, g.x);
  verify(second);
  const Node copy = second.graph().outputs()[0];
  CHECK(second.graph().output_names() == std::vector<std::string>{"y"});
  CHECK(copy.id() != sum.id());
  CHECK(copy.id_through_copies() == sum.id());
  CHECK(copy.debug_info()->location == "model.py:12");
  CHECK(copy.debug_info()->trace == std::vector<std::string>{"copied from #3", "copied from #2"});
  CHECK(copy.spelling().version == 7);
  CHECK(copy.kernel_info()->name == "fast");
  CHECK((copy.is_interpreted() && !copy.interpret() && !copy.interpret_internal_type()));
  CHECK(copy.interpreted_node() == copy.input(1));
  CHECK(copy.input(1).as<Constant>()->bytes().data() ==
        first.graph().outputs()[0].input(1).as<Constant>()->bytes().data());
}

TEST_CASE("a body is cloned with its free variables left as they are") {
  Sketch g = branching();
  CHECK(to_string(clone(g)) == to_string(g));
  const Node branch = g.graph().outputs()[0].input(0);
  const FuncGraph yes = *branch.input(1).as<Body>();
  g.manager().set_edge(branch, 2, clone(yes, g));
  verify(g);
  CHECK((*branch.input(2).as<Body>()).free_variables() == yes.free_variables());
  CHECK((*branch.input(2).as<Body>()).outputs()[0] != yes.outputs()[0]);
}

TEST_CASE("the verifier names what is wrong") {
  Sketch g;
  CHECK(error_of([&] { verify(g); }) == has("has no outputs"));
  const Type lie = f32({3});
  g.end(g.call_erased(op_info<op::Relu>, nullptr, std::vector<Node>{g.x}, &lie));
  CHECK(error_of([&] { verify(g); }) == "Relu #1: its type is f32[3], but its operands give f32[2,4]");
}

TEST_CASE("attributes are set by name only to what they can hold") {
  op::Pad pad;
  CHECK(set_attribute(pad, "mode", std::string("edge")));
  CHECK(pad.mode == op::PadMode::edge);
  CHECK_FALSE(set_attribute(pad, "mode", std::string("mirror")));
  CHECK_FALSE(set_attribute(pad, "colour", 1.0F));
  op::Trilu trilu;
  CHECK_FALSE(set_attribute(trilu, "upper", std::int64_t{2}));
  CHECK(attributes_of(pad) == std::vector<Attribute>{{"mode", std::string("edge")}});
}
