// The options of the catalogue's passes, which the command cannot set.

#include <doctest/doctest.h>

#include <graft/eval.hpp>
#include <graft/ir/clone.hpp>
#include <graft/ir/model.hpp>
#include <graft/passes/catalogue/block_fusions.hpp>
#include <graft/passes/catalogue/dequantization.hpp>
#include <graft/passes/catalogue/detection.hpp>
#include <graft/passes/catalogue/layout_decompositions.hpp>
#include <graft/testing/equivalence.hpp>

using namespace graft;

TEST_CASE("ShuffleChannelsFusion can be told to leave a target with -1 alone") {
  const auto fuses = [](const Extents& view, bool checks_constants) {
    Model model;
    Builder b(model.graph());
    const Node x = b.parameter("x", {ElementType::f32, {1, 6, 2, 2}});
    const Node moved = b.call(op::Transpose{{0, 2, 1, 3}}, b.call<op::Reshape>(x, Tensor::list(view)));
    b.outputs({b.call<op::Reshape>(moved, Tensor::list(Extents{1, 6, 2, 2}))});
    GraphRewrite<passes::ShuffleChannelsFusion> step;
    configure<passes::ShuffleChannelsFusion>(
        step, [&](auto& pass) { pass.reshape_constants_check = checks_constants; });
    step.run(model);
    return model.graph().outputs()[0].is<op::ov::ShuffleChannels>();
  };
  CHECK(fuses({1, 2, -1, 4}, false));
  CHECK(fuses({1, 2, 3, 4}, true));
  CHECK_FALSE(fuses({1, 2, -1, 4}, true));
}

TEST_CASE("ConvertNMSToNMSIEInternal can be told to leave the rows of -1 in") {
  const auto indices_shape = [](bool keep_padding) {
    Model model;
    Builder b(model.graph());
    const Node boxes = b.parameter("boxes", {ElementType::f32, {2, 9, 4}});
    const Node scores = b.parameter("scores", {ElementType::f32, {2, 3, 9}});
    b.outputs({b.element(b.call<op::ov::NonMaxSuppression5>(boxes, scores, Tensor::scalar(5)), 0)});
    GraphRewrite<passes::ConvertNMSToNMSIEInternal> step;
    configure<passes::ConvertNMSToNMSIEInternal>(step, [&](auto& pass) { pass.keep_padding = keep_padding; });
    step.run(model);
    return to_string(model.graph().outputs()[0].shape());
  };
  CHECK(indices_shape(true) == "[30,3]");
  CHECK(indices_shape(false) == "[?,3]");
}

TEST_CASE("the batch moves can be spelled with a single Transpose") {
  Model model;
  Builder b(model.graph());
  const Tensor blocks = Tensor::list(Extents{1, 2, 3});
  const Tensor margins = Tensor::list(Extents{0, 1, 0});
  const Node x = b.parameter("x", {ElementType::f32, {6, 4, 6}});
  b.outputs({b.call<op::ov::SpaceToBatch>(x, blocks, margins, margins),
             b.call<op::ov::BatchToSpace>(x, blocks, margins, margins)});
  const Model original = clone(model);
  GraphRewrite(passes::ConvertSpaceToBatch{.convert_by_elements = false},
               passes::ConvertBatchToSpace{.convert_by_elements = false})
      .run(model);
  int transposes = 0;
  for_each_node(model.graph(), [&](Node node) { transposes += node.is<op::Transpose>() ? 1 : 0; });
  CHECK(transposes == 2);
  CHECK(testing::compare(original, model, standard_evaluators()).verdict == testing::Verdict::same);
}

TEST_CASE("DisableConvertConstantFoldingOnConstPath can be kept to some source types") {
  const auto marks = [](const std::vector<ElementType>& source_types) {
    Model model;
    Builder b(model.graph());
    const Node weights = b.call(op::Cast{ElementType::f32}, Tensor::list<std::int8_t>({1, 2}));
    b.outputs({b.call<op::Mul>(weights, 0.5)});
    GraphRewrite(passes::DisableConvertConstantFoldingOnConstPath{source_types}).run(model);
    return !model.graph().outputs()[0].input(0).metadata().properties.empty();
  };
  CHECK(marks({}));
  CHECK(marks({ElementType::u8, ElementType::i8}));
  CHECK_FALSE(marks({ElementType::u8}));
}
