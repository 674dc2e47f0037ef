// What the writer makes of graphs that were built or edited in code.

#include <graft/ir/clone.hpp>

#include "onnx_support.hpp"

namespace graft::test {
namespace {

using Names = std::vector<std::string>;

Node if_of(Builder& builder, Node condition, const auto& when_true, const auto& when_false) {
  const Node first = builder.body([&](Builder& inner) { inner.outputs({when_true(inner)}); });
  const Node second = builder.body([&](Builder& inner) { inner.outputs({when_false(inner)}); });
  return builder.element(builder.call<op::If>(condition, first, second), 0);
}

Node named(Node node, std::string_view name) {
  node.set_name(name);
  return node;
}

TEST_CASE("a graph built in code comes back with its attributes, names and notes") {
  Sketch sketch(f32({Dim::symbol("batch"), 4}));
  const Node relu = named(sketch.call(op::LeakyRelu{.alpha = 0.25F}, sketch.x), "hidden");
  relu.set_label("act");
  relu.set_metadata({"a note", {{"origin", "line 3"}}});
  sketch.end(sketch.call<op::Mul>(relu, 2));

  const Model model = reread(sketch);
  verify(model);
  CHECK(model.target().format() == "onnx");
  CHECK(model.target().version() == 18);
  CHECK(to_string(model.graph().outputs()[0].type()) == "f32[batch,4]");
  const auto read = model.graph().outputs()[0].input(0).as<op::LeakyRelu>();
  REQUIRE(read);
  CHECK(read->alpha == 0.25F);
  CHECK(read.name() == "hidden");
  CHECK(read.label() == "act");
  CHECK(read.metadata().doc == "a note");
  CHECK(read.metadata().properties == relu.metadata().properties);
  CHECK(to_bytes(model) == to_bytes(sketch));
  CHECK(to_bytes(clone(model)) == to_bytes(sketch));
}

TEST_CASE("outputs keep their names and order, with an Identity only where one is needed") {
  Sketch sketch;
  const Node relu = named(sketch.call<op::Relu>(sketch.x), "inner");
  sketch.outputs({{relu, "z"},
                  {sketch.x, "copy"},
                  {sketch.scalar(ElementType::f32, 1), "fixed"},
                  {relu, "again"},
                  {sketch.x, "x"}});
  const Model model = reread(sketch);
  CHECK(model.graph().output_names() == Names{"z", "copy", "fixed", "again", "x"});
  CHECK(count_operators(sketch) == OperatorCounts{{"Identity", 2}, {"Relu", 1}});
  CHECK(count_operators(model) == count_operators(sketch));
  CHECK(model.graph().outputs()[2].is<Constant>());
}

TEST_CASE("names are made unique across scopes, and a body may give an outer value") {
  Sketch sketch;
  const Node condition = sketch.parameter("c", {ElementType::boolean, {}});
  const Node outer = named(sketch.call<op::Neg>(sketch.x), "tmp");
  const auto relu = [&](Builder& b) {
    return named(b.call<op::Relu>(named(b.call<op::Abs>(outer), "tmp")), "out");
  };
  const Node first = if_of(sketch, condition, relu, relu);
  sketch.end(if_of(sketch, condition, [&](Builder&) { return first; }, relu));

  const Model model = reread(sketch);
  verify(model);
  Names names;
  for_each_node(model.graph(), [&](Node node) {
    if (!node.name().empty()) names.emplace_back(node.name());
    if (node.is<op::Abs>()) CHECK(node.input(0).is<op::Neg>());
  });
  std::sort(names.begin(), names.end());
  CHECK(std::adjacent_find(names.begin(), names.end()) == names.end());
  CHECK(count_operators(sketch) ==
        OperatorCounts{{"Abs", 3}, {"Identity", 1}, {"If", 2}, {"Neg", 1}, {"Relu", 3}});
  CHECK(count_operators(model) == count_operators(sketch));
}

TEST_CASE("two nodes never share a label") {
  Sketch sketch;
  const Node last = sketch.call<op::Neg>(sketch.call<op::Relu>(sketch.x));
  last.set_label("twin");
  last.input(0).set_label("twin");
  const Model model = reread(sketch.end(last));
  CHECK(model.graph().outputs()[0].label() != model.graph().outputs()[0].input(0).label());
}

TEST_CASE("tuple plumbing leaves no trace") {
  Sketch sketch(f32({6}));
  const Node parts = sketch.call(op::Split{.num_outputs = 3}, sketch.x);
  const Node bundle = sketch.call<op::MakeTuple>(sketch.element(parts, 2), parts);
  const Node sum = sketch.call<op::Add>(sketch.element(bundle, 0), sketch.element(parts, 2));
  const Node kept = sketch.element(sketch.call<op::Dropout>(sum), 0);
  sketch.end(sketch.call<op::Sub>(kept, sketch.element(sketch.element(bundle, 1), 0)));

  const Model model = reread(sketch);
  CHECK(count_operators(sketch) == OperatorCounts{{"Add", 1}, {"Dropout", 1}, {"Split", 1}, {"Sub", 1}});
  const Node result = model.graph().outputs()[0];
  const Node dropout = result.input(0).input(0);
  CHECK(result.input(1).as<op::TupleGetItem>()->index == 0);
  CHECK(dropout.use_count() == 1);
  CHECK(dropout.input(0).input(0) == dropout.input(0).input(1));
  CHECK(dropout.input(0).input(0).as<op::TupleGetItem>()->index == 2);
}

TEST_CASE("a constant is a node while it has that spelling") {
  Sketch sketch;
  const Node sum = sketch.call<op::Add>(sketch.x, 1);
  sum.input(1).set_spelling({"onnx", "Constant"});
  const Model model = reread(sketch.end(sum));
  const Node constant = model.graph().outputs()[0].input(1);
  CHECK(constant.spelling() == Spelling{"onnx", "Constant"});
  CHECK(count_operators(model) == OperatorCounts{{"Add", 1}, {"Constant", 1}});
  constant.set_spelling({});
  CHECK(count_operators(reread(model)) == OperatorCounts{{"Add", 1}});
}

TEST_CASE("at IR version 3 every weight is listed as an input, and is a constant all the same") {
  Sketch sketch;
  const Node sum = sketch.call<op::Add>(sketch.x, 1);
  named(sum.input(1), "addend").set_spelling({"onnx", "Constant"});
  std::string bytes = to_bytes(sketch.end(sum));
  bytes[1] = 3;
  const Model model = from_bytes(bytes);
  model.graph().outputs()[0].input(1).set_spelling({});
  bytes = to_bytes(model);
  CHECK(from_bytes(bytes).graph().outputs()[0].input(1).is<Constant>());
  bytes[1] = 4;
  CHECK(from_bytes(bytes).graph().outputs()[0].input(1).is<Parameter>());
}

TEST_CASE("an input's default is not a constant") {
  Sketch sketch;
  const Tensor ones = Tensor::filled(ElementType::f32, {4}, 1);
  const Model model =
      reread(sketch.end(sketch.call<op::Mul>(sketch.x, sketch.parameter("k", f32({4}), ones))));
  CHECK(model.graph().outputs()[0].input(1).as<Parameter>().default_value() == ones);
}

TEST_CASE("a downstream node type has its own domain, and is opaque to those who lack it") {
  Sketch sketch;
  const std::string bytes = to_bytes(sketch.end(sketch.call(Scale{.factor = 3}, sketch.x)));
  const Model model = from_bytes(bytes);
  const auto scale = model.graph().outputs()[0].as<Scale>();
  REQUIRE(scale);
  CHECK(scale->factor == 3);
  CHECK(scale.spelling() == Spelling{"onnx", "Scale", 2});
  CHECK(model.target().has(scale));

  const Model foreign = from_bytes_without_scale(bytes);
  CHECK(foreign.graph().outputs()[0].is<op::Opaque>());
  CHECK(to_string(foreign.graph().outputs()[0].type()) == "f32[...]");
  CHECK(claimed_type(foreign.graph().outputs()[0]).shape().has_rank(2));
  CHECK(count_operators(foreign) == OperatorCounts{{"com.example.Scale", 1}});
  CHECK(to_bytes(foreign) == bytes);
}

TEST_CASE("the type of a downstream node type's result is written for those who lack it") {
  Sketch sketch;
  sketch.end(sketch.call<op::Relu>(sketch.call(Scale{.factor = 3}, sketch.x)));
  const Model foreign = from_bytes_without_scale(to_bytes(sketch));
  CHECK(claimed_type(foreign.graph().outputs()[0].input(0)) == sketch.x.type());
}

TEST_CASE("a node type without a row is refused by name") {
  Sketch sketch;
  sketch.end(named(sketch.call<Unwritable>(sketch.x), "odd"));
  CHECK(error_of([&] { to_bytes(sketch); }) ==
        "Unwritable 'odd': the op set has no ONNX row for its node type");
}

TEST_CASE("declared types follow a changed input") {
  Sketch sketch(f32({Dim::symbol("batch"), 4}));
  const Model model = reread(sketch.end(sketch.call<op::Relu>(sketch.x)));
  for (const Shape& shape : {Shape{3, 4}, Shape{Dim::symbol("n"), 5}}) {
    FuncGraphManager::manage(model.graph()).set_type(model.graph().parameters()[0], f32(shape));
    Sketch expected(f32(shape));
    CHECK(to_bytes(model) == to_bytes(expected.end(named(expected.call<op::Relu>(expected.x), "y"))));
  }
}

TEST_CASE("a node that does not fit is an error in the main graph, and of unknown type in a body") {
  const auto misfit = [](Builder& builder, Node x) {
    const Type claimed = f32({2, 4});
    const std::array<Node, 2> operands{x, builder.constant(Tensor::filled(ElementType::f32, {3}, 0))};
    return named(builder.call_erased(op_info<op::Add>, nullptr, operands, &claimed), "sum");
  };
  Sketch direct;
  direct.end(misfit(direct, direct.x));
  CHECK(error_of([&] { reread(direct); }) == "Add 'y': shapes [2,4] and [3] do not broadcast");

  Sketch nested;
  const auto branch = [&](Builder& inner) { return misfit(inner, nested.x); };
  nested.end(if_of(nested, nested.parameter("c", {ElementType::boolean, {}}), branch, branch));
  CHECK(reread(nested).graph().outputs()[0].type() == Type());
}

TEST_CASE("a deep chain needs no deep stack") {
  Sketch sketch;
  Node last = sketch.x;
  for (int i = 0; i < 30000; ++i) last = sketch.call<op::Neg>(last);
  CHECK(count_operators(reread(sketch.end(last))) == OperatorCounts{{"Neg", 30000}});
}

}  // namespace
}  // namespace graft::test
