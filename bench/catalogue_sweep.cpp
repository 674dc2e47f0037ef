// What a sweep with every rule of the catalogue costs when none fires, beside a bare walk over the same
// nodes. It is also the one file that instantiates the whole catalogue, which is too slow to build by
// default. A rule is tried only at a root that has the operand types that it needs, but those for Transpose
// and Reshape read shapes, which the bare walk does not.

#include <benchmark/benchmark.h>

#include <graft/passes/catalogue.hpp>

namespace {

using namespace graft;

/// Transformer layers with a gated feed-forward part: the node types that most rules are rooted at.
Model layers(std::int64_t count) {
  Model model;
  Builder b(model.graph());
  Node x = b.parameter("x", {ElementType::f32, {2, 8, 16}});
  const auto weights = [&](const Extents& extents) {
    return b.constant(Tensor::filled(ElementType::f32, extents, 0.3));
  };
  const auto linear = [&](Node input) {
    return b.call<op::Add>(b.call<op::MatMul>(input, weights({16, 16})), weights({16}));
  };
  const auto reshaped = [&](Node input, const Extents& sizes) {
    return b.call<op::Reshape>(input, Tensor::list(sizes));
  };
  const auto heads = [&](Node input, const Extents& order) {
    return b.call(op::Transpose{order}, reshaped(linear(input), {2, 8, 4, 4}));
  };
  for (std::int64_t layer = 0; layer < count; ++layer) {
    const Node scores = b.call<op::MatMul>(heads(x, {0, 2, 1, 3}), heads(x, {0, 2, 3, 1}));
    const Node mixed =
        b.call<op::MatMul>(b.call<op::Softmax>(b.call<op::Mul>(scores, 0.5)), heads(x, {0, 2, 1, 3}));
    x = b.call<op::Add>(x, linear(reshaped(b.call(op::Transpose{{0, 2, 1, 3}}, mixed), {2, 8, 16})));
    x = b.call<op::LayerNormalization>(x, weights({16}), weights({16}));
    x = b.call<op::Add>(x, linear(b.call<op::Mul>(b.call<op::Relu>(linear(x)), linear(x))));
  }
  b.outputs({x});
  return model;
}

void count_nodes(benchmark::State& state, const Model& model) {
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(model.graph().node_count()));
}

void bare_walk(benchmark::State& state) {
  const Model model = layers(state.range(0));
  while (state.KeepRunning())
    for_each_node(model.graph(), [](Node node) { benchmark::DoNotOptimize(node.kind()); });
  count_nodes(state, model);
}

void whole_catalogue(benchmark::State& state) {
  Model model = layers(state.range(0));
  Apply<GraphRewrite, passes::Catalogue> rewrite;
  while (state.KeepRunning()) {
    if (const Report report = rewrite.run(model); report.changed())
      return state.SkipWithError(report.entries()[0].pass.c_str());
  }
  count_nodes(state, model);
}

}  // namespace

BENCHMARK(bare_walk)->Arg(24)->Arg(240)->Arg(2400);
BENCHMARK(whole_catalogue)->Arg(24)->Arg(240)->Arg(2400);

BENCHMARK_MAIN();
