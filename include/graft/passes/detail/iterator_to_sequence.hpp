#pragma once

#include <graft/ops/conversion.hpp>
#include <graft/ops/detail/made_constants.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/ov/recurrent.hpp>
#include <graft/ops/ov/tensor_iterator.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/recurrent_building.hpp>

namespace graft::passes::detail {

/// Turns the TensorIterator at the rewriter's root into a sequence, if its body is one step of one.
class SequenceRoller {
 public:
  /// The cell that computes the body's first back edge, or whatever else does.
  static Node carried_cell(Call<op::ov::TensorIterator> iterator) {
    for (const auto& input : iterator->inputs) {
      if (!input.back_edge) continue;
      const Node value = (*iterator.input(0).as<Body>()).outputs()[*input.back_edge];
      return value.is<op::TupleGetItem>() ? value.input(0) : value;
    }
    return {};
  }

  SequenceRoller(Rewriter& rewriter, Node cell, std::size_t states)
      : rewriter_(rewriter),
        iterator_(rewriter.root().as<op::ov::TensorIterator>()),
        body_(*iterator_.input(0).as<Body>()),
        cell_(cell),
        states_(states) {}

  /// Declines unless the iterator computes what a sequence of its cell does.
  bool fits() {
    if (!is_floating(cell_.input(0).element_type())) return rewriter_.decline("the cell is not of floats");
    if (iterator_->inputs.size() != 1 + states_)
      return rewriter_.decline("it takes more than steps and states");
    for (const Node weights : cell_.inputs().after(1 + states_)) {
      if (!stored_weights(weights)) return rewriter_.decline("the weights are not constant");
    }
    return steps_fit() && states_fit() && outputs_fit();
  }

  op::RecurrentDirection direction() const {
    return slicing_.stride < 0 ? op::RecurrentDirection::reverse : op::RecurrentDirection::forward;
  }

  bool replace(const AnyOp& sequence) {
    const std::vector<Node> given = results_of(rewriter_, sequence, sequence_operands());
    std::vector<Node> results;
    for (const auto& [index, slicing] : iterator_->outputs) {
      Node value = given[slicing ? 0 : 1 + *state_index(body_.outputs()[index])];
      if (slicing && time_axis_ == 0) value = rewriter_.call(op::Transpose{{2, 1, 0, 3}}, value);
      results.push_back(without_unit_axis(rewriter_, value, 1));
    }
    return replace_each_result(rewriter_, results);
  }

 private:
  /// The constant itself, or the one that a Cast decompresses.
  static Constant stored_weights(Node weights) {
    return (weights.is<op::Cast>() ? weights.input(0) : weights).as<Constant>();
  }

