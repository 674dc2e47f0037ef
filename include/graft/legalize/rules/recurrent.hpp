#pragma once

// Recurrent layers in terms of each other, and of their cells.

#include <graft/eval/ov/recurrent.hpp>
#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/recurrent_building.hpp>

namespace graft::legal {

/// OpenVINO has the batch first, one bias, and an LSTM's gates in another order.
struct SequenceAsLayer {
  static constexpr auto pattern =
      call<op::ov::LSTMSequence, op::ov::GRUSequence, op::ov::RNNSequence>(rest<>).where(
          detail::on_known_ranks);

  static bool rewrite(Node root, Rewriter& rewriter) {
    if (const auto lstm = root.as<op::ov::LSTMSequence>())
      return respell(detail::view_of_cell(lstm->cell), lstm->direction, rewriter);
    if (const auto gru = root.as<op::ov::GRUSequence>())
      return respell(detail::view_of_cell(gru->cell), gru->direction, rewriter);
    const auto plain = root.as<op::ov::RNNSequence>();
    return respell(detail::view_of_cell(plain->cell), plain->direction, rewriter);
  }

 private:
  static bool respell(const detail::CellView& cell, op::RecurrentDirection direction, Rewriter& rewriter) {
    const Node root = rewriter.root();
    const Operands x = root.inputs(), weights = x.after(2 + cell.states());
    const auto is_usable = [](Node node) {
      return node.is<Constant>() && node.element_type() == ElementType::f32 &&
             node.as<Constant>()->size() > 0;
    };
    if (!std::all_of(weights.begin(), weights.end(), is_usable) || cell.settings.clip > 0 ||
        cell.settings.activations != detail::default_activations(cell.kind))
      return rewriter.decline("it is no usual f32 layer with constant weights");
    const bool is_lstm = cell.kind == detail::CellKind::lstm;
    const auto in_gate_order = [&](const Tensor& all, std::int64_t parts) {
      const std::int64_t blocks = all.extents()[0] * parts;
      if (!is_lstm) return rewriter.constant(all);
      return rewriter.constant(
          detail::take(all.reshaped({blocks, 4, std::ssize(all) / blocks / 4}), 1, {1, 3, 0, 2})
              .reshaped(all.extents()));
    };
    const auto turned = [&](Node value) { return detail::operand_in_order(rewriter, value, {1, 0, 2}); };
    std::vector<Node> operands{
        turned(x[0]),
        in_gate_order(*weights[0].as<Constant>(), 1),
        in_gate_order(*weights[1].as<Constant>(), 1),
        in_gate_order(detail::cast(detail::separate_biases(cell, weights[2].as<Constant>()->aligned()),
                                   ElementType::f32),
                      2),
        detail::in_type(rewriter, x[1 + cell.states()], ElementType::i32),
        turned(x[1])};
    if (is_lstm) operands.push_back(turned(x[2]));
    const detail::RecurrentLayer layer{cell.settings.hidden_size, direction};
    const Node results =
        detail::labeled(is_lstm ? Node(rewriter.call(op::LSTM{layer}, operands))
                        : cell.kind == detail::CellKind::gru
                            ? Node(rewriter.call(op::GRU{layer, cell.linear_before_reset}, operands))
                            : rewriter.call(op::RNN{layer}, operands),
                        root);
    return detail::replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      return detail::in_order(rewriter, rewriter.call(*item, results),
                              item->index == 0 ? Extents{2, 1, 0, 3} : Extents{1, 0, 2});
    });
  }
};

/// A layer of one direction and a static length becomes a cell for each step.
template <class Layer, op::ov::RecurrentCell Cell>
struct Unroll {
  static constexpr std::string_view name = "Unroll";
  static constexpr auto pattern = call<Layer>(any<"x">(is_float && detail::has_elements),
                                              any<"w">(has_static_shape), any<"r">(has_static_shape), rest<>);

