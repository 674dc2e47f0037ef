#pragma once

// OpenVINO's cells, each one step of a recurrent layer, and the sequences that repeat them. With a batch of N
// and G gates of size H, a cell takes
//
//     x [N,I], states [N,H]..., w [G*H,I], r [G*H,H], bias [G*H]
//
// and gives the new states. The bias is the sum of ONNX's two.

#include <graft/ops/detail/cost.hpp>
#include <graft/ops/recurrent.hpp>

namespace graft {
namespace detail::ops {

/// The attributes that the three cells share.
struct CellSettings {
  /// The size H of the hidden state.
  std::int64_t hidden_size = 1;
  /// Each is "sigmoid", "tanh" or "relu". A new cell has the usual ones of an RNN, a GRU or an LSTM.
  std::vector<std::string> activations = {};
  /// One for each activation that has such a parameter.
  std::vector<float> activations_alpha = {};
  /// One for each activation that has a second parameter.
  std::vector<float> activations_beta = {};
  /// Unless it is 0, each gate's input is kept within plus and minus this.
  float clip = 0;

  static void attributes(auto& self, auto& visit) {
    visit("hidden_size", self.hidden_size);
    visit("activations", self.activations);
    visit("activations_alpha", self.activations_alpha);
    visit("activations_beta", self.activations_beta);
    visit("clip", self.clip);
  }
};

template <CellKind Kind>
struct BasicCell : CellSettings {
  static constexpr CellKind kind = Kind;
  static constexpr Arity arity{4 + state_count(Kind)};

  BasicCell() { activations = default_activations(Kind); }
  Cost cost(Operands x, const Type& /*result*/) const { return recurrence_cost(x); }
};

/// A cell with its type erased, so that what works on cells need not be a template.
struct CellView {
  CellKind kind;
  const CellSettings& settings;
  bool linear_before_reset = false;

  std::size_t states() const { return state_count(kind); }
  /// In units of the hidden size.
  std::int64_t bias_parts() const { return gate_count(kind) + (linear_before_reset ? 1 : 0); }
};

template <class Cell>
CellView view_of_cell(const Cell& cell) {
  if constexpr (Cell::kind == CellKind::gru) {
    return {Cell::kind, cell, cell.linear_before_reset};
  } else {
    return {Cell::kind, cell};
  }
}

/// Checks (w, r, bias), each of which has the `leading` sizes before its own.
inline void require_cell_weights(const CellView& cell, Operands weights, const Shape& leading,
                                 const Dim& input_size) {
  const auto shape = [&](std::initializer_list<Dim> own) {
    std::vector<Dim> dims = leading.dims();
    dims.insert(dims.end(), own);
    return Shape(std::move(dims));
  };
  const Dim hidden = checked_hidden_size(cell.settings.hidden_size);
  const Dim gates = hidden * gate_count(cell.kind);
  require_recurrent_shape(weights[0], shape({gates, input_size}), "the input weights");
  require_recurrent_shape(weights[1], shape({gates, hidden}), "the recurrent weights");
  require_recurrent_shape(weights[2], shape({hidden * cell.bias_parts()}), "the bias");
}

inline Dim recurrent_batch(Operands x) { return unify(x[0].shape()[0], x[1].shape()[0], "the batch sizes"); }

inline Type infer_cell(const CellView& cell, Operands x) {
  require_rank(x[0], 2, "the input");
  require_cell_weights(cell, x.after(1 + cell.states()), {}, x[0].shape()[1]);
  const Type state(common_element_type(x), {recurrent_batch(x), cell.settings.hidden_size});
  for (std::size_t i = 1; i <= cell.states(); ++i) require_recurrent_shape(x[i], state.shape(), "a state");
  return cell.states() == 1 ? state : Type::tuple({state, state});
}

inline Type infer_sequence(const CellView& cell, op::RecurrentDirection direction, Operands x) {
  require_rank(x[0], 3, "the input");
  const std::size_t lengths = 1 + cell.states();
  const Dim batch = recurrent_batch(x);
  const Dim directions = direction_count(direction);
  const Dim hidden = cell.settings.hidden_size;
  require_cell_weights(cell, x.after(lengths + 1), {directions}, x[0].shape()[2]);
  require_recurrent_shape(x[lengths], {batch}, "the lengths");
  const Type state(recurrent_element_type(x, lengths), {batch, directions, hidden});
  for (std::size_t i = 1; i < lengths; ++i) require_recurrent_shape(x[i], state.shape(), "a state");
  const Type all(state.element_type(), {batch, directions, x[0].shape()[1], hidden});
  return recurrent_results(cell.kind, all, state);
}

}  // namespace detail::ops

namespace op::ov {

/// `(x, hidden_state, w, r, bias) -> new_hidden_state`: One step of an RNN. Its one gate is the new state.
struct RNNCell : detail::ops::BasicCell<detail::ops::CellKind::rnn> {
  Type infer(Operands x) const { return detail::ops::infer_cell(detail::ops::view_of_cell(*this), x); }
};

/// `(x, hidden_state, w, r, bias) -> new_hidden_state`: One step of a GRU. The gates are update, reset and
/// hidden, in that order.
struct GRUCell : detail::ops::BasicCell<detail::ops::CellKind::gru> {
  /// Whether the reset gate acts after the recurrent weights. The bias then has a fourth part, which is
  /// theirs.
  bool linear_before_reset = false;

