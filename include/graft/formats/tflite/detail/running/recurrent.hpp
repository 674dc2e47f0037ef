#pragma once

// LSTM, RNN and SVDF. Quantised weights and states are taken as the reals that they stand for.

#include <functional>
#include <graft/formats/tflite/detail/running/building.hpp>
#include <graft/ops/detail/clipped_lstm.hpp>
#include <graft/ops/detail/made_constants.hpp>

namespace graft::tflite::detail::running {

inline constexpr Bits tanh_activation = 4;
inline constexpr Bits sigmoid_gate = -1;

inline Node activated(Builder& b, Node value, Bits code) {
  if (code == 0) return value;
  if (code == sigmoid_gate) return b.call<op::Sigmoid>(value);
  if (code == tanh_activation) return b.call<op::Tanh>(value);
  if (code == relu_activation) return b.call<op::Relu>(value);
  require(code == relu6_activation || code == unit_activation, "with activation ", code);
  return code == relu6_activation ? b.call<op::Clip>(value, 0, 6) : b.call<op::Clip>(value, -1, 1);
}

/// A limit of 0 is none.
inline Node clipped(Builder& b, Node value, float limit) {
  return limit > 0 ? Node(b.call<op::Clip>(value, -limit, limit)) : value;
}

/// Weights have a row for each unit.
inline Node through(Builder& b, Node value, Node weights) {
  return b.call<op::MatMul>(value, b.call(op::Transpose{{1, 0}}, weights));
}

/// One direction of a layer.
class Direction {
 public:
  /// An input of rank 2 is one step.
  Direction(Builder& b, X x, std::size_t input_place, std::size_t rank, bool is_reversed = false)
      : builder(b),
        file(x),
        input(as_reals(b, shaped(x, input_place, Shape::of_rank(rank)))),
        is_sequence(rank == 3),
        is_batch_first(!is_sequence || !x.flag("time_major")),
        goes_backwards(is_reversed) {}

  /// The next states, from a step's share of the sums and the last states. The first is the step's result.
  using Step = std::function<std::vector<Node>(Builder&, Node sums, const std::vector<Node>& states)>;

  Node weights(std::size_t place, const Shape& shape) const {
    // Kernels read the bytes of such weights as signed.
    require(file.input(place).type.element_type() != ElementType::u8, "with weights of type u8");
    return as_reals(builder, shaped(file, place, shape));
  }

  /// A variable with a row of `size` for each sample.
  Node state(std::size_t place, Bits size) const {
    const Bits axis = is_batch_first ? 0 : 1;
    const Node batch = builder.call(op::Shape{axis, axis + 1}, input);
    return builder.call<op::Reshape>(as_reals(builder, operand(file, place)),
                                     builder.call(op::Concat{0}, batch, index_list({size})));
  }

  void assign(Effects& effects, std::size_t place, Node reals) const {
    const Node before = operand(file, place);
    const Node after = builder.call<op::Reshape>(reals, builder.call<op::Shape>(before));
    effects.assigned.emplace_back(place, stored_like(builder, after, before.type()));
  }

  /// The last states, and then the results of all steps.
  std::vector<Node> run(Node sums, std::vector<Node> states, const Step& step) const {
    const auto advance = [&](Builder& b, Node share, const std::vector<Node>& last) {
      std::vector<Node> next = step(b, share, last);
      next.push_back(next.front());
      return next;
    };
    if (!is_sequence) return advance(builder, sums, states);
    const Body body = builder.body([&](Builder& b) {
      std::vector<Node> last = states;
      for (Node& one : last) one = b.parameter({}, one.type());
      const Shape share{sums.shape()[is_batch_first ? 0 : 1], sums.shape()[2]};
      const std::vector<Node> next = advance(b, b.parameter({}, {ElementType::f32, share}), last);
      b.outputs({next.begin(), next.end()});
    });
    std::vector<Node> operands{body};
    operands.insert(operands.end(), states.begin(), states.end());
    operands.push_back(sums);
    const Extents axis{is_batch_first ? 1 : 0}, direction{goes_backwards ? 1 : 0};
    const Node scan = builder.call(op::Scan{1, axis, direction, axis, direction}, operands);
    states.emplace_back();
    for (std::size_t i = 0; i < states.size(); ++i) states[i] = builder.element(scan, i);
    return states;
  }

  /// The reals of a further input, whose weights go beside those of the first.
  void widen_input(std::size_t place) {
    input = joined(builder, 2, {input, as_reals(builder, shaped(file, place, Shape::of_rank(3)))});
  }

