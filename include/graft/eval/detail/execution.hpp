#pragma once

// One run of a Plan.

#include <cstring>
#include <graft/eval/detail/iterations.hpp>
#include <graft/eval/detail/plan.hpp>
#include <graft/eval/detail/unrun_body.hpp>
#include <memory>

namespace graft::detail::eval {

/// What a slot holds: one tensor, a tuple's members, or the reason why it has neither.
struct SlotValue {
  std::vector<Tensor> tensors;
  std::shared_ptr<const Error> failure;
};

/// The values of a Loop's scanned output, one at least, along a new first axis.
inline Tensor stacked(const std::vector<Tensor>& iterations) {
  Extents extents{std::ssize(iterations)};
  const Tensor& first = iterations.front();
  if (bit_width(first.element_type()) < 8)
    fail("elements of type ", first.element_type(), " cannot be scanned");
  extents.insert(extents.end(), first.extents().begin(), first.extents().end());
  return Tensor::generate_bytes(first.element_type(), std::move(extents), [&](std::span<std::byte> out) {
    auto next = out.begin();
    for (const Tensor& tensor : iterations) {
      if (tensor.element_type() != first.element_type() || tensor.extents() != first.extents())
        fail("a scanned output changes from ", first.describe(), " to ", tensor.describe());
      next = std::copy(tensor.bytes().begin(), tensor.bytes().end(), next);
    }
  });
}

class Execution {
 public:
  struct Options {
    /// Whether a step that fails spoils only what depends on it, instead of throwing.
    bool keep_going = false;
    std::int64_t iteration_limit = INT64_MAX;
  };

  Execution(const Plan& plan, Options options) : values_(plan.slot_count), options_(options) {
    values_[empty_slot].tensors.resize(1);
  }

  void run(const Block& block, std::vector<Tensor> arguments) {
    if (arguments.size() != block.parameters.size())
      fail("a body with ", block.parameters.size(), " parameters cannot take ", arguments.size(), " values");
    for (std::size_t i = 0; i < arguments.size(); ++i)
      values_[block.parameters[i]] = {as_results(std::move(arguments[i])), nullptr};
    for (const Step& step : block.steps) {
      values_[step.result] = outcome(step);
      for (const Slot slot : step.last_uses) values_[slot] = {};
    }
  }

  /// Throws the reason if the slot could not be computed.
  const Tensor& tensor(Slot slot) const {
    const SlotValue& value = values_[slot];
    if (value.failure) throw Error(*value.failure);
    if (value.tensors.size() != 1) fail("a tuple is used as a tensor");
    return value.tensors[0];
  }

  /// Aligned.
  std::vector<Tensor> outputs(const Block& block) const {
    std::vector<Tensor> all = tensors(block.outputs);
    for (Tensor& output : all) output = output.aligned();
    return all;
  }

 private:
  SlotValue outcome(const Step& step) {
    if (!options_.keep_going) return {compute(step), nullptr};
    for (const Slot operand : step.operands) {
      if (values_[operand].failure) return {{}, values_[operand].failure};
    }
    try {
      return {compute(step), nullptr};
    } catch (const Error& error) {
      return {{}, std::make_shared<const Error>(error)};
    }
  }

  std::vector<Tensor> compute(const Step& step) {
    const Node node = step.node;
    if (step.kernel) return step.kernel(naming(node, [&] { return tensors(step.operands); }));
    if (const auto constant = node.as<Constant>()) return as_results(*constant);
    if (node.is<op::MakeTuple>()) return naming(node, [&] { return tensors(step.operands); });
    if (node.is<op::TupleGetItem>()) return naming(node, [&] { return member(step); });
    if (node.op().id == type_id<op::If>) return naming(node, [&] { return branch(step); });
    if (node.op().id == type_id<op::Loop>) return naming(node, [&] { return loop(step); });
    if (node.is<op::Scan>()) return naming(node, [&] { return scan(step); });
    if (node.is<op::ov::TensorIterator>()) return naming(node, [&] { return iterate(step); });
    throw missing_evaluator(node);
  }

  template <class Action>
  static std::vector<Tensor> naming(Node node, const Action& action) {
    try {
      return action();
    } catch (const Error& error) {
      throw error.within(to_string(node));
    }
  }

  std::vector<Tensor> tensors(std::span<const Slot> chosen) const {
    std::vector<Tensor> result(chosen.size());
    for (std::size_t i = 0; i < chosen.size(); ++i) result[i] = tensor(chosen[i]);
    return result;
  }

  std::vector<Tensor> member(const Step& step) const {
    const std::vector<Tensor>& members = values_[step.operands[0]].tensors;
    const std::int64_t index = step.node.as<op::TupleGetItem>()->index;
    if (index < 0 || index >= std::ssize(members))
      fail("a tuple of ", members.size(), " has no member ", index);
    return as_results(members[static_cast<std::size_t>(index)]);
  }

  std::vector<Tensor> call(const Block& body, std::vector<Tensor> arguments) {
    run(body, std::move(arguments));
    return tensors(body.outputs);
  }

  static std::int64_t only_number(const Tensor& tensor, const char* role) {
    if (tensor.size() != 1) fail(role, " must have 1 element, but is ", tensor.describe());
    return tensor.at<std::int64_t>(0);
  }

  static bool holds(const Tensor& condition) { return only_number(condition, "the condition") != 0; }

  std::vector<Tensor> branch(const Step& step) {
    if (step.bodies.size() != 2) fail("it needs two bodies");
    return call(step.bodies[holds(tensor(step.operands[0])) ? 0 : 1], {});
  }

