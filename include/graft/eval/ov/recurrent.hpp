#pragma once

#include <graft/eval/detail/recurrence.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/ops/ov/recurrent.hpp>

namespace graft {
namespace detail::eval {

/// One bias for each direction as two, of which the recurrent one has at most a GRU's last part.
inline Tensor separate_biases(const CellView& cell, const Tensor& bias) {
  const std::int64_t size = cell.settings.hidden_size;
  const std::int64_t rows = gate_count(cell.kind) * size;
  const std::int64_t given = bias.extents()[1];
  std::vector<double> values;
  for (std::int64_t direction = 0; direction < bias.extents()[0]; ++direction) {
    const std::vector<double> own = doubles_from(bias, direction * given, given);
    values.insert(values.end(), own.begin(), own.begin() + rows);
    values.insert(values.end(), static_cast<std::size_t>(2 * rows - given), 0.0);
    values.insert(values.end(), own.begin() + rows, own.end());
  }
  return Tensor::of({bias.extents()[0], 2 * rows}, values);
}

inline std::vector<Tensor> run_sequence(const CellView& cell, op::RecurrentDirection direction, Inputs x) {
  const CellSettings& settings = cell.settings;
  const std::size_t lengths = 1 + cell.states();
  Recurrence form{.kind = cell.kind,
                  .direction = direction,
                  .linear_before_reset = cell.linear_before_reset,
                  .order = {.input = 1, .output = 3, .forget = 0, .cell = 2},
                  .x = x[0],
                  .w = x[lengths + 1],
                  .r = x[lengths + 2],
                  .bias = separate_biases(cell, x[lengths + 3]),
                  .lengths = x[lengths],
                  .states = {x[1], cell.states() == 2 ? x[2] : Tensor()}};
  form.functions =
      named_gate_functions(settings.activations, settings.activations_alpha, settings.activations_beta);
  // Both directions take the first activations, however many there are.
  form.functions.resize(std::min(form.functions.size(), default_activations(cell.kind).size()));
  if (settings.clip > 0) form.clip = settings.clip;
  return run_recurrence(form);
}

/// A sequence of one step.
inline std::vector<Tensor> run_cell(const CellView& cell, Inputs x) {
  std::vector<Tensor> operands;
  for (std::size_t i = 0; i < x.size(); ++i) {
    Extents extents = x[i].extents();
    extents.insert(extents.begin() + (i <= cell.states() ? 1 : 0), 1);
    operands.push_back(x[i].reshaped(std::move(extents)));
    if (i == cell.states()) operands.emplace_back();
  }
  std::vector<Tensor> states = run_sequence(cell, op::RecurrentDirection::forward, Inputs(operands));
  states.erase(states.begin());
  for (Tensor& state : states) state = state.reshaped(x[1].extents());
  return states;
}

}  // namespace detail::eval

namespace op::ov {

template <RecurrentCell Cell>
std::vector<Tensor> evaluate(const Cell& cell, Inputs x) {
  result_type(cell, x);
  return detail::eval::run_cell(detail::ops::view_of_cell(cell), x);
}

template <RecurrentCell Cell>
std::vector<Tensor> evaluate(const Sequence<Cell>& sequence, Inputs x) {
  result_type(sequence, x);
  return detail::eval::run_sequence(detail::ops::view_of_cell(sequence.cell), sequence.direction, x);
}

}  // namespace op::ov
}  // namespace graft
