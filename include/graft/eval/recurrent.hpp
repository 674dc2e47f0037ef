#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/recurrence.hpp>
#include <graft/eval/inputs.hpp>

namespace graft {
namespace detail::eval {

/// `form` holds the kind of cell and what is special to it.
inline std::vector<Tensor> run_recurrent_layer(Recurrence form, const RecurrentLayer& layer, Inputs x) {
  const auto swapped = [&](const Tensor& tensor) {
    return tensor && !layer.layout ? transposed(tensor, {1, 0, 2}) : tensor;
  };
  form.direction = layer.direction;
  form.functions =
      named_gate_functions(layer.activations.empty() ? default_activations(form.kind) : layer.activations,
                           layer.activation_alpha, layer.activation_beta);
  if (layer.clip) form.clip = *layer.clip;
  form.x = swapped(x[0]);
  form.w = x[1];
  form.r = x[2];
  form.bias = x[3];
  form.lengths = x[4];
  form.states = {swapped(x[5]), swapped(x[6])};
  form.peepholes = x[7];
  std::vector<Tensor> results = run_recurrence(form);
  results[0] = transposed(results[0], layer.layout ? Extents{0, 2, 1, 3} : Extents{2, 1, 0, 3});
  for (std::size_t i = 1; i < results.size(); ++i) results[i] = swapped(results[i]);
  return results;
}

}  // namespace detail::eval

namespace op {

inline std::vector<Tensor> evaluate(const RNN& op, Inputs x) {
  result_type(op, x);
  return detail::eval::run_recurrent_layer({.kind = detail::ops::CellKind::rnn}, op, x);
}

inline std::vector<Tensor> evaluate(const GRU& op, Inputs x) {
  result_type(op, x);
  return detail::eval::run_recurrent_layer(
      {.kind = detail::ops::CellKind::gru, .linear_before_reset = op.linear_before_reset}, op, x);
}

inline std::vector<Tensor> evaluate(const LSTM& op, Inputs x) {
  result_type(op, x);
  return detail::eval::run_recurrent_layer(
      {.kind = detail::ops::CellKind::lstm, .input_forget = op.input_forget}, op, x);
}

}  // namespace op
}  // namespace graft
