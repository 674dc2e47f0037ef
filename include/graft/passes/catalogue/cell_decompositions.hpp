#pragma once

// Rules that spell out a recurrent cell as matrix products and activations.

#include <graft/ops/activation.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/ov/recurrent.hpp>
#include <graft/passes/detail/recurrent_building.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The formula of the cell at the rewriter's root.
class CellFormula {
 public:
  static bool replace(const CellView& cell, Rewriter& rewriter) {
    CellFormula formula(cell, rewriter);
    if (!formula.find_activations()) return rewriter.decline("an activation is not sigmoid, tanh or relu");
    if (cell.kind == CellKind::lstm) return replace_each_result(rewriter, formula.lstm());
    return rewriter.replace(cell.kind == CellKind::gru ? formula.gru()
                                                       : formula.gate(0, formula.all_gates()));
  }

 private:
  using Kind = GateFunction::Kind;

  CellFormula(const CellView& cell, Rewriter& rewriter)
      : cell_(cell),
        b_(rewriter),
        x_(rewriter.root().input(0)),
        hidden_(rewriter.root().input(1)),
        w_(rewriter.root().input(1 + cell.states())),
        r_(rewriter.root().input(2 + cell.states())),
        bias_(rewriter.root().input(3 + cell.states())) {}

  bool find_activations() {
    for (const std::string& name : cell_.settings.activations) {
      const GateFunction* function = find_gate_function(name);
      if (function == nullptr || function->kind > Kind::relu) return false;
      activations_.push_back(function->kind);
    }
    return activations_.size() >= default_activations(cell_.kind).size();
  }

  Node plus(Node a, Node b) { return b_.call<op::Add>(a, b); }
  Node times(Node a, Node b) { return b_.call<op::Mul>(a, b); }
  Node weighted(Node rows, Node weights) {
    return b_.call(op::TransposedMatMul{.transpose_b = true}, rows, weights);
  }

  std::vector<Node> per_gate(Node value, std::int64_t axis, std::int64_t count) {
    return equal_parts(b_, value, axis, count, cell_.settings.hidden_size);
  }

  Node activated(std::size_t activation, Node input) {
    if (activations_[activation] == Kind::sigmoid) return b_.call<op::Sigmoid>(input);
    if (activations_[activation] == Kind::tanh) return b_.call<op::Tanh>(input);
    return b_.call<op::Relu>(input);
  }

  Node gate(std::size_t activation, Node input) {
    const float clip = cell_.settings.clip;
    return activated(activation, clip > 0 ? b_.call<op::Clip>(input, -clip, clip) : input);
  }

  // Each node is made in a statement of its own, since the order of a call's arguments varies by compiler.

  Node gate_input(Node from_input, Node state, Node weights, Node bias) {
    return plus(from_input, plus(weighted(state, weights), bias));
  }

  Node all_gates() { return gate_input(weighted(x_, w_), hidden_, r_, bias_); }

  Node gru() {
    const std::vector<Node> from_input = per_gate(weighted(x_, w_), 1, 3);
    const std::vector<Node> r = per_gate(r_, 0, 3);
    const std::vector<Node> bias = per_gate(bias_, 0, cell_.bias_parts());
    const Node update = gate(0, gate_input(from_input[0], hidden_, r[0], bias[0]));
    const Node reset = gate(0, gate_input(from_input[1], hidden_, r[1], bias[1]));
    const Node recalled = cell_.linear_before_reset ? times(reset, plus(weighted(hidden_, r[2]), bias[3]))
                                                    : weighted(times(reset, hidden_), r[2]);
    const Node candidate = gate(1, plus(from_input[2], plus(recalled, bias[2])));
    const Node taken = times(b_.call<op::Sub>(1, update), candidate);
    return plus(taken, times(update, hidden_));
  }

  std::vector<Node> lstm() {
    const std::vector<Node> inputs = per_gate(all_gates(), 1, 4);
    const Node forget = gate(0, inputs[0]);
    const Node input = gate(0, inputs[1]);
    const Node candidate = gate(1, inputs[2]);
    const Node output = gate(0, inputs[3]);
    const Node kept = times(forget, b_.root().input(2));
    const Node state = plus(kept, times(input, candidate));
    return {times(output, activated(2, state)), state};
  }

  const CellView& cell_;
  Rewriter& b_;
  Node x_;
  Node hidden_;
  Node w_;
  Node r_;
  Node bias_;
  std::vector<Kind> activations_;
};

template <op::ov::RecurrentCell Cell>
struct CellDecomposition {
  static constexpr auto pattern = call<Cell>(any<"x">(is_float), rest<>);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return CellFormula::replace(view_of_cell(*match.root()), rewriter);
  }
};

}  // namespace detail

struct LSTMCellDecomposition : detail::CellDecomposition<op::ov::LSTMCell> {
  static constexpr Synopsis synopsis{"LSTMCell",
                                     "two MatMuls, a Split into four gates, and the cell's formula",
                                     Exactness::rounding, "OpenVINO"};
};

struct GRUCellDecomposition : detail::CellDecomposition<op::ov::GRUCell> {
  static constexpr Synopsis synopsis{"GRUCell", "MatMuls for its three gates, and the cell's formula",
                                     Exactness::rounding, "OpenVINO"};
};

struct RNNCellDecomposition : detail::CellDecomposition<op::ov::RNNCell> {
  static constexpr Synopsis synopsis{"RNNCell", "the activation of two MatMuls and the bias",
                                     Exactness::rounding, "OpenVINO"};
};

}  // namespace graft::passes
