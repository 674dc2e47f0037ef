// A node type from outside the library that brings a fast kernel to the Session.

#include <cstdio>
#include <graft/eval.hpp>
#include <graft/runtime.hpp>
#include <graft/testing.hpp>

using namespace graft;

namespace acme {

/// Each row less its first element.
struct Rebase {
  static constexpr Arity arity{1};

  Type infer(Operands x) const { return x[0].type().without_values(); }

  std::optional<runtime::Routine> prepare(const runtime::Request& request) const {
    if (!request[0].is_f32() || request[0].extents.empty()) return {};
    const std::int64_t length = request[0].extents.back(), rows = request[0].size() / length;
    const std::int64_t tasks = request.tasks_for(static_cast<double>(request[0].size()), rows);
    const auto run = [=](const runtime::Frame& frame) {
      frame.split(rows, tasks, [&](runtime::Range share, std::int64_t /*task*/) {
        for (std::int64_t row = share.begin; row < share.end; ++row) {
          const float* from = frame.operand(0) + row * length;
          std::transform(from, from + length, frame.result() + row * length,
                         [first = *from](float x) { return x - first; });
        }
      });
    };
    return runtime::Routine{.kernel = "acme rebase", .run = run, .may_overwrite = 0};
  }
};

Tensor evaluate(const Rebase& /*op*/, Inputs x) {
  const auto length = static_cast<std::size_t>(x[0].rank() == 0 ? 1 : x[0].extents().back());
  return Tensor::generate<float>(x[0].extents(), [&](std::span<float> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = x[0].at<float>(i) - x[0].at<float>(i - i % length);
  });
}

}  // namespace acme

int main() {
  using Ops = TypeList<acme::Rebase, op::Neg>;
  const Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("rows"), 300}});
  b.outputs({b.call<op::Neg>(b.call<acme::Rebase>(b.call<op::Neg>(x)))});

  const Session session(model, {.gemm = {.threads = {2}}}, Ops{});
  const std::vector<Tensor> inputs = testing::seeded_inputs(model, {.size = 100});
  Profile profile;
  const bool agrees = session.run(inputs, profile) == interpret(model, inputs, Evaluators::of<Ops>());
  std::puts(profile.at(1).kernel.c_str());
  return agrees && profile[1].kernel == "acme rebase" ? 0 : 1;
}