  static void attributes(auto& self, auto& visit) {
    CellSettings::attributes(self, visit);
    visit("linear_before_reset", self.linear_before_reset);
  }

  Type infer(Operands x) const { return detail::ops::infer_cell(detail::ops::view_of_cell(*this), x); }
};

/// `(x, hidden_state, cell_state, w, r, bias) -> (new_hidden_state, new_cell_state)`: One step of an LSTM.
/// The gates are forget, input, cell and output, in that order. A file's LSTMCell-1 with peepholes, coupled
/// gates or another order of gates is read as `Opaque`, since OpenVINO's runtime ignores all three.
struct LSTMCell : detail::ops::BasicCell<detail::ops::CellKind::lstm> {
  Type infer(Operands x) const { return detail::ops::infer_cell(detail::ops::view_of_cell(*this), x); }
};

/// RNNCell, GRUCell or LSTMCell.
template <class Cell>
concept RecurrentCell = NodeType<Cell> && std::derived_from<Cell, detail::ops::BasicCell<Cell::kind>>;

/// A cell repeated for T steps in D directions. x is [N,T,I], the states are [N,D,H], the lengths are [N],
/// and the weights have the directions as a first axis. It gives every step's hidden state [N,D,T,H] and the
/// last states. Steps past a row's length give 0, as does a row of no steps.
template <RecurrentCell Cell>
struct Sequence {
  static constexpr std::string_view name = Cell::kind == detail::ops::CellKind::lstm  ? "LSTMSequence"
                                           : Cell::kind == detail::ops::CellKind::gru ? "GRUSequence"
                                                                                      : "RNNSequence";
  static constexpr Arity arity{Cell::arity.min + 1};

  /// The attributes of each step.
  Cell cell = {};
  RecurrentDirection direction = RecurrentDirection::forward;

  static void attributes(auto& self, auto& visit) {
    visit("direction", self.direction);
    Cell::attributes(self.cell, visit);
  }

  Type infer(Operands x) const {
    return detail::ops::infer_sequence(detail::ops::view_of_cell(cell), direction, x);
  }
  Cost cost(Operands x, const Type& /*result*/) const { return detail::ops::recurrence_cost(x); }
};

/// `(x, hidden_state, lengths, w, r, bias) -> (steps, last_hidden_state)`: An RNNCell for each step.
using RNNSequence = Sequence<RNNCell>;
/// `(x, hidden_state, lengths, w, r, bias) -> (steps, last_hidden_state)`: A GRUCell for each step.
using GRUSequence = Sequence<GRUCell>;
/// `(x, hidden_state, cell_state, lengths, w, r, bias) -> (steps, last_hidden_state, last_cell_state)`: An
/// LSTMCell for each step.
using LSTMSequence = Sequence<LSTMCell>;

/// This header's node types. The list may grow.
using RecurrentOps = TypeList<RNNCell, GRUCell, LSTMCell, RNNSequence, GRUSequence, LSTMSequence>;

}  // namespace op::ov
}  // namespace graft
