#include <graft/ir/model.hpp>
#include <graft/ops/activation.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/rewrite.hpp>

#include "workload.hpp"

namespace {

using namespace graft;
using namespace graft::pattern;

/// An operator that graft does not have.
template <FixedString Name>
struct Fused {
  static constexpr Arity arity{1};
  Type infer(Operands x) const { return x[0].type(); }
};

constexpr auto x = any<"x">;
constexpr auto y = any<"y">;
constexpr auto mean(const auto& operand) { return call<op::ReduceMean>(operand, constant<>); }

struct TimesOne {
  static constexpr auto pattern = x * 1;
  static constexpr auto replacement = x;
};
struct PlusZero {
  static constexpr auto pattern = x + 0;
  static constexpr auto replacement = x;
};
struct DoubleNeg {
  static constexpr auto pattern = call<op::Neg>(call<op::Neg>(x));
  static constexpr auto replacement = x;
};
struct DoubleRelu {
  static constexpr auto pattern = call<op::Relu>(bind<"x">(call<op::Relu>(any<>)));
  static constexpr auto replacement = x;
};
struct PlusNeg {
  static constexpr auto pattern = x + call<op::Neg>(y);
  static constexpr auto replacement = x - y;
};
struct Gelu {
  static constexpr auto pattern = x * (call<op::Erf>(x / std::numbers::sqrt2) + 1) * 0.5;
  static constexpr auto replacement = call<op::Gelu>(x);
};
struct HardSwish {
  static constexpr auto pattern = x * call<op::Clip>(x + 3, 0, 6) / 6;
  static constexpr auto replacement = call<op::HardSwish>(x);
};
struct Swish {
  static constexpr auto pattern = x * call<op::Sigmoid>(x);
  static constexpr auto replacement = call<Fused<"Swish">>(x);
};
struct Softplus {
  static constexpr auto pattern = call<op::Log>(call<op::Exp>(x) + 1);
  static constexpr auto replacement = call<op::Softplus>(x);
};
struct Normalize {
  static constexpr auto pattern = bind<"y">(x - mean(x)) / call<op::Sqrt>(mean(call<op::Pow>(y, 2)) + 1e-5);
  static constexpr auto replacement = call<Fused<"Normalize">>(x);
};

using Rules = Fixpoint<GraphRewrite<TimesOne, PlusZero, DoubleNeg, DoubleRelu, PlusNeg, Gelu, HardSwish,
                                    Swish, Softplus, Normalize>>;

Node add_step(Builder& b, const workload::Step& step, const std::vector<Node>& made, Node last_axis) {
  const auto in = [&](std::size_t i) { return made[static_cast<std::size_t>(step.operands.at(i))]; };
  switch (step.kind) {
    using enum workload::Kind;
    case input: return b.parameter("x", {ElementType::f32, {1, 8, 32}});
    case number: return b.scalar(ElementType::f32, step.value);
    case add: return b.call<op::Add>(in(0), in(1));
    case sub: return b.call<op::Sub>(in(0), in(1));
    case mul: return b.call<op::Mul>(in(0), in(1));
    case div: return b.call<op::Div>(in(0), in(1));
    case pow: return b.call<op::Pow>(in(0), in(1));
    case neg: return b.call<op::Neg>(in(0));
    case relu: return b.call<op::Relu>(in(0));
    case erf: return b.call<op::Erf>(in(0));
    case exp: return b.call<op::Exp>(in(0));
    case log: return b.call<op::Log>(in(0));
    case sqrt: return b.call<op::Sqrt>(in(0));
    case sigmoid: return b.call<op::Sigmoid>(in(0));
    case tanh: return b.call<op::Tanh>(in(0));
    case clip: return b.call<op::Clip>(in(0), in(1), in(2));
    case mean: return b.call<op::ReduceMean>(in(0), last_axis);
  }
  return {};
}

}  // namespace

workload::Outcome workload::rewrite_with_graft(const Graph& graph) {
  Model model;
  Builder builder(model.graph());
  const Node last_axis = builder.constant(Tensor::list<std::int64_t>({-1}));
  std::vector<Node> made;
  made.reserve(graph.steps.size());
  for (const Step& step : graph.steps) made.push_back(add_step(builder, step, made, last_axis));
  builder.outputs({made.back()});

  Outcome outcome{seconds_of([&] { Rules().run(model); })};
  for (const Node node : model.graph().nodes())
    outcome.calls_left += node.kind() == NodeKind::call && !node.is<op::Return>();
  return outcome;
}
