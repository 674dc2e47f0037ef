#pragma once

// ONNX's recurrent layers with the usual activations, as OpenVINO's and as loops.

#include <graft/legalize/detail/loops.hpp>

namespace graft::legal {
namespace detail {

/// A layer's operands with the steps first, and with zeros for the bias and the states that it omits.
struct RecurrentParts {
  std::int64_t directions, size, gates;
  bool has_batch_first;
  Node x, w, r, input_bias, recurrent_bias, lengths;
  std::vector<Node> states = {};

  template <class Layer>
  static std::optional<RecurrentParts> of(Call<Layer> layer, Builder& b) {
    constexpr CellKind kind = std::is_same_v<Layer, op::LSTM>  ? CellKind::lstm
                              : std::is_same_v<Layer, op::GRU> ? CellKind::gru
                                                               : CellKind::rnn;
    const Operands x = layer.inputs();
    const auto sizes = x[2].shape().extents();
    const std::vector<std::string> usual = default_activations(kind);
    for (std::size_t i = 0; i < layer->activations.size(); ++i) {
      if (graft::detail::lower_case(layer->activations[i]) != usual[i % usual.size()]) return {};
    }
    if constexpr (kind == CellKind::lstm) {
      if (layer->input_forget) return {};
    }
    if (layer->clip || !sizes || !x[0].shape().has_rank(3)) return {};
    const ElementType type = x[0].element_type();
    const std::int64_t directions = (*sizes)[0], width = (*sizes)[1], size = (*sizes)[2];
    const auto steps_first = [&](Node value) {
      return layer->layout ? moved_to_order(b, value, {1, 0, 2}) : value;
    };
    const Node both = x[3] ? x[3] : b.constant(filled_constant(type, {directions, 2 * width}, 0));
    RecurrentParts parts{directions,
                         size,
                         gate_count(kind),
                         layer->layout,
                         steps_first(x[0]),
                         x[1],
                         x[2],
                         part_of(b, both, 1, 0, width),
                         part_of(b, both, 1, width, 2 * width),
                         x[4]};
    for (std::size_t i = 0; i < state_count(kind); ++i) {
      parts.states.push_back(x[5 + i] ? steps_first(x[5 + i])
                                      : b.call<op::Expand>(Tensor::filled(type, {}, 0),
                                                           one_list(b, {b.constant(ints({directions})),
                                                                        sizes_of_axes(b, parts.x, 1, 2),
                                                                        b.constant(ints({size}))})));
    }
    return parts;
  }

  /// The results come with the steps first.
  bool replace(Rewriter& rewriter, const std::vector<Node>& results) const {
    return replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      const Node result = results.at(static_cast<std::size_t>(item->index));
      return as_known(rewriter,
                      !has_batch_first ? result
                                       : in_order(rewriter, result,
                                                  item->index == 0 ? Extents{2, 0, 1, 3} : Extents{1, 0, 2}),
                      item.type());
    });
  }
};

}  // namespace detail

/// OpenVINO has the batch first, one bias, and an LSTM's gates in another order.
template <class Layer, op::ov::RecurrentCell Cell>
struct LayerAsSequence {
  static constexpr std::string_view name = "LayerAsSequence";
  static constexpr auto pattern = call<Layer>(any<>(is_float), rest<>);

