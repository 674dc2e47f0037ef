// Several callers share one loaded model, which has threads of its own, while the shapes change. It is meant
// for ThreadSanitizer, so to save compile time it has few evaluators and lowers without simplifying first.

#include <cstdio>
#include <graft/eval/activation.hpp>
#include <graft/eval/attention.hpp>
#include <graft/eval/convolution.hpp>
#include <graft/eval/interpreter.hpp>
#include <graft/eval/pooling.hpp>
#include <graft/eval/selection.hpp>
#include <graft/ir/clone.hpp>
#include <graft/runtime/detail/scheduled_program.hpp>
#include <graft/testing/difference.hpp>

namespace with_threads {

using namespace graft;

using Ops = TypeList<op::Conv, op::MaxPool, op::Relu, op::Elu, op::Attention, op::Compress>;

/// More than a Session keeps plans for.
constexpr std::int64_t sizes = 18;
constexpr std::int64_t callers = 3;

Tensor waves(const Extents& extents) {
  return Tensor::generate<float>(extents, [](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = 0.3F * std::sin(static_cast<float>(i * i % 1009 + 1));
  });
}

/// A CNN, and attention in a Loop. If it `selects`, a size depends on values, so that it can have no plan.
Model network(bool selects) {
  const Model model;
  Builder b(model.graph());
  Node x = b.parameter("x", {ElementType::f32, {1, 16, Dim::symbol("height"), 16}});
  const Node keep = b.parameter("keep", {ElementType::boolean, {16}});
  x = b.call<op::Relu>(b.call(op::Conv{.pads = {1, 1, 1, 1}}, x, waves({16, 16, 3, 3})));
  x = b.call(op::Conv{.group = 16, .pads = {1, 1, 1, 1}}, x, waves({16, 1, 3, 3}));
  x = b.call(op::MaxPool{.kernel_shape = {2, 2}}, b.call<op::Conv>(x, waves({16, 16, 1, 1})));
  const Body body = b.body([&](Builder& inner) {
    inner.parameter("i", {ElementType::i64, {}});
    const Node goes_on = inner.parameter("goes_on", {ElementType::boolean, {}});
    const Node state = inner.parameter("state", x.type());
    inner.outputs({goes_on, inner.call<op::Elu>(inner.element(inner.call<op::Attention>(state, x, x), 0))});
  });
  const Node y = b.element(b.call<op::Loop>(body, b.scalar(ElementType::i64, 2), Node(), x), 0);
  b.outputs({selects ? b.call(op::Compress{1}, y, keep) : y});
  return clone(model);
}

std::vector<Tensor> inputs_of(std::int64_t size) {
  return {waves({1, 16, 2 + size, 16}), Tensor::filled(ElementType::boolean, {16}, 1)};
}

/// The callers start at different sizes, and take turns with the three ways to run.
Tensor run_as(std::int64_t turn, const detail::fast::Program& program, std::int64_t size) {
  Profile profile;
  if (turn % 3 != 0) return program.run({inputs_of(size), turn % 3 == 1 ? &profile : nullptr})[0];
  return Tensor::generate_bytes(ElementType::f32, {1, 16, 1 + size, 15}, [&](std::span<std::byte> out) {
    program.run({inputs_of(size), nullptr, detail::fast::Places(&out, 1)});
  });
}

int wrong_results(bool selects, const std::vector<Tensor>& expected) {
  const auto program =
      detail::fast::make_program(network(selects), {{.threads = {3}}}, Evaluators::of<Ops>());
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads(callers);
  for (std::int64_t caller = 0; caller < callers; ++caller) {
    threads[static_cast<std::size_t>(caller)] = std::thread([&, caller] {
      for (std::int64_t turn = 0; turn < sizes; turn += selects ? 4 : 1) {
        const std::int64_t size = (turn + caller * caller) % sizes;
        const Tensor result = run_as(turn + caller, *program, size);
        if (!(testing::relative_difference(expected[static_cast<std::size_t>(size)], result) < 1e-4)) ++wrong;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return wrong;
}

}  // namespace with_threads

int main() {
  using namespace with_threads;
  const Model model = network(false);
  std::vector<Tensor> expected;
  expected.reserve(sizes);
  for (std::int64_t size = 0; size < sizes; ++size)
    expected.push_back(interpret(model, inputs_of(size), Evaluators::of<Ops>())[0]);
  const int wrong = wrong_results(false, expected) + wrong_results(true, expected);
  std::printf("%d results were wrong\n", wrong);
  return wrong == 0 ? 0 : 1;
}
