// Lowering to old opsets, the target, and raising.

#include <graft/eval.hpp>
#include <graft/eval/interpreter.hpp>
#include <numeric>

#include "onnx_support.hpp"

namespace graft::test {
namespace {

TEST_CASE("operands that were attributes are lowered, and their constants are not written") {
  Sketch sketch(f32({2, 4}));
  const Node axes = sketch.constant(integers({1}));
  axes.set_spelling({"onnx", "Constant"});
  const Node clipped = sketch.call<op::Clip>(sketch.call<op::Unsqueeze>(sketch.x, axes), Node(), 6);
  sketch.end(sketch.call<op::ReduceSum>(clipped, axes));
  for (int opset = 7; opset <= 29; ++opset) {
    CAPTURE(opset);
    const Model model = reread_at(sketch, opset);
    CHECK(model.target().version() == opset);
    CHECK(debug_string(model.graph().outputs()[0], 9) == "ReduceSum(Clip(Unsqueeze(x, [1]), _, 6), [1])");
    CHECK(count_operators(sketch).count("Constant") == (opset >= 13 ? 1 : 0));
    CHECK(count_operators(model) == count_operators(sketch));
  }
}

TEST_CASE("a device's target and the opset that is written do not change each other") {
  Sketch sketch(f32({2, 4}));
  Model model = reread_at(sketch.end(sketch.call<op::Relu>(sketch.x)), 13);
  const std::string bytes = to_bytes(model);
  const auto anything = [](const Node&) { return std::optional(0); };
  for (const Target& target : {Target(), Target("onnx", 9, anything), Target("acme", 2, anything)}) {
    model.set_target(target);
    CHECK(to_bytes(model) == bytes);
    CHECK(to_bytes(clone(model)) == bytes);
  }
  CHECK(reread_at(model, 17).format().version() == 17);
  CHECK(model.target().format() == "acme");
}

TEST_CASE("what only another format can say is refused") {
  Sketch foreign;
  const Node softmax = foreign.call(op::Opaque{"", "SOFTMAX", foreign.x.type(), {}}, foreign.x);
  softmax.set_spelling({.format = "tflite"});
  CHECK(error_of([&] { to_bytes(foreign.end(softmax)); }) == has("an operator of tflite"));
  Sketch quantized(Type(ElementType::i8, {4}).quantized({{0.5F}, {0}}));
  CHECK(error_of([&] { to_bytes(quantized.end(quantized.x)); }) == has("no quantised types"));
}

TEST_CASE("the target knows the first opset of a call") {
  Sketch sketch(f32({2, 4}));
  const Node x = sketch.x;
  const Node list = sketch.parameter("list", {ElementType::i64, {1}});
  const Node bytes = sketch.parameter("bytes", {ElementType::i8, {2}});
  raise_opset(sketch.end(x), 11);
  const auto first = [&](Node call) { return sketch.target().first_version(call).value_or(-1); };
  const Tensor weights = Tensor::filled(ElementType::f32, {4, 4}, 1);

  CHECK(first(sketch.call<op::Relu>(x)) == 7);
  CHECK(first(sketch.call<op::Relu>(bytes)) == 14);
  CHECK(first(sketch.call<op::Sqrt>(bytes)) == -1);
  CHECK(first(sketch.call<op::HardSwish>(x)) == 14);
  CHECK(first(sketch.call<op::Gelu>(x)) == 20);
  CHECK(first(sketch.call<op::Gemm>(x, weights)) == 11);
  CHECK(first(sketch.call<op::Gemm>(x, weights, 1)) == 7);
  CHECK(first(sketch.call<op::ReduceMean>(x, integers({1}))) == 7);
  CHECK(first(sketch.call<op::ReduceMean>(x, integers({-1}))) == 11);
  CHECK(first(sketch.call<op::ReduceMean>(x, list)) == 18);
  CHECK(first(sketch.call<op::ReduceSum>(x, list)) == 13);
  CHECK(first(sketch.call(op::Reshape{.allowzero = true}, x, list)) == 14);
  CHECK(first(sketch.call(op::Softmax{1}, x)) == 7);
  CHECK(first(sketch.call(op::Softmax{0}, x)) == 13);
  CHECK(first(sketch.call(op::Split{.axis = 1, .num_outputs = 2}, x)) == 7);
  CHECK(first(sketch.call(op::Split{.axis = 0, .num_outputs = 2}, sketch.call<op::Tile>(list, list))) == 18);
  CHECK(first(sketch.call(op::Cast{.to = ElementType::bf16}, x)) == 13);
  CHECK(first(sketch.call(op::Pad{op::PadMode::wrap}, x, integers({0, 1, 0, 1}))) == 19);
  CHECK(first(sketch.call(op::Pad{op::PadMode::symmetric}, x, integers({0, 1, 0, 1}))) == -1);
  CHECK(first(sketch.call<op::Reshape>(x, Tensor::list<std::int32_t>({8}))) == -1);
  CHECK(first(sketch.call<op::Resize>(x, Node(), Node(), integers({2, 8}))) == 13);
  CHECK(first(sketch.call<op::TopK>(x, integers({2}))) == 7);
  CHECK(first(sketch.call<op::TopK>(x, list)) == 10);
  CHECK(first(sketch.call<op::Mod>(x, x)) == 28);
  CHECK(first(sketch.call<op::BitShift>(bytes, bytes)) == 28);
  CHECK(first(sketch.call<op::GatherND>(x, Tensor::list<std::int32_t>({1}))) == 29);
  CHECK(first(sketch.call<op::Rsqrt>(x)) == -1);
  CHECK(first(sketch.call<Unwritable>(x)) == -1);
  CHECK(sketch.target().has(sketch.call<op::MakeTuple>(x, x)));
}

TEST_CASE("a graph built in code gets an opset that has its nodes") {
  Sketch recent;
  CHECK(reread(recent.end(recent.call<op::Gelu>(recent.x))).target().version() == 20);
  Sketch old;
  CHECK(reread(old.end(old.call(op::FlatSoftmax{0}, old.x))).target().version() == 12);
}

TEST_CASE("a node that the opset lacks is refused") {
  Sketch sketch;
  const Node gelu = sketch.call<op::Gelu>(sketch.x);
  gelu.set_label("act");
  raise_opset(sketch.end(gelu), 17);
  CHECK(error_of([&] { to_bytes(sketch); }) == "Gelu 'act': it needs opset 20, but the model has opset 17");
}

TEST_CASE("an old Softmax keeps its meaning when it is read and when it is raised") {
  const Tensor input = Tensor::generate<float>(
      {2, 3, 4}, [](std::span<float> out) { std::iota(out.begin(), out.end(), 0.0F); });
  const auto result = [&](const Model& model) {
    return interpret(model, std::array{input}, standard_evaluators())[0];
  };
  for (const std::int64_t axis : {0, 1, 2, -2}) {
    CAPTURE(axis);
    Sketch sketch(Type::of(input));
    Model model = reread_at(sketch.end(sketch.call(op::FlatSoftmax{axis}, sketch.x)), 11);
    CHECK(model.graph().outputs()[0].is<op::Softmax>() == (axis == 2));
    const Model raised = reread_at(model, 13);
    verify(model);
    CHECK(count_operators(raised).size() == (axis == 2 ? 1 : 4));
    CHECK(result(raised) == result(sketch));
  }
}

TEST_CASE("a refusal to raise leaves the model as it was") {
  Sketch sketch(f32({2, 3, 4}));
  const Node flat = sketch.call<op::FlatSoftmax>(sketch.x);
  Model model = reread_at(sketch.end(sketch.call(op::Opaque{"", "Hardmax", flat.type(), {}}, flat)), 11);
  const std::string before = to_bytes(model);
  CHECK(error_of([&] { raise_opset(model, 13); }) ==
        "Hardmax 'y': its operator changed in opset 13, and graft cannot convert this node");
  CHECK(error_of([&] { raise_opset(model, 9); }) == "the model has opset 11, and cannot be lowered to 9");
  CHECK(error_of([&] { raise_opset(model, 30); }) == "graft writes opsets 7 to 29, not 30");
  CHECK(to_bytes(model) == before);
}

}  // namespace
}  // namespace graft::test