  Builder& builder;
  X file;
  Node input;
  bool is_sequence, is_batch_first, goes_backwards;
};

/// Where the inputs of one direction of a layer start. 0 is nowhere.
struct Places {
  std::size_t weights, states, further_weights = 0, norms = 0;
};

class LongShortTermMemory {
 public:
  LongShortTermMemory(const Direction& direction, const Places& places)
      : direction_(direction),
        x_(direction.file),
        places_(places),
        cells_(positive(x_.size(places.weights + output_gate, 0), "a cell of size")),
        outputs_(positive(x_.size(places.weights + recurrent + output_gate, -1), "an output of size")),
        cell_limit_(x_.real("cell_clip")) {
    require(has(projection) || outputs_ == cells_, "with a result of another size than its cell");
    if (is_quantized()) limit_to_levels();
  }

  /// Gives the results of all steps.
  Node run(Effects& effects) const {
    Builder& b = direction_.builder;
    const std::size_t first = places_.weights;
    Node w = stacked(first, {cells_, Dim()});
    if (places_.further_weights != 0)
      w = joined(b, 1, {w, stacked(places_.further_weights, {cells_, Dim()})});
    const Node r = stacked(first + recurrent, {cells_, outputs_}), bias = stacked(first + biases, {cells_});
    const std::vector<Node> states{direction_.state(places_.states, outputs_),
                                   direction_.state(places_.states + 1, cells_)};
    const std::vector<Node> last =
        is_usual() ? as_one_call(w, r, bias, states) : step_by_step(w, r, bias, states);
    direction_.assign(effects, places_.states, last[0]);
    direction_.assign(effects, places_.states + 1, last[1]);
    return stored_like(b, last[2], is_quantized() ? state_type() : x_.output(0).type);
  }

 private:
  /// In the order of the inputs.
  enum Gate : std::uint8_t { input_gate, forget_gate, cell_gate, output_gate };
  static constexpr std::array<Gate, 4> onnx_order{input_gate, output_gate, forget_gate, cell_gate};
  /// Counted from the first weights.
  static constexpr std::size_t recurrent = 4, peepholes = 8, biases = 11, projection = 15;

  bool has(std::size_t offset) const { return x_.has_input(places_.weights + offset); }
  bool has_peepholes() const { return has(peepholes + forget_gate); }
  bool has_norms() const { return places_.norms != 0 && x_.has_input(places_.norms + forget_gate); }
  bool is_quantized() const { return x_.input(0).type.is_quantized(); }

  bool is_usual() const {
    return direction_.is_sequence && x_.activation() == tanh_activation && !has_peepholes() && !has_norms() &&
           !has(projection) && !is_quantized() && has_constant_weights();
  }

  bool has_constant_weights() const {
    const auto are_constant = [&](std::size_t first, std::size_t count) {
      for (std::size_t place = first; first != 0 && place < first + count; ++place) {
        const Node weights = x_.has_input(place) ? operand(x_, place) : Node();
        if (weights && !(weights.is<op::Dequantize>() ? weights.input(0) : weights).is<Constant>())
          return false;
      }
      return true;
    };
    return are_constant(places_.weights, projection) && are_constant(places_.further_weights, 4);
  }

  const Type& state_type() const { return x_.input(places_.states).type; }
  /// A step rounds its result to these levels. The state and the output take the bytes, whatever their
  /// scales.
  const Type& hidden_type() const { return x_.intermediate(4).type; }

  static bool is_signed_level(const Type& type) {
    return type.is_quantized() && type.element_type() == ElementType::i8;
  }

  void limit_to_levels() {
    const Type& cell = x_.input(places_.states + 1).type;
    require(!has_peepholes() && !has_norms() && !has(projection) && x_.activation() == tanh_activation &&
                x_.input(0).type.element_type() == ElementType::i8 && cell.is_quantized() &&
                cell.element_type() == ElementType::i16 && is_signed_level(state_type()) &&
                is_signed_level(hidden_type()),
            "quantised, other than as a plain layer of 8 bits with a cell of 16");
    const float most = cell.quantization().scales[0] * INT16_MAX;
    cell_limit_ = cell_limit_ > 0 ? std::min(cell_limit_, most) : most;
  }

  /// Without weights of its own the input gate is 1 minus the forget gate, which is what opposite sums give.
  Node of_gate(std::size_t first, Gate gate, const Shape& shape, bool is_signed = true) const {
    if (gate != input_gate || has(input_gate)) return direction_.weights(first + gate, shape);
    const Node forget = direction_.weights(first + forget_gate, shape);
    return is_signed ? Node(direction_.builder.call<op::Neg>(forget)) : forget;
  }