  static bool rewrite(Call<Layer> layer, Rewriter& rewriter) {
    const auto parts = layer.input(7) ? std::nullopt : detail::RecurrentParts::of(layer, rewriter);
    if (!parts) return rewriter.decline("it has peepholes, a clip, coupled gates or other activations");
    const std::int64_t size = parts->size;
    op::ov::Sequence<Cell> sequence{.direction = layer->direction};
    sequence.cell.hidden_size = size;
    Node bias = rewriter.call<op::Add>(parts->input_bias, parts->recurrent_bias);
    if constexpr (std::is_same_v<Layer, op::GRU>) {
      sequence.cell.linear_before_reset = layer->linear_before_reset;
      const auto last_of = [&](Node all) { return detail::part_of(rewriter, all, 1, 2 * size, 3 * size); };
      if (layer->linear_before_reset)
        bias = rewriter.call(op::Concat{1}, detail::part_of(rewriter, bias, 1, 0, 2 * size),
                             last_of(parts->input_bias), last_of(parts->recurrent_bias));
    }
    const auto turned = [&](Node value) { return detail::in_order(rewriter, value, {1, 0, 2}); };
    std::vector<Node> operands{turned(parts->x)};
    for (const Node state : parts->states) operands.push_back(turned(state));
    operands.push_back(parts->lengths
                           ? parts->lengths
                           : rewriter.call<op::Expand>(detail::size_of_axis(rewriter, parts->x, 0),
                                                       detail::sizes_of_axes(rewriter, parts->x, 1, 2)));
    for (const Node all : {parts->w, parts->r, bias}) {
      const auto gate = [&](std::int64_t index) {
        return detail::part_of(rewriter, all, 1, index * size, (index + 1) * size);
      };
      operands.push_back(std::is_same_v<Layer, op::LSTM>
                             ? rewriter.call(op::Concat{1}, gate(2), gate(0), gate(3), gate(1))
                             : all);
    }
    std::vector<Node> results = detail::results_of(rewriter, sequence, operands);
    for (Node& result : results)
      result = result.shape().has_rank(4) ? detail::in_order(rewriter, result, {2, 1, 0, 3}) : turned(result);
    return parts->replace(rewriter, results);
  }
};

/// For each direction, one product for the inputs of all steps, and a Loop.
template <class Layer>
struct LayerAsLoop {
  static constexpr std::string_view name = "LayerAsLoop";
  static constexpr auto pattern = call<Layer>(any<>(detail::is_wide_float), rest<>);

  static bool rewrite(Call<Layer> layer, Rewriter& rewriter) {
    const auto parts = detail::RecurrentParts::of(layer, rewriter);
    if (!parts) return rewriter.decline("it has a clip, coupled gates or other activations");
    std::vector<std::vector<Node>> by_result(1 + parts->states.size());
    for (std::int64_t direction = 0; direction < parts->directions; ++direction) {
      const std::vector<Node> results = run(rewriter, layer, *parts, direction);
      for (std::size_t i = 0; i < results.size(); ++i)
        by_result[i].push_back(detail::with_unit_axis(rewriter, results[i], i == 0 ? 1 : 0));
    }
    std::vector<Node> results;
    results.reserve(by_result.size());
    for (const std::vector<Node>& both : by_result)
      results.push_back(both.size() == 1 ? both[0]
                                         : rewriter.call(op::Concat{results.empty() ? 1 : 0}, both));
    return parts->replace(rewriter, results);
  }

 private:
  /// Those of one direction.
  struct Weights {
    std::int64_t size;
    Node recurrent, bias, peepholes;

    Node gate(Builder& b, Node all, std::int64_t index) const {
      return detail::part_of(b, all, -1, index * size, (index + 1) * size);
    }
  };