  static bool rewrite(Call<Layer> layer, Node x, Node w, Node r, Rewriter& rewriter) {
    constexpr std::int64_t most_steps = 1024;
    const std::int64_t steps = *x.shape()[0].constant(), size = *r.shape()[2].constant();
    Cell cell;
    cell.hidden_size = size;
    bool is_usual =
        layer->activations.empty() && !layer->clip && !layer->layout && !layer.input(4) && !layer.input(7);
    if constexpr (requires { layer->input_forget; }) is_usual = is_usual && !layer->input_forget;
    if constexpr (requires { cell.linear_before_reset; })
      cell.linear_before_reset = layer->linear_before_reset;
    if (!is_usual || steps > most_steps || layer->direction == op::RecurrentDirection::bidirectional)
      return rewriter.decline("it is no usual layer of one direction and at most ", most_steps, " steps");
    const Extents state{*x.shape()[1].constant(), size};
    if (!layer.input(5) && detail::is_too_large_to_make(x.element_type(), state))
      return rewriter.decline(detail::size_objection(x.element_type(), state));
    std::vector<Node> states(detail::state_count(Cell::kind));
    for (std::size_t i = 0; i < states.size(); ++i) {
      states[i] = layer.input(5 + i) ? detail::without_unit_axis(rewriter, layer.input(5 + i), 0)
                                     : rewriter.constant(detail::filled_constant(x.element_type(), state, 0));
    }
    const std::array weights{in_gate_order(rewriter, w, size), in_gate_order(rewriter, r, size),
                             bias_of(layer, cell, rewriter)};
    std::vector<Node> all(static_cast<std::size_t>(steps));
    for (std::int64_t i = 0; i < steps; ++i) {
      const std::int64_t step = layer->direction == op::RecurrentDirection::reverse ? steps - 1 - i : i;
      states.insert(states.begin(), rewriter.call<op::Gather>(x, Tensor::scalar(step)));
      states.insert(states.end(), weights.begin(), weights.end());
      states = detail::results_of(rewriter, cell, states);
      all[static_cast<std::size_t>(step)] = states[0];
    }
    return detail::replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      if (item->index == 0)
        return detail::with_unit_axis(rewriter, rewriter.call(op::tflite::Pack{0}, all), 1);
      return detail::with_unit_axis(rewriter, states.at(static_cast<std::size_t>(item->index) - 1), 0);
    });
  }

 private:
  /// Without the axis of the directions. A cell has an LSTM's gates as forget, input, cell and output.
  static Node in_gate_order(Builder& builder, Node all, std::int64_t size) {
    const Node gates = detail::without_unit_axis(builder, all, 0);
    if (Cell::kind != detail::CellKind::lstm) return gates;
    const std::vector<Node> parts = detail::equal_parts(builder, gates, 0, 4, size);
    return builder.call(op::Concat{0}, parts[2], parts[0], parts[3], parts[1]);
  }

  /// A cell has the sum of the two biases, but for a GRU's last gate if that is reset after its bias.
  static Node bias_of(Node layer, const Cell& cell, Builder& builder) {
    const std::int64_t size = cell.hidden_size, width = size * detail::gate_count(Cell::kind);
    const Node both =
        layer.input(3)
            ? layer.input(3)
            : builder.constant(detail::filled_constant(layer.input(0).element_type(), {1, 2 * width}, 0));
    const std::vector<Node> halves = detail::equal_parts(builder, both, 1, 2, width);
    Node bias = builder.call<op::Add>(halves[0], halves[1]);
    if (detail::view_of_cell(cell).linear_before_reset) {
      const std::array parts{detail::part_of(builder, bias, 1, 0, 2 * size),
                             detail::part_of(builder, halves[0], 1, 2 * size, width),
                             detail::part_of(builder, halves[1], 1, 2 * size, width)};
      bias = builder.call(op::Concat{1}, std::span<const Node>(parts));
    }
    return in_gate_order(builder, bias, size);
  }
};

/// RNN as RNNCells.
using UnrollRnn = Unroll<op::RNN, op::ov::RNNCell>;
/// GRU as GRUCells.
using UnrollGru = Unroll<op::GRU, op::ov::GRUCell>;
/// LSTM as LSTMCells.
using UnrollLstm = Unroll<op::LSTM, op::ov::LSTMCell>;

/// The rules that replace recurrent layers by each other, or by their cells. The list may grow.
using RecurrentRules = GraphRewrite<SequenceAsLayer, UnrollRnn, UnrollGru, UnrollLstm>;

}  // namespace graft::legal