  Node stacked(std::size_t first, const Shape& shape) const {
    std::vector<Node> parts(onnx_order.size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = of_gate(first, onnx_order[i], shape);
    return joined(direction_.builder, 0, parts);
  }

  std::vector<Node> as_one_call(Node w, Node r, Node bias, const std::vector<Node>& states) const {
    Builder& b = direction_.builder;
    const auto alone = [&](Node value) -> Node { return b.call<op::Unsqueeze>(value, index_list({0})); };
    const auto turned = [&](Node value) {
      return direction_.is_batch_first ? Node(b.call(op::Transpose{{1, 0, 2}}, value)) : value;
    };
    graft::detail::ops::ClippedLSTM layer;
    layer.cell_clip = cell_limit_;
    layer.hidden_size = cells_;
    if (direction_.goes_backwards) layer.direction = op::RecurrentDirection::reverse;
    const Node both_biases =
        b.call(op::Concat{0}, bias, graft::detail::ops::filled_constant(ElementType::f32, {4 * cells_}, 0));
    const std::vector<Node> operands{turned(direction_.input), alone(w), alone(r),
                                     alone(both_biases),       Node(),   alone(states[0]),
                                     alone(states[1])};
    const Node call = cell_limit_ > 0 ? Node(b.call(layer, operands))
                                      : b.call(static_cast<const op::LSTM&>(layer), operands);
    return {b.element(call, 1), b.element(call, 2),
            turned(b.call<op::Squeeze>(b.element(call, 0), index_list({1})))};
  }

  std::vector<Node> step_by_step(Node w, Node r, Node bias, const std::vector<Node>& states) const {
    Builder& outer = direction_.builder;
    Node sums = through(outer, direction_.input, w);
    if (!has_norms()) sums = outer.call<op::Add>(sums, bias);
    return direction_.run(sums, states, [&](Builder& b, Node share, const std::vector<Node>& last) {
      const Node all = b.call(op::Split{1, 4}, b.call<op::Add>(through(b, last[0], r), share));
      const auto gate = [&](Gate which, Node cell) {
        const auto place = std::find(onnx_order.begin(), onnx_order.end(), which) - onnx_order.begin();
        return finished_gate(b, which, b.element(all, static_cast<std::size_t>(place)), cell);
      };
      const Node kept = b.call<op::Mul>(gate(forget_gate, last[1]), last[1]);
      const Node let_in = gate(input_gate, last[1]);
      const Node fresh = b.call<op::Mul>(let_in, gate(cell_gate, {}));
      const Node cell = clipped(b, b.call<op::Add>(kept, fresh), cell_limit_);
      const Node let_out = gate(output_gate, cell);
      return std::vector{result_of(b, b.call<op::Mul>(let_out, activated(b, cell, x_.activation()))), cell};
    });
  }

  Node finished_gate(Builder& b, Gate gate, Node sums, Node cell) const {
    if (cell && has_peepholes()) {
      // The cell gate has none, so the output gate's come in its place.
      const Node weights =
          of_gate(places_.weights + peepholes, gate == output_gate ? cell_gate : gate, {cells_});
      sums = b.call<op::Add>(sums, b.call<op::Mul>(cell, weights));
    }
    if (has_norms()) {
      const Node scale = of_gate(places_.norms, gate, {cells_}, false);
      sums = b.call(op::LayerNormalization{.epsilon = 1e-8F}, sums, scale,
                    of_gate(places_.weights + biases, gate, {cells_}));
    }
    return activated(b, sums, gate == cell_gate ? x_.activation() : sigmoid_gate);
  }

  Node result_of(Builder& b, Node hidden) const {
    if (is_quantized()) return as_reals(b, read_as(b, stored_like(b, hidden, hidden_type()), state_type()));
    if (!has(projection)) return hidden;
    Node result = through(b, hidden, direction_.weights(places_.weights + projection, {outputs_, cells_}));
    if (has(projection + 1))
      result = b.call<op::Add>(result, direction_.weights(places_.weights + projection + 1, {outputs_}));
    return clipped(b, result, x_.real("proj_clip"));
  }

  const Direction& direction_;
  X x_;
  Places places_;
  Bits cells_, outputs_;
  float cell_limit_;
};

inline Node run_lstm(const Direction& direction, const Places& places, Effects& effects) {
  return LongShortTermMemory(direction, places).run(effects);
}

inline void require_floats(X x) {
  require(!x.input(0).type.is_quantized(), "on quantised elements of type ", x.input(0).type.element_type());
}

inline Node run_rnn(const Direction& direction, const Places& places, Effects& effects) {
  Builder& outer = direction.builder;
  require_floats(direction.file);
  const Bits units = positive(direction.file.size(places.weights, 0), "a state of size");
  Node w = direction.weights(places.weights, {units, Dim()});
  if (places.further_weights != 0)
    w = joined(outer, 1, {w, direction.weights(places.further_weights, {units, Dim()})});
  const Node r = direction.weights(places.weights + 1, {units, units});
  const Node bias = direction.weights(places.weights + 2, {units});
  const Node sums = outer.call<op::Add>(through(outer, direction.input, w), bias);
  const auto step = [&](Builder& b, Node share, const std::vector<Node>& last) {
    return std::vector{
        activated(b, b.call<op::Add>(through(b, last[0], r), share), direction.file.activation())};
  };
  const std::vector<Node> last = direction.run(sums, {direction.state(places.states, units)}, step);
  direction.assign(effects, places.states, last[0]);
  return last[1];
}

using RunDirection = Node (*)(const Direction&, const Places&, Effects&);

inline Effects one_way(Builder& b, X x, std::size_t rank, RunDirection run, const Places& places) {
  Effects effects;
  effects.results = {run(Direction(b, x, 0, rank), places, effects)};
  return effects;
}

/// A further input without weights of its own is that of the backward direction.
inline Effects both_ways(Builder& b, X x, RunDirection run, std::size_t further_input,
                         std::array<Places, 2> places, bool has_further_weights) {
  require_floats(x);
  Effects effects;
  for (const bool is_reversed : {false, true}) {
    const bool takes_further = is_reversed && x.has_input(further_input) && !has_further_weights;
    Direction direction(b, x, takes_further ? further_input : 0, 3, is_reversed);
    Places& own = places[is_reversed ? 1 : 0];
    if (has_further_weights) {
      direction.widen_input(further_input);
    } else {
      own.further_weights = 0;
    }
    const Node result = run(direction, own, effects);
    effects.results.push_back(result);
  }
  if (x.flag("merge_outputs")) effects.results = {joined(b, 2, effects.results)};
  return effects;
}

inline constexpr Places lstm_places{.weights = 1, .states = 18, .norms = 20};
inline constexpr Places rnn_places{.weights = 1, .states = 4};

inline Effects lstm(Builder& b, X x) {
  x.require_option("kernel_type", 0);
  return one_way(b, x, 2, run_lstm, lstm_places);
}

inline Effects sequence_lstm(Builder& b, X x) {
  x.require_option("diagonal_recurrent_tensors", 0);
  return one_way(b, x, 3, run_lstm, lstm_places);
}

inline Effects bidirectional_lstm(Builder& b, X x) {
  return both_ways(b, x, run_lstm, 39, {Places{1, 35, 40}, Places{18, 37, 44}}, x.has_input(41));
}

inline Effects rnn(Builder& b, X x) { return one_way(b, x, 2, run_rnn, rnn_places); }

inline Effects sequence_rnn(Builder& b, X x) { return one_way(b, x, 3, run_rnn, rnn_places); }

inline Effects bidirectional_rnn(Builder& b, X x) {
  return both_ways(b, x, run_rnn, 9, {Places{1, 4, 10}, Places{5, 8, 11}}, x.has_input(10));
}

/// The state holds each filter's last responses, oldest first.
inline Effects svdf(Builder& b, X x) {
  require_floats(x);
  const Direction step(b, x, 0, 2);
  const Bits filters = positive(x.size(1, 0), "filters to the number of");
  const Bits memory = positive(x.size(2, 1), "a memory of"), rank = positive(x.option("rank"), "rank");
  require(filters % rank == 0, "with rank ", rank, " for ", filters, " filters");
  const Node before = reshaped(b, step.state(4, filters * memory), {0, filters, memory});
  const Node newest = reshaped(b, through(b, step.input, step.weights(1, {filters, Dim()})), {0, filters, 1});
  const Node after = joined(b, 2, {part_of(b, before, 2, 1, memory), newest});
  const Node terms = b.call<op::Mul>(after, step.weights(2, {filters, memory}));
  Node sums = b.call(op::ReduceSum{.keepdims = false}, reshaped(b, terms, {0, filters / rank, rank * memory}),
                     index_list({2}));
  if (x.has_input(3)) sums = b.call<op::Add>(sums, step.weights(3, {filters / rank}));
  Effects effects{{activated(b, sums, x.activation())}};
  step.assign(effects, 4, after);
  return effects;
}

}  // namespace graft::tflite::detail::running
