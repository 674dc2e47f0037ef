// The options of the catalogue's passes, which the command cannot set.

#include <doctest/doctest.h>

#include <graft/ir/model.hpp>
#include <graft/passes/catalogue/block_fusions.hpp>
#include <graft/passes/catalogue/detection.hpp>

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