  /// Which of the iterator's inputs a value of the body is.
  std::optional<std::size_t> input_index(Node value) const {
    const std::vector<Parameter> parameters = body_.parameters();
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i] == value) return i;
    }
    return std::nullopt;
  }

  /// Which of the cell's results a value of the body is.
  std::optional<std::size_t> state_index(Node value) const {
    if (value == cell_ && states_ == 1) return 0;
    const auto item = value.as<op::TupleGetItem>();
    if (!item || item.input(0) != cell_) return std::nullopt;
    return static_cast<std::size_t>(item->index);
  }

  /// Whether `step` is provably the matrix `rows` with a time axis of size 1.
  bool adds_time_axis(const Shape& step, const Shape& rows) const {
    const Shape wanted = time_axis_ == 0 ? Shape{1, rows[0], rows[1]} : Shape{rows[0], 1, rows[1]};
    return rows.has_rank(2) && wanted.is_static() && step == wanted;
  }

  bool is_on_time_axis(const IteratorSlicing& slicing) const {
    return slicing.axis == time_axis_ || slicing.axis == time_axis_ - 3;
  }

  bool takes_every_step(const IteratorSlicing& slicing) const {
    const Dim steps = steps_.shape()[time_axis_];
    const std::int64_t first = slicing.stride > 0 ? slicing.start : slicing.end;
    const std::int64_t last = slicing.stride > 0 ? slicing.end : slicing.start;
    return slicing.part_size == 1 && (slicing.stride == 1 || slicing.stride == -1) &&
           iterator_bound(first, steps).is(0) && (last == -1 || (steps - 1).is(last));
  }

  bool steps_fit() {
    const Node rows = cell_.input(0);
    const auto index = only_reshapes(rows) ? input_index(rows.input(0)) : std::nullopt;
    if (!index || !iterator_->inputs[*index].slicing)
      return rewriter_.decline("the cell's input is not a reshaped slice");
    slicing_ = *iterator_->inputs[*index].slicing;
    steps_ = iterator_.input(1 + *index);
    time_axis_ = slicing_.axis == 0 || slicing_.axis == -3 ? 0 : 1;
    if (!is_on_time_axis(slicing_) || !takes_every_step(slicing_))
      return rewriter_.decline("it does not take each step of axis 0 or 1 in turn");
    return adds_time_axis(iterated_type(iterator_->inputs[*index], steps_.type()).shape(), rows.shape()) ||
           rewriter_.decline("the slice is not static, or its Reshape does more than drop the time axis");
  }

  bool states_fit() {
    for (std::size_t i = 0; i < states_; ++i) {
      const auto index = input_index(cell_.input(1 + i));
      const auto back_edge = index ? iterator_->inputs[*index].back_edge : std::nullopt;
      if (!back_edge || state_index(body_.outputs()[*back_edge]) != i)
        return rewriter_.decline("state ", i, " has no back edge from the cell's result ", i);
    }
    return true;
  }

  bool is_step_output(Node value) const {
    return only_reshapes(value) && state_index(value.input(0)) == 0 &&
           adds_time_axis(value.shape(), value.input(0).shape());
  }

  bool outputs_fit() {
    for (const Node value : body_.outputs()) {
      if (!state_index(value) && !is_step_output(value))
        return rewriter_.decline("the body gives more than states, and the hidden one with its time axis");
    }
    for (const auto& [index, slicing] : iterator_->outputs) {
      if (slicing.has_value() != is_step_output(body_.outputs()[index]))
        return rewriter_.decline("an output is neither all hidden states nor a last state");
      if (slicing &&
          (!is_on_time_axis(*slicing) || slicing->stride != slicing_.stride || !takes_every_step(*slicing)))
        return rewriter_.decline("the steps are not joined as they were sliced");
    }
    return true;
  }

  Node lengths() {
    const std::int64_t batch = *cell_.input(0).shape()[0].constant();
    check_size_to_make(ElementType::i64, {batch});
    if (const auto steps = steps_.shape()[time_axis_].constant(); steps && *steps <= INT32_MAX)
      return rewriter_.constant(Tensor::filled(ElementType::i32, {batch}, static_cast<double>(*steps)));
    const Extents time_axis_for_each_row(static_cast<std::size_t>(batch), time_axis_);
    return rewriter_.call<op::Gather>(rewriter_.call<op::Shape>(steps_),
                                      Tensor::list(time_axis_for_each_row));
  }

  /// A copy outside the body, which stays compressed if it is.
  Node for_one_direction(Node weights) {
    const Tensor& values = *stored_weights(weights);
    Extents extents = values.extents();
    extents.insert(extents.begin(), 1);
    const Node stored = rewriter_.constant(values.reshaped(std::move(extents)));
    if (weights.is<Constant>()) return stored;
    const Node widened = rewriter_.call(*weights.as<op::Cast>(), stored);
    widened.set_metadata(weights.metadata());
    return widened;
  }

  std::vector<Node> sequence_operands() {
    std::vector<Node> operands{time_axis_ == 0 ? rewriter_.call(op::Transpose{{1, 0, 2}}, steps_) : steps_};
    for (std::size_t i = 1; i <= states_; ++i)
      operands.push_back(with_unit_axis(rewriter_, iterator_.input(1 + *input_index(cell_.input(i))), 1));
    operands.push_back(lengths());
    for (const Node weights : cell_.inputs().after(1 + states_))
      operands.push_back(for_one_direction(weights));
    return operands;
  }

  Rewriter& rewriter_;
  Call<op::ov::TensorIterator> iterator_;
  FuncGraph body_;
  Node cell_;
  std::size_t states_;
  /// The sliced operand.
  Node steps_;
  IteratorSlicing slicing_;
  std::int64_t time_axis_ = 0;
};

}  // namespace graft::passes::detail
