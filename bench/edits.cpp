// The cost of one edit through the manager, in graphs of very different sizes. It should not depend on the
// size.

#include <benchmark/benchmark.h>

#include <graft/ir.hpp>
#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>

namespace {

using namespace graft;

/// A chain of additions that all use one constant.
struct Chain {
  explicit Chain(std::int64_t length) {
    Node last = builder.parameter("x", {ElementType::f32, {4}});
    for (std::int64_t i = 0; i < length; ++i) {
      last = builder.call<op::Add>(last, shared);
      if (i == length / 2) middle = last;
    }
    builder.outputs({last, other});
  }

  Model model;
  Builder builder{model.graph()};
  FuncGraphManager manager = FuncGraphManager::manage(model.graph());
  Node shared = builder.scalar(ElementType::f32, 1);
  Node other = builder.scalar(ElementType::f32, 2);
  Node middle;
};

void move_one_use_of_a_constant_and_back(benchmark::State& state) {
  const Chain chain(state.range(0));
  while (state.KeepRunning()) {
    chain.manager.set_edge(chain.middle, 1, chain.other);
    chain.manager.set_edge(chain.middle, 1, chain.shared);
  }
}

void insert_a_node_in_the_middle(benchmark::State& state) {
  Chain chain(state.range(0));
  while (state.KeepRunning()) chain.manager.replace(chain.middle, chain.builder.call<op::Relu>(chain.middle));
}

}  // namespace

BENCHMARK(move_one_use_of_a_constant_and_back)->Arg(100)->Arg(1'000'000)->Iterations(100'000);
BENCHMARK(insert_a_node_in_the_middle)->Arg(100)->Arg(1'000'000)->Iterations(100'000);

BENCHMARK_MAIN();
