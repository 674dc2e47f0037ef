#pragma once

// ONNX's recurrent layers. With T steps, a batch of N, D directions and G gates of size H, they take
//
//     x [T,N,I], w [D,G*H,I], r [D,G*H,H], bias [D,2*G*H], lengths [N], hidden_state [D,N,H]
//
// and give the tuple of every step's hidden state [T,D,N,H] and the last states. With `layout` set, N is the
// first axis of x, the states and the results. Steps past a row's length give 0, as does a row of no steps.

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/detail/recurrence.hpp>

namespace graft {
namespace op {

/// The order in which a layer takes its steps. `bidirectional` runs both, each with weights of its own.
enum class RecurrentDirection : std::uint8_t { forward, reverse, bidirectional };

constexpr std::array<std::string_view, 3> enum_names(RecurrentDirection) {
  return {"forward", "reverse", "bidirectional"};
}

}  // namespace op

namespace detail::ops {

constexpr std::int64_t direction_count(op::RecurrentDirection direction) {
  return direction == op::RecurrentDirection::bidirectional ? 2 : 1;
}

/// The attributes that RNN, GRU and LSTM share.
struct RecurrentLayer {
  /// The size H of the hidden state. By default it is taken from the shape of r.
  std::optional<std::int64_t> hidden_size = {};
  op::RecurrentDirection direction = op::RecurrentDirection::forward;
  /// Those of the forward direction come first. Empty for the usual ones: tanh for an RNN, sigmoid and tanh
  /// for a GRU, and sigmoid, tanh and tanh for an LSTM.
  std::vector<std::string> activations = {};
  /// One for each activation that has such a parameter.
  std::vector<float> activation_alpha = {};
  /// One for each activation that has a second parameter.
  std::vector<float> activation_beta = {};
  /// Each gate's input is kept within plus and minus this.
  std::optional<float> clip = {};
  /// Whether the batch is the first axis of x, the states and the results.
  bool layout = false;

  static void attributes(auto& self, auto& visit) {
    visit("hidden_size", self.hidden_size);
    visit("direction", self.direction);
    visit("activations", self.activations);
    visit("activation_alpha", self.activation_alpha);
    visit("activation_beta", self.activation_beta);
    visit("clip", self.clip);
    visit("layout", self.layout);
  }
  Cost cost(Operands x, const Type& /*result*/) const { return recurrence_cost(x); }
};

inline Type infer_recurrent_layer(CellKind kind, const RecurrentLayer& layer, Operands x) {
  require_rank(x[0], 3, "the input");
  require_integers(x[4], "the lengths");
  const Dim steps = x[0].shape()[layer.layout ? 1 : 0];
  const Dim batch = x[0].shape()[layer.layout ? 0 : 1];
  const Dim directions = direction_count(layer.direction);
  const Dim hidden = checked_hidden_size(layer.hidden_size ? Dim(*layer.hidden_size) : x[2].shape()[2]);
  const Dim gates = hidden * gate_count(kind);
  const Shape state = layer.layout ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  require_recurrent_shape(x[1], {directions, gates, x[0].shape()[2]}, "the input weights");
  require_recurrent_shape(x[2], {directions, gates, hidden}, "the recurrent weights");
  require_recurrent_shape(x[3], {directions, gates * 2}, "the bias");
  require_recurrent_shape(x[4], {batch}, "the lengths");
  require_recurrent_shape(x[5], state, "the hidden state");
  require_recurrent_shape(x[6], state, "the cell state");
  require_recurrent_shape(x[7], {directions, hidden * 3}, "the peepholes");
  const ElementType type = recurrent_element_type(x, 4);
  const Shape all =
      layer.layout ? Shape{batch, steps, directions, hidden} : Shape{steps, directions, batch, hidden};
  return recurrent_results(kind, {type, all}, {type, state});
}

}  // namespace detail::ops

namespace op {

/// `(x, w, r, [bias], [lengths], [hidden_state]) -> (steps, last_hidden_state)`: A recurrent layer with one
/// gate, which is the new state.
struct RNN : detail::ops::RecurrentLayer {
  static constexpr Arity arity{3, 6};

  Type infer(Operands x) const {
    return detail::ops::infer_recurrent_layer(detail::ops::CellKind::rnn, *this, x);
  }
};

/// `(x, w, r, [bias], [lengths], [hidden_state]) -> (steps, last_hidden_state)`: A layer of gated recurrent
/// units. The gates are update, reset and hidden, in that order.
struct GRU : detail::ops::RecurrentLayer {
  static constexpr Arity arity{3, 6};

  /// Whether the reset gate acts after the recurrent weights and their bias, rather than before.
  bool linear_before_reset = false;

  static void attributes(auto& self, auto& visit) {
    RecurrentLayer::attributes(self, visit);
    visit("linear_before_reset", self.linear_before_reset);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_recurrent_layer(detail::ops::CellKind::gru, *this, x);
  }
};

/// `(x, w, r, [bias], [lengths], [hidden_state], [cell_state], [peepholes]) -> (steps, last_hidden_state,
/// last_cell_state)`: A layer of long short-term memory. The gates are input, output, forget and cell, in
/// that order. The cell state is shaped like the hidden state, and the peepholes are [D,3*H].
struct LSTM : detail::ops::RecurrentLayer {
  static constexpr Arity arity{3, 8};

  /// Whether the forget gate is 1 minus the input gate.
  bool input_forget = false;

  static void attributes(auto& self, auto& visit) {
    RecurrentLayer::attributes(self, visit);
    visit("input_forget", self.input_forget);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_recurrent_layer(detail::ops::CellKind::lstm, *this, x);
  }
};

/// This header's node types. The list may grow.
using RecurrentOps = TypeList<RNN, GRU, LSTM>;

}  // namespace op
}  // namespace graft