  /// All hidden states, and then the last states.
  static std::vector<Node> run(Builder& outer, Call<Layer> layer, const detail::RecurrentParts& parts,
                               std::int64_t direction) {
    const auto own = [&](Node all) {
      return all ? Node(outer.call<op::Gather>(all, Tensor::scalar(direction))) : Node();
    };
    const Node inputs = outer.call<op::Add>(
        outer.call<op::MatMul>(parts.x, outer.call<op::Transpose>(own(parts.w))), own(parts.input_bias));
    const Weights weights{parts.size, outer.call<op::Transpose>(own(parts.r)), own(parts.recurrent_bias),
                          own(layer.input(7))};
    const Node steps = detail::size_of_axis(outer, parts.x, 0);
    const Node lengths =
        parts.lengths
            ? detail::with_unit_axis(outer, detail::in_type(outer, parts.lengths, ElementType::i64), 1)
            : Node();
    const bool is_reversed = direction == 1 || layer->direction == op::RecurrentDirection::reverse;
    std::vector<Node> first(parts.states.size());
    std::ranges::transform(parts.states, first.begin(), own);
    std::vector<Node> results = detail::loop(
        outer, steps, outer.constant(Tensor::scalar(true)), first,
        [&](Builder& b, Node count, const std::vector<Node>& states) {
          const Node step = is_reversed ? b.call<op::Sub>(b.call<op::Sub>(steps, 1), count) : count;
          std::vector<Node> next = advance(b, *layer, weights, b.call<op::Gather>(inputs, step), states);
          next.push_back(next[0]);
          for (std::size_t i = 0; lengths && i < next.size(); ++i)
            next[i] = b.call<op::Where>(b.call<op::Less>(step, lengths), next[i],
                                        i < states.size() ? states[i] : b.scalar(inputs.element_type(), 0));
          next.insert(next.begin(), b.constant(Tensor::scalar(true)));
          return next;
        });
    std::rotate(results.begin(), results.end() - 1, results.end());
    if (is_reversed) results[0] = detail::part_of(outer, results[0], 0, -1, INT64_MIN, -1);
    for (std::size_t i = 1; lengths && i < results.size(); ++i)
      results[i] = outer.call<op::Where>(outer.call<op::Greater>(lengths, 0), results[i], 0);
    return results;
  }

  static std::vector<Node> advance(Builder& b, const Layer& layer, const Weights& weights, Node inputs,
                                   const std::vector<Node>& states) {
    const Node hidden = states[0],
               recurrent = b.call<op::Add>(b.call<op::MatMul>(hidden, weights.recurrent), weights.bias);
    const Node sums = b.call<op::Add>(inputs, recurrent);
    const auto gate = [&](std::int64_t index, Node cell = {}) -> Node {
      const Node sum = weights.gate(b, sums, index);
      return b.call<op::Sigmoid>(
          weights.peepholes
              ? b.call<op::Add>(sum, b.call<op::Mul>(weights.gate(b, weights.peepholes, index), cell))
              : sum);
    };
    if constexpr (std::is_same_v<Layer, op::LSTM>) {
      const Node fresh = b.call<op::Mul>(gate(0, states[1]), b.call<op::Tanh>(weights.gate(b, sums, 3)));
      const Node cell = b.call<op::Add>(b.call<op::Mul>(gate(2, states[1]), states[1]), fresh);
      return {b.call<op::Mul>(gate(1, cell), b.call<op::Tanh>(cell)), cell};
    } else if constexpr (std::is_same_v<Layer, op::GRU>) {
      const Node recalled = layer.linear_before_reset
                                ? Node(b.call<op::Mul>(gate(1), weights.gate(b, recurrent, 2)))
                                : b.call<op::Add>(b.call<op::MatMul>(b.call<op::Mul>(gate(1), hidden),
                                                                     weights.gate(b, weights.recurrent, 2)),
                                                  weights.gate(b, weights.bias, 2));
      const Node fresh = b.call<op::Tanh>(b.call<op::Add>(weights.gate(b, inputs, 2), recalled));
      // 1 - gate(0), which keeps its digits where the gate is nearly 1.
      const Node renewed = b.call<op::Sigmoid>(b.call<op::Neg>(weights.gate(b, sums, 0)));
      return {b.call<op::Add>(b.call<op::Mul>(renewed, fresh), b.call<op::Mul>(gate(0), hidden))};
    } else {
      return {b.call<op::Tanh>(sums)};
    }
  }
};

/// The rules that replace ONNX's recurrent layers by OpenVINO's, or by loops. The list may grow.
using RecurrentLayerRules =
    GraphRewrite<LayerAsSequence<op::LSTM, op::ov::LSTMCell>, LayerAsSequence<op::GRU, op::ov::GRUCell>,
                 LayerAsSequence<op::RNN, op::ov::RNNCell>, LayerAsLoop<op::LSTM>, LayerAsLoop<op::GRU>,
                 LayerAsLoop<op::RNN>>;

}  // namespace graft::legal
