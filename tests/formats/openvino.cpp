#include <graft/formats/openvino.hpp>
#include <graft/ir/verify.hpp>
#include <support/errors.hpp>
#include <support/scratch.hpp>

namespace acme {

struct Twist {
  static constexpr graft::Arity arity{1};

  float angle = 0;
  std::vector<std::int64_t> axes = {};

  static void attributes(auto& self, auto& visit) {
    visit("angle", self.angle);
    visit("axes", self.axes);
  }

  graft::Type infer(graft::Operands x) const { return x[0].type().without_values(); }
};

}  // namespace acme

template <>
inline constexpr graft::openvino::Row graft::openvino::row<acme::Twist>{
    .name = "Twist",
    .domain = "acme",
    .differences = {renamed("angle", "radians"), constant_input("axes", 1)}};

namespace graft::test {
namespace {

using TwistOps = TypeList<acme::Twist>;

TEST_CASE("a node type of one's own has a layer through its row") {
  const Scratch scratch;
  const Model model;
  Builder b(model.graph());
  b.outputs({{b.call(acme::Twist{0.1F, {1, 0}}, b.parameter("x", {ElementType::f32, {2, 3}})), "y"}});
  CHECK(error_of([&] { openvino::write(model, scratch / "a.xml"); }) ==
        has("Twist #1: OpenVINO IR has no layer"));
  openvino::write<TwistOps>(model, scratch / "a.xml");
  CHECK(std::string(MappedFile(scratch / "a.xml").text()) == has("radians=\"0.1\""));

  const Model unknown = openvino::read(scratch / "a.xml");
  CHECK(unknown.graph().outputs()[0].is<op::Opaque>());
  openvino::write(unknown, scratch / "a.xml");

  const Model known = openvino::read<TwistOps>(scratch / "a.xml");
  verify(known);
  CHECK(known.graph().output_names() == std::vector<std::string>{"y"});
  CHECK(known.graph().outputs()[0].attributes() == model.graph().outputs()[0].attributes());
}

TEST_CASE("the OpenVINO target gives the oldest version that means the same") {
  const Target target = openvino::target();
  const Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {1, 2, 5, 5}});
  const Node indices = b.parameter("indices", {ElementType::i64, {2}});
  const Node anything = b.parameter("anything", {ElementType::f32, Shape::unranked()});

  CHECK(target.first_version(b.call<op::Gather>(x, Tensor::scalar(0))) == 1);
  CHECK(target.first_version(b.call<op::Gather>(x, Tensor::scalar(-1))) == 8);
  const Node gather = b.call<op::Gather>(x, indices);
  CHECK(target.first_version(gather) == 8);
  gather.set_spelling({"openvino", "Gather", 7});
  CHECK(target.first_version(gather) == 8);
  CHECK(target.first_version(b.call(op::ov::GatherOrZero{.counts_from_end = false}, x, indices)) == 1);

  CHECK(target.first_version(b.call<op::Softmax>(x)) == 1);
  CHECK(target.first_version(b.call<op::Softmax>(anything)) == 8);
  CHECK(target.first_version(b.call<op::Pad>(x, Tensor::filled(ElementType::i64, {8}, 1))) == 1);
  CHECK(target.first_version(b.call<op::Pad>(x, Tensor::list(Extents{0, 0, -1, 0, 0, 0, 0, 0}))) == 12);
  CHECK(target.first_version(b.call(op::MaxPool{.dilations = {2, 2}, .kernel_shape = {2, 2}}, x)) == 8);
  CHECK(target.first_version(b.call(op::AveragePool{.dilations = {2, 2}, .kernel_shape = {2, 2}}, x)) == 16);
  const op::MaxPool drops_a_window{
      .ceil_mode = true, .kernel_shape = {2, 2}, .pads = {1, 1, 1, 1}, .strides = {2, 2}};
  CHECK(target.first_version(b.call(drops_a_window, x)) == 14);
  CHECK_FALSE(target.has(b.call<op::Max>(x, x, x)));
  CHECK_FALSE(target.has(b.call<op::Clip>(x, b.parameter("low", {ElementType::f32, {}}))));
}

TEST_CASE("a bias is native only to the legacy convolution, and is written as an Add") {
  const Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {1, 2, 5, 5}});
  const Node conv = b.call(op::Conv{.group = 2}, x, Tensor::filled(ElementType::f32, {4, 1, 3, 3}, 1),
                           Tensor::filled(ElementType::f32, {4}, 1));
  b.outputs({conv});
  CHECK_FALSE(openvino::target().has(conv));
  conv.set_spelling({"openvino", "ConvolutionIE", 0});
  CHECK(openvino::target().has(conv));
  CHECK(openvino::count_operators(model) == OperatorCounts{{"Add", 1}, {"GroupConvolution", 1}});
}

TEST_CASE("what OpenVINO IR cannot express is refused") {
  const Scratch folder;
  const auto refusal = [&](const auto& build) {
    const Model model;
    Builder b(model.graph());
    b.outputs({build(b, b.parameter("x", {ElementType::f32, {4}}))});
    return error_of([&] { openvino::write(model, folder / "out.xml"); });
  };
  CHECK(refusal([](Builder& b, Node x) {
          const Node foreign = b.call(op::Opaque{"", "SOFTMAX", x.type(), "<layer/>"}, x);
          foreign.set_spelling({.format = "tflite"});
          return foreign;
        }) == has("OpenVINO IR has no layer that means the same"));
  CHECK(refusal([](Builder& b, Node x) -> Node {
          const Tensor last = Tensor::list(Extents{-1});
          return b.call<op::Slice>(x, last, b.parameter("end", {ElementType::i64, {1}}), last, last);
        }) == has("OpenVINO IR has no layer that means the same"));
  CHECK(refusal([](Builder& b, Node) -> Node {
          return b.parameter("q", Type(ElementType::u8, {4}).quantized(Quantization{{0.5F}, {3}}));
        }) == has("OpenVINO IR has no quantised types"));
}

TEST_CASE("a backward Slice to the largest integer keeps its meaning in OpenVINO IR") {
  const Scratch folder;
  const Model model;
  Builder b(model.graph());
  const Tensor last = Tensor::list(Extents{-1});
  b.outputs({b.call<op::Slice>(b.parameter("x", {ElementType::f32, {4}}), last,
                               Tensor::list(Extents{INT64_MAX}), last, last)});
  openvino::write(model, folder / "out.xml");
  CHECK(openvino::read(folder / "out.xml").graph().outputs()[0].shape() == Shape{4});
}

}  // namespace
}  // namespace graft::test
