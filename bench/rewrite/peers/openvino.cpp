// The same ten rules as MatcherPasses in OpenVINO's GraphRewrite, against the headers in its Python package.

#include <cmath>
#include <openvino/core/graph_util.hpp>
#include <openvino/core/model.hpp>
#include <openvino/op/ops.hpp>
#include <openvino/pass/graph_rewrite.hpp>
#include <openvino/pass/pattern/op/wrap_type.hpp>

#include "../workload.hpp"

namespace {

namespace v0 = ov::op::v0;
namespace v1 = ov::op::v1;
namespace v4 = ov::op::v4;
using Value = ov::Output<ov::Node>;
using Bound = ov::pass::pattern::PatternValueMap;

template <class Op, class... Arguments>
Value make(const Arguments&... arguments) {
  return std::make_shared<Op>(arguments...);
}

template <class Op, class... Inputs>
Value like(const Inputs&... inputs) {
  return ov::pass::pattern::wrap_type<Op>(ov::OutputVector{inputs...});
}

Value number(double wanted) {
  return ov::pass::pattern::wrap_type<v0::Constant>([=](const Value& value) {
    const auto* constant = ov::as_type<v0::Constant>(value.get_node());
    return constant != nullptr && std::abs(*constant->get_data_ptr<float>() - wanted) <= 2.5e-6 * wanted;
  });
}

void add_rule(ov::pass::GraphRewrite& rewrite, const Value& pattern,
              const std::function<Value(Bound&)>& replacement) {
  const auto matcher = std::make_shared<ov::pass::pattern::Matcher>(pattern.get_node_shared_ptr(), "rule");
  rewrite.add_matcher(
      std::make_shared<ov::pass::MatcherPass>("rule", matcher, [=](const std::shared_ptr<ov::Node>& node) {
        const bool matches = matcher->match(node->output(0));
        if (matches) node->output(0).replace(replacement(matcher->get_pattern_value_map()));
        matcher->clear_state();
        return matches;
      }));
}

void add_rules(ov::pass::GraphRewrite& rewrite, const Value& last_axis) {
  const auto x = ov::pass::pattern::any_input();
  const auto y = ov::pass::pattern::any_input();
  const auto just_x = [=](Bound& bound) { return bound.at(x); };
  const auto mean = [](const Value& operand) { return like<v1::ReduceMean>(operand, like<v0::Constant>()); };
  const Value relu = like<v0::Relu>(x);
  const Value centred = like<v1::Subtract>(x, mean(x));
  add_rule(rewrite, like<v1::Multiply>(x, number(1)), just_x);
  add_rule(rewrite, like<v1::Add>(x, number(0)), just_x);
  add_rule(rewrite, like<v0::Negative>(like<v0::Negative>(x)), just_x);
  add_rule(rewrite, like<v0::Relu>(relu), [=](Bound& bound) { return bound.at(relu.get_node_shared_ptr()); });
  add_rule(rewrite, like<v1::Add>(x, like<v0::Negative>(y)),
           [=](Bound& bound) { return make<v1::Subtract>(bound.at(x), bound.at(y)); });
  add_rule(
      rewrite,
      like<v1::Multiply>(
          like<v1::Multiply>(
              x, like<v1::Add>(like<v0::Erf>(like<v1::Divide>(x, number(std::numbers::sqrt2))), number(1))),
          number(0.5)),
      [=](Bound& bound) { return make<v0::Gelu>(bound.at(x)); });
  add_rule(rewrite,
           like<v1::Divide>(like<v1::Multiply>(x, like<v0::Clamp>(like<v1::Add>(x, number(3)))), number(6)),
           [=](Bound& bound) { return make<v4::HSwish>(bound.at(x)); });
  add_rule(rewrite, like<v1::Multiply>(x, like<v0::Sigmoid>(x)),
           [=](Bound& bound) { return make<v4::Swish>(bound.at(x)); });
  add_rule(rewrite, like<v0::Log>(like<v1::Add>(like<v0::Exp>(x), number(1))),
           [=](Bound& bound) { return make<v4::SoftPlus>(bound.at(x)); });
  add_rule(
      rewrite,
      like<v1::Divide>(
          centred, like<v0::Sqrt>(like<v1::Add>(mean(like<v1::Power>(centred, number(2))), number(1e-5)))),
      [=](Bound& bound) {
        return make<ov::op::v6::MVN>(bound.at(x), last_axis, true, 1e-5F, ov::op::MVNEpsMode::INSIDE_SQRT);
      });
}

Value make_step(const workload::Step& step, const std::vector<Value>& made, const Value& last_axis) {
  const auto in = [&](std::size_t i) { return made[static_cast<std::size_t>(step.operands.at(i))]; };
  switch (step.kind) {
    using enum workload::Kind;
    case input: return make<v0::Parameter>(ov::element::f32, ov::Shape{1, 8, 32});
    case number: return make<v0::Constant>(ov::element::f32, ov::Shape{}, step.value);
    case add: return make<v1::Add>(in(0), in(1));
    case sub: return make<v1::Subtract>(in(0), in(1));
    case mul: return make<v1::Multiply>(in(0), in(1));
    case div: return make<v1::Divide>(in(0), in(1));
    case pow: return make<v1::Power>(in(0), in(1));
    case neg: return make<v0::Negative>(in(0));
    case relu: return make<v0::Relu>(in(0));
    case erf: return make<v0::Erf>(in(0));
    case exp: return make<v0::Exp>(in(0));
    case log: return make<v0::Log>(in(0));
    case sqrt: return make<v0::Sqrt>(in(0));
    case sigmoid: return make<v0::Sigmoid>(in(0));
    case tanh: return make<v0::Tanh>(in(0));
    case clip: return make<v0::Clamp>(in(0), 0.0, 6.0);
    case mean: return make<v1::ReduceMean>(in(0), last_axis, true);
  }
  return {};
}

std::shared_ptr<ov::Model> make_model(const workload::Graph& graph, const Value& last_axis) {
  std::vector<Value> made;
  made.reserve(graph.steps.size());
  for (const workload::Step& step : graph.steps) made.push_back(make_step(step, made, last_axis));
  return std::make_shared<ov::Model>(
      ov::OutputVector{made.back()},
      ov::ParameterVector{ov::as_type_ptr<v0::Parameter>(made.front().get_node_shared_ptr())});
}

}  // namespace

workload::Outcome workload::rewrite_with_openvino(const Graph& graph) {
  const Value last_axis = make<v0::Constant>(ov::element::i64, ov::Shape{1}, -1);
  const std::shared_ptr<ov::Model> model = make_model(graph, last_axis);
  ov::pass::GraphRewrite rewrite;
  add_rules(rewrite, last_axis);
  Outcome outcome{seconds_of([&] {
    while (rewrite.run_on_model(model)) {
    }
  })};
  for (const auto& node : model->get_ordered_ops())
    outcome.calls_left += node->get_input_size() != 0 && !ov::is_type<v0::Result>(node);
  return outcome;
}
