// Reads, changes and writes a model in each format. It makes its own files, in the working folder.

#include <graft/formats/onnx.hpp>
#include <graft/formats/openvino.hpp>
#include <graft/formats/tflite.hpp>
#include <graft/passes.hpp>

using namespace graft;
using passes::FuseHardSwish;

/// HardSwish, spelled out in four calls.
Model spelled_out() {
  Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {1, 8}});
  const Node gate = b.call<op::Clip>(b.call<op::Add>(x, 3), 0, 6);
  b.outputs({{b.call<op::Div>(b.call<op::Mul>(x, gate), 6), "y"}});
  return model;
}

void rewrite_onnx() {
  Model model = onnx::read("in.onnx");
  GraphRewrite<FuseHardSwish>{}.run(model);
  onnx::write(model, "out.onnx");
}

void raise_and_simplify_onnx() {
  Model model = onnx::read("in.onnx");
  onnx::raise_opset(model, 20);
  passes::simplify(model);
  onnx::write(model, "raised.onnx");
}

void simplify_openvino() {
  Model model = openvino::read("in.xml");  // and in.bin
  passes::simplify(model);
  openvino::write(model, "out.xml");  // and out.bin
}

void simplify_to_circle() {
  Model model = tflite::read("in.tflite");
  model.set_target(tflite::target(tflite::Format::circle));  // lets rules make Circle's own operators
  passes::simplify(model);
  tflite::write(model, "out.circle");
}

void simplify_each_signature() {
  Model model = tflite::read("in.tflite");
  for (const std::size_t number : tflite::entry_subgraphs(model)) {
    model = tflite::open_subgraph(model, number);
    passes::simplify(model);
  }
  tflite::write(model, "out.tflite");
}

bool is_hard_swish(const Model& model) { return model.graph().outputs()[0].is<op::HardSwish>(); }

int main() {
  onnx::write(spelled_out(), "in.onnx");
  openvino::write(spelled_out(), "in.xml");
  tflite::write(spelled_out(), "in.tflite");

  rewrite_onnx();
  raise_and_simplify_onnx();
  simplify_openvino();
  simplify_to_circle();
  simplify_each_signature();

  const bool right = is_hard_swish(onnx::read("out.onnx")) && is_hard_swish(onnx::read("raised.onnx")) &&
                     is_hard_swish(openvino::read("out.xml")) && is_hard_swish(tflite::read("out.circle")) &&
                     is_hard_swish(tflite::read("out.tflite"));
  return right ? 0 : 1;
}