  /// The iteration number or the condition, as a scalar unless the body declares a list of one.
  static Tensor shaped_for(Node parameter, const Tensor& value) {
    return value.reshaped(Extents(parameter.shape().dims().size(), 1));
  }

  std::vector<Tensor> loop(const Step& step) {
    const Body body = step.node.input(0).as<Body>();
    std::vector<Tensor> operands = tensors(step.operands);
    operands.resize(std::max<std::size_t>(operands.size(), 3));
    std::vector<Tensor> carried(operands.begin() + 3, operands.end());
    if (!body || step.bodies[0].outputs.size() <= carried.size() || step.bodies[0].parameters.size() < 2)
      fail("its body does not fit its operands");
    const std::vector<Parameter> parameters = (*body).parameters();
    const std::int64_t trips = operands[1] ? only_number(operands[1], "the trip count") : INT64_MAX;
    std::vector<std::vector<Tensor>> scanned(step.bodies[0].outputs.size() - 1 - carried.size());
    bool goes_on = !operands[2] || holds(operands[2]);
    for (std::int64_t iteration = 0; goes_on && iteration < trips; ++iteration) {
      if (iteration == options_.iteration_limit) fail("it has not ended after ", iteration, " iterations");
      std::vector<Tensor> arguments{shaped_for(parameters[0], Tensor::scalar(iteration)),
                                    shaped_for(parameters[1], Tensor::scalar(true))};
      arguments.insert(arguments.end(), carried.begin(), carried.end());
      std::vector<Tensor> outputs = call(step.bodies[0], std::move(arguments));
      auto next = outputs.begin();
      goes_on = holds(*next++);
      for (Tensor& value : carried) value = std::move(*next++);
      for (std::vector<Tensor>& values : scanned) values.push_back(std::move(*next++));
    }
    if (!scanned.empty() && scanned.front().empty()) return unlooped(step, parameters, std::move(carried));
    for (const std::vector<Tensor>& values : scanned) carried.push_back(stacked(values));
    return carried;
  }

  /// The types that the step's body would give for parameters of these types.
  std::vector<Type> unrun_outputs(const Step& step, const std::vector<Type>& arguments) const {
    const FuncGraph body = *step.node.input(0).as<Body>();
    const std::vector<Parameter> parameters = body.parameters();
    UnrunBody unrun;
    for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i)
      unrun.give(parameters[i], arguments[i]);
    for (const auto& [node, slot] : step.bodies[0].captured) {
      const std::vector<Tensor>& held = values_[slot].tensors;
      if (held.size() == 1 && held[0] && !node.type().is_tuple()) unrun.give(node, held[0]);
    }
    return unrun.output_types(body);
  }

  /// The results of a Loop of no iterations.
  std::vector<Tensor> unlooped(const Step& step, const std::vector<Parameter>& parameters,
                               std::vector<Tensor> carried) const {
    std::vector<Type> arguments{
        Type::of(shaped_for(parameters[0], Tensor::scalar<std::int64_t>(0))).without_values(),
        Type::of(shaped_for(parameters[1], Tensor::scalar(true))).without_values()};
    arguments.reserve(2 + carried.size());
    for (const Tensor& value : carried) arguments.push_back(Type::of(value));
    const std::vector<Type> types = unrun_outputs(step, arguments);
    while (1 + carried.size() < types.size())
      carried.push_back(empty_result(with_new_axis(types[1 + carried.size()], 0, 0)));
    return carried;
  }

  /// The results of a Scan or TensorIterator of no iterations.
  std::vector<Tensor> unsliced(const Step& step, const op::ov::TensorIterator& iterator,
                               const std::vector<Tensor>& operands) const {
    const bool keeps_axis = !step.node.is<op::Scan>();
    std::vector<Type> arguments(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i)
      arguments[i] =
          (keeps_axis ? iterated_type : scanned_element_type)(iterator.inputs[i], Type::of(operands[i]));
    return uniterated(iterator, keeps_axis, unrun_outputs(step, arguments), operands);
  }

  std::vector<Tensor> iterate(const Step& step) {
    if (step.bodies.size() != 1) fail("it needs one body");
    const op::ov::TensorIterator& iterator = *step.node.as<op::ov::TensorIterator>();
    const std::vector<Tensor> operands = tensors(std::span(step.operands).subspan(1));
    if (Iterations::count(iterator, operands) == 0) return unsliced(step, iterator, operands);
    Iterations iterations(iterator, operands);
    while (iterations.goes_on()) iterations.take(call(step.bodies[0], iterations.arguments()));
    return iterations.results();
  }

  std::vector<Tensor> scan(const Step& step) {
    const Body body = step.node.input(0).as<Body>();
    if (!body) fail("it needs one body");
    const op::ov::TensorIterator iterator = as_iterator(*step.node.as<op::Scan>(), *body);
    const std::vector<Tensor> operands = tensors(std::span(step.operands).subspan(1));
    if (Iterations::count(iterator, operands) == 0) return unsliced(step, iterator, operands);
    Iterations iterations(iterator, operands);
    while (iterations.goes_on()) {
      std::vector<Tensor> values = iterations.arguments();
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] =
            values[i].reshaped(extents_of(scanned_element_type(iterator.inputs[i], Type::of(values[i]))));
      values = call(step.bodies[0], std::move(values));
      for (const auto& [index, slicing] : iterator.outputs) {
        Tensor& value = values[index];
        if (slicing) value = value.reshaped(extents_of(with_new_axis(Type::of(value), slicing->axis, 1)));
      }
      iterations.take(values);
    }
    return iterations.results();
  }

  std::vector<SlotValue> values_;
  Options options_;
};

}  // namespace graft::detail::eval
