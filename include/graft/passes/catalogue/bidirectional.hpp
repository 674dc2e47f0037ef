#pragma once

// Rules that split a bidirectional recurrent layer into a forward and a reverse one.

#include <graft/ops/ov/recurrent.hpp>
#include <graft/passes/detail/recurrent_building.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// The axis of the directions in each operand and result. Operands that both share have none.
struct DirectionAxes {
  std::array<std::optional<std::int64_t>, 8> operands;
  std::array<std::int64_t, 3> results;
};

inline DirectionAxes direction_axes(const CellView& cell) {
  if (cell.states() == 2) return {{std::nullopt, 1, 1, std::nullopt, 0, 0, 0}, {1, 1, 1}};
  return {{std::nullopt, 1, std::nullopt, 0, 0, 0}, {1, 1}};
}

inline DirectionAxes direction_axes(const RecurrentLayer& layer) {
  const std::int64_t state = layer.layout ? 1 : 0;
  return {{std::nullopt, 0, 0, 0, std::nullopt, state, state, 0}, {state + 1, state, state}};
}

inline bool split_directions(Rewriter& rewriter, const AnyOp& forward, const AnyOp& reverse,
                             const DirectionAxes& axes) {
  std::vector<Node> first = rewriter.root().inputs().to_vector();
  std::vector<Node> second = first;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!first[i] || !axes.operands[i]) continue;
    const std::vector<Node> halves = equal_parts(rewriter, first[i], *axes.operands[i], 2, 1);
    first[i] = halves[0];
    second[i] = halves[1];
  }
  std::vector<Node> results = results_of(rewriter, forward, first);
  const std::vector<Node> reversed = results_of(rewriter, reverse, second);
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] = rewriter.call(op::Concat{axes.results[i]}, results[i], reversed[i]);
  return replace_each_result(rewriter, results);
}

/// Leaves the first `count` items, and gives the rest.
template <class T>
std::vector<T> split_off_after(std::vector<T>& items, std::size_t count) {
  const auto middle = items.begin() + static_cast<std::ptrdiff_t>(std::min(count, items.size()));
  std::vector<T> rest(middle, items.end());
  items.erase(middle, items.end());
  return rest;
}

/// ONNX lists the activations and their parameters for both directions. This leaves `forward` its own, and
/// gives `reverse` the others. False if the lists are not of that form.
inline bool share_out_activations(CellKind kind, RecurrentLayer& forward, RecurrentLayer& reverse) {
  const std::size_t each = default_activations(kind).size();
  if (!forward.activations.empty() && forward.activations.size() != 2 * each) return false;
  std::array<std::size_t, 2> alphas{};
  std::array<std::size_t, 2> betas{};
  for (std::size_t i = 0; i < forward.activations.size(); ++i) {
    const GateFunction* function = find_gate_function(forward.activations[i]);
    if (function == nullptr) return false;
    alphas[i / each] += function->alpha ? 1 : 0;
    betas[i / each] += function->beta ? 1 : 0;
  }
  reverse.activations = split_off_after(forward.activations, each);
  reverse.activation_alpha = split_off_after(forward.activation_alpha, alphas[0]);
  reverse.activation_beta = split_off_after(forward.activation_beta, betas[0]);
  return reverse.activation_alpha.size() <= alphas[1] && reverse.activation_beta.size() <= betas[1];
}

/// `Layer` is ONNX's twin of the cell's sequence.
template <op::ov::RecurrentCell Cell, class Layer>
struct BidirectionalDecomposition {
  static constexpr auto pattern = call<op::ov::Sequence<Cell>, Layer>(any<"x">(is_float), rest<>);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const auto layer = rewriter.root().as<Layer>();
    return layer ? split(*layer, rewriter) : split(*rewriter.root().as<op::ov::Sequence<Cell>>(), rewriter);
  }

 private:
  template <class Op>
  static bool split(const Op& both, Rewriter& rewriter) {
    if (both.direction != op::RecurrentDirection::bidirectional)
      return rewriter.decline("it has one direction");
    Op forward = both;
    Op reverse = both;
    forward.direction = op::RecurrentDirection::forward;
    reverse.direction = op::RecurrentDirection::reverse;
    if constexpr (std::is_same_v<Op, Layer>) {
      if (!share_out_activations(Cell::kind, forward, reverse))
        return rewriter.decline("its activations and their parameters do not divide between the directions");
      return split_directions(rewriter, forward, reverse, direction_axes(both));
    } else {
      return split_directions(rewriter, forward, reverse, direction_axes(view_of_cell(both.cell)));
    }
  }
};

}  // namespace detail

struct BidirectionalLSTMSequenceDecomposition
    : detail::BidirectionalDecomposition<op::ov::LSTMCell, op::LSTM> {
  static constexpr Synopsis synopsis{"a bidirectional LSTM", "the Concat of a forward and a reverse one",
                                     Exactness::exact, "ONNX, OpenVINO"};
};

struct BidirectionalGRUSequenceDecomposition : detail::BidirectionalDecomposition<op::ov::GRUCell, op::GRU> {
  static constexpr Synopsis synopsis{"a bidirectional GRU", "the Concat of a forward and a reverse one",
                                     Exactness::exact, "ONNX, OpenVINO"};
};

struct BidirectionalRNNSequenceDecomposition : detail::BidirectionalDecomposition<op::ov::RNNCell, op::RNN> {
  static constexpr Synopsis synopsis{"a bidirectional RNN", "the Concat of a forward and a reverse one",
                                     Exactness::exact, "ONNX, OpenVINO"};
};

}  // namespace graft::passes
