#pragma once

#include <graft/ops/arithmetic.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/detail/made_constants.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/ov/recurrent.hpp>
#include <graft/ops/ov/tensor_iterator.hpp>
#include <graft/ops/rearrangement.hpp>
#include <graft/passes/detail/recurrent_building.hpp>

namespace graft::passes::detail {

/// Turns the sequence at the rewriter's root into a TensorIterator around its cell.
///
/// Rows that may be shorter than the input need a mask. Their states then run on to the end, while each
/// step's output is set to 0 past the row's length, and a second carried value keeps the state of its last
/// step.
class SequenceUnroller {
 public:
  static bool replace(const CellView& form, const AnyOp& cell, op::RecurrentDirection direction,
                      Rewriter& rewriter) {
    if (direction == op::RecurrentDirection::bidirectional) return rewriter.decline("it has two directions");
    const Operands x = rewriter.root().inputs();
    const Node lengths = x[1 + form.states()];
    for (std::size_t i = 0; i <= 1 + form.states(); ++i) {
      if (!x[i].shape().is_static()) return rewriter.decline("operand ", i, " has no static shape");
    }
    const std::int64_t steps = *x[0].shape()[1].constant();
    if (steps == 0) return rewriter.decline("it has no steps");
    const auto known = lengths.as<Constant>();
    bool masked = !known;
    for (std::size_t row = 0; known && row < known->size(); ++row) {
      const auto length = known->at<std::int64_t>(row);
      if (length < 1 || length > steps) return rewriter.decline("a length of ", length, " is out of range");
      masked = masked || length != steps;
    }
    SequenceUnroller unroller(rewriter, form.states(), direction == op::RecurrentDirection::reverse, masked);
    return replace_each_result(rewriter, unroller.results(cell));
  }

 private:
  using Iterator = op::ov::TensorIterator;

  SequenceUnroller(Rewriter& rewriter, std::size_t states, bool reverse, bool masked)
      : outer_(rewriter),
        x_(rewriter.root().inputs().to_vector()),
        states_(states),
        reverse_(reverse),
        masked_(masked) {}

  std::vector<Node> results(const AnyOp& cell) {
    lengths_ = x_[1 + states_];
    if (masked_ && !holds_sizes(lengths_.element_type()))
      lengths_ = outer_.call(op::Cast{.to = ElementType::i32}, lengths_);
    const Body body = outer_.body([&](Builder& inner) { fill_body(inner, cell); });
    operands_.insert(operands_.begin(), body);
    std::vector<Node> values = results_of(outer_, iterator_, operands_);
    values[0] = in_order_of_steps(values[0]);
    for (Node& value : values) value = with_unit_axis(outer_, value, 1);
    return values;
  }

  /// A short row runs backwards from its own end, which no one stride can do for all rows.
  Node in_order_of_steps(Node value) {
    if (!reverse_ || !masked_) return value;
    return outer_.call(op::ReverseSequence{.batch_axis = 0, .time_axis = 1}, value, lengths_);
  }

  IteratorSlicing slicing() const {
    return reverse_ && !masked_ ? IteratorSlicing{.axis = 1, .start = -1, .end = 0, .stride = -1}
                                : IteratorSlicing{.axis = 1};
  }

  Node take(Builder& inner, Node operand, const Iterator::Input& input = {}) {
    operands_.push_back(operand);
    iterator_.inputs.push_back(input);
    return inner.parameter({}, iterated_type(input, operand.type()));
  }

  /// Makes `next` the parameter's value in the next iteration, and gives its index among the body's outputs.
  std::size_t carry(Node parameter, Node next) {
    const std::vector<Parameter> parameters = parameter.graph().parameters();
    const auto position = std::find(parameters.begin(), parameters.end(), parameter) - parameters.begin();
    iterator_.inputs[static_cast<std::size_t>(position)].back_edge = body_outputs_.size();
    body_outputs_.emplace_back(next);
    return body_outputs_.size() - 1;
  }

  /// A body may not use outer values, so weights are its own constants or come in as operands.
  Node weights_inside(Builder& inner, Node weights) {
    const auto known = weights.as<Constant>();
    if (!known) return take(inner, without_unit_axis(outer_, weights, 0));
    return inner.constant(known->reshaped(Extents(known->extents().begin() + 1, known->extents().end())));
  }

  void fill_body(Builder& inner, const AnyOp& cell) {
    const Node slice = take(inner, in_order_of_steps(x_[0]), {.slicing = slicing()});
    std::vector<Node> arguments{without_unit_axis(inner, slice, 1)};
    for (std::size_t i = 1; i <= states_; ++i)
      arguments.push_back(take(inner, without_unit_axis(outer_, x_[i], 1)));
    for (std::size_t i = 2 + states_; i < x_.size(); ++i) arguments.push_back(weights_inside(inner, x_[i]));
    const std::vector<Node> next = results_of(inner, cell, arguments);
    iterator_.outputs.resize(1 + states_);
    for (std::size_t i = 0; i < states_; ++i)
      iterator_.outputs[1 + i].index = carry(arguments[1 + i], next[i]);
    const Node step = masked_ ? add_mask(inner, next) : next[0];
    iterator_.outputs[0] = {body_outputs_.size(), slicing()};
    body_outputs_.emplace_back(with_unit_axis(inner, step, 1));
    inner.outputs(body_outputs_);
  }

  /// Gives the step's output.
  Node add_mask(Builder& inner, const std::vector<Node>& next) {
    const Node lengths = take(inner, with_unit_axis(outer_, lengths_, 1));
    const Node time = take(inner, outer_.constant(Tensor::filled(lengths.element_type(), {1}, 1)));
    carry(time, inner.call<op::Add>(time, 1));
    const Node is_last = inner.call<op::Equal>(time, lengths);
    const Extents state{*x_[1].shape()[0].constant(), *x_[1].shape()[2].constant()};
    for (std::size_t i = 0; i < states_; ++i) {
      const Node kept = take(inner, outer_.constant(filled_constant(x_[0].element_type(), state, 0)));
      iterator_.outputs[1 + i].index = carry(kept, inner.call<op::Where>(is_last, next[i], kept));
    }
    return inner.call<op::Where>(inner.call<op::Greater>(time, lengths), 0, next[0]);
  }

  Rewriter& outer_;
  std::vector<Node> x_;
  std::size_t states_;
  bool reverse_;
  bool masked_;
  Node lengths_;
  Iterator iterator_;
  std::vector<Node> operands_;
  std::vector<Output> body_outputs_;
};

}  // namespace graft::passes::detail
