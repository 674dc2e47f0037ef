// The options of the catalogue's passes, which the command cannot set.

#include <doctest/doctest.h>

#include <graft/ir/model.hpp>
#include <graft/passes/catalogue/block_fusions.hpp>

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
