#pragma once

// One recurrent layer in double precision. Every recurrent node type is brought into this form.

#include <cmath>
#include <graft/eval/detail/cast.hpp>
#include <graft/ops/recurrent.hpp>
#include <limits>

namespace graft::detail::eval {

inline double apply_gate_function(const GateFunction& function, double x) {
  using enum GateFunction::Kind;
  const double alpha = function.alpha.value_or(0);
  const double beta = function.beta.value_or(0);
  switch (function.kind) {
    case sigmoid: return 1 / (1 + std::exp(-x));
    case tanh: return std::tanh(x);
    case relu: return x < 0 ? 0 : x;
    case softsign: return x / (1 + std::abs(x));
    case softplus: return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    case leaky_relu: return x < 0 ? alpha * x : x;
    case thresholded_relu: return x <= alpha ? 0 : x;
    case elu: return x < 0 ? alpha * std::expm1(x) : x;
    case affine: return alpha * x + beta;
    case scaled_tanh: return alpha * std::tanh(beta * x);
    case hard_sigmoid: return std::clamp(alpha * x + beta, 0.0, 1.0);
  }
  return x;
}

/// Each function that has an alpha or a beta takes the next of them, while they last.
inline std::vector<GateFunction> named_gate_functions(const std::vector<std::string>& names,
                                                      std::span<const float> alphas,
                                                      std::span<const float> betas) {
  const auto take_next = [](std::optional<float>& parameter, std::span<const float>& left) {
    if (!parameter || left.empty()) return;
    parameter = left.front();
    left = left.subspan(1);
  };
  std::vector<GateFunction> functions;
  for (const std::string& name : names) {
    const GateFunction* known = find_gate_function(name);
    if (known == nullptr) fail("there is no activation ", quote(name));
    GateFunction& function = functions.emplace_back(*known);
    take_next(function.alpha, alphas);
    take_next(function.beta, betas);
  }
  return functions;
}

/// Where each gate lies among an LSTM's weights.
struct LstmGateOrder {
  std::int64_t input;
  std::int64_t output;
  std::int64_t forget;
  std::int64_t cell;
};

struct Recurrence {
  CellKind kind = CellKind::rnn;
  op::RecurrentDirection direction = op::RecurrentDirection::forward;
  /// For each direction in turn, or once for both.
  std::vector<GateFunction> functions = {};
  double clip = std::numeric_limits<double>::infinity();
  bool linear_before_reset = false;
  bool input_forget = false;
  LstmGateOrder order{0, 1, 2, 3};

  /// [N,T,I]
  Tensor x = {};
  /// [D,G*H,I] and [D,G*H,H]
  Tensor w = {};
  Tensor r = {};
  /// The rest may be omitted. [D,2*G*H]: the bias of w, then that of r.
  Tensor bias = {};
  Tensor lengths = {};
  /// [N,D,H]
  std::array<Tensor, 2> states = {};
  /// [D,3*H]: input, output and forget.
  Tensor peepholes = {};
};

/// `count` doubles from `first` on. Zeros for an omitted tensor.
inline std::vector<double> doubles_from(const Tensor& tensor, std::int64_t first, std::int64_t count) {
  std::vector<double> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; tensor && i < values.size(); ++i)
    values[i] = tensor.at(static_cast<std::size_t>(first) + i);
  return values;
}

/// The cell of one direction.
class RecurrentStep {
 public:
  RecurrentStep(const Recurrence& layer, std::int64_t direction)
      : layer_(layer),
        hidden_(layer.r.extents()[2]),
        rows_(layer.r.extents()[1]),
        width_(layer.w.extents()[2]),
        w_(doubles_from(layer.w, direction * rows_ * width_, rows_ * width_)),
        r_(doubles_from(layer.r, direction * rows_ * hidden_, rows_ * hidden_)),
        bias_(doubles_from(layer.bias, direction * 2 * rows_, 2 * rows_)),
        peepholes_(doubles_from(layer.peepholes, direction * 3 * hidden_, 3 * hidden_)) {
    const std::int64_t count = std::ssize(default_activations(layer.kind));
    const std::int64_t given = std::ssize(layer.functions);
    if (given < count) fail("it needs ", count, " activations, but has ", given);
    functions_ = layer.functions.data() + (given >= 2 * count ? direction * count : 0);
  }

  /// Advances one row's states.
  void run(const double* x, std::vector<double>& hidden, std::vector<double>& cell) const {
    const std::vector<double> previous = hidden;
    if (layer_.kind == CellKind::gru) return gru(x, previous.data(), hidden.data());
    if (layer_.kind == CellKind::lstm) return lstm(x, previous.data(), hidden.data(), cell.data());
    double* next = hidden.data();
    for (std::int64_t i = 0; i < hidden_; ++i) next[i] = gate(0, sum(0, i, x, previous.data()));
  }

 private:
  static double dot(const double* a, const double* b, std::int64_t count) {
    double total = 0;
    for (std::int64_t i = 0; i < count; ++i) total += a[i] * b[i];
    return total;
  }

  double from_input(std::int64_t gate, std::int64_t unit, const double* x) const {
    const std::int64_t row = gate * hidden_ + unit;
    return dot(w_.data() + row * width_, x, width_) + bias_[static_cast<std::size_t>(row)];
  }

  double from_state(std::int64_t gate, std::int64_t unit, const double* state) const {
    const std::int64_t row = gate * hidden_ + unit;
    return dot(r_.data() + row * hidden_, state, hidden_) + bias_[static_cast<std::size_t>(rows_ + row)];
  }

  double sum(std::int64_t gate, std::int64_t unit, const double* x, const double* state) const {
    return from_input(gate, unit, x) + from_state(gate, unit, state);
  }

  double gate(int function, double input) const {
    return apply_gate_function(functions_[function], std::min(std::max(input, -layer_.clip), layer_.clip));
  }

  void gru(const double* x, const double* previous, double* hidden) const {
    std::vector<double> storage(static_cast<std::size_t>(2 * hidden_));
    double* reset = storage.data();
    double* kept = reset + hidden_;
    for (std::int64_t i = 0; i < hidden_; ++i) {
      reset[i] = gate(0, sum(1, i, x, previous));
      kept[i] = reset[i] * previous[i];
    }
    for (std::int64_t i = 0; i < hidden_; ++i) {
      const double update = gate(0, sum(0, i, x, previous));
      const double recalled =
          layer_.linear_before_reset ? reset[i] * from_state(2, i, previous) : from_state(2, i, kept);
      hidden[i] = (1 - update) * gate(1, from_input(2, i, x) + recalled) + update * previous[i];
    }
  }

  void lstm(const double* x, const double* previous, double* hidden, double* cell) const {
    const LstmGateOrder& order = layer_.order;
    for (std::int64_t i = 0; i < hidden_; ++i) {
      const auto peeping = [&](std::int64_t position, std::int64_t peephole) {
        const double weight = peepholes_[static_cast<std::size_t>(peephole * hidden_ + i)];
        return gate(0, sum(position, i, x, previous) + (layer_.peepholes ? weight * cell[i] : 0));
      };
      const double input = peeping(order.input, 0);
      const double forget = layer_.input_forget ? 1 - input : peeping(order.forget, 2);
      cell[i] = forget * cell[i] + input * gate(1, sum(order.cell, i, x, previous));
      hidden[i] = peeping(order.output, 1) * apply_gate_function(functions_[2], cell[i]);
    }
  }

  const Recurrence& layer_;
  std::int64_t hidden_;
  std::int64_t rows_;
  std::int64_t width_;
  std::vector<double> w_;
  std::vector<double> r_;
  std::vector<double> bias_;
  std::vector<double> peepholes_;
  const GateFunction* functions_ = nullptr;
};

inline std::int64_t sequence_length(const Recurrence& layer, std::int64_t row) {
  const std::int64_t steps = layer.x.extents()[1];
  const std::int64_t length =
      layer.lengths ? layer.lengths.at<std::int64_t>(static_cast<std::size_t>(row)) : steps;
  if (length < 0 || length > steps) fail("a length of ", length, " does not fit ", steps, " steps");
  return length;
}

/// Fills one direction's part of each step's hidden state, and of the last states.
inline void run_direction(const Recurrence& layer, std::int64_t direction,
                          std::array<std::vector<double>, 3>& results) {
  const RecurrentStep step(layer, direction);
  const std::int64_t steps = layer.x.extents()[1];
  const std::int64_t width = layer.x.extents()[2];
  const std::int64_t size = layer.r.extents()[2];
  const bool backwards = direction == 1 || layer.direction == op::RecurrentDirection::reverse;
  for (std::int64_t row = 0; row < layer.x.extents()[0]; ++row) {
    const std::int64_t length = sequence_length(layer, row);
    if (length == 0) continue;
    const std::int64_t place = row * direction_count(layer.direction) + direction;
    std::vector<double> hidden = doubles_from(layer.states[0], place * size, size);
    std::vector<double> cell = doubles_from(layer.states[1], place * size, size);
    for (std::int64_t done = 0; done < length; ++done) {
      const std::int64_t time = backwards ? length - 1 - done : done;
      step.run(doubles_from(layer.x, (row * steps + time) * width, width).data(), hidden, cell);
      std::copy(hidden.begin(), hidden.end(), results[0].begin() + (place * steps + time) * size);
    }
    std::copy(hidden.begin(), hidden.end(), results[1].begin() + place * size);
    std::copy(cell.begin(), cell.end(), results[2].begin() + place * size);
  }
}

/// Each step's hidden state [N,D,T,H], and the last states [N,D,H]. The shapes must have been checked.
inline std::vector<Tensor> run_recurrence(const Recurrence& layer) {
  if (!is_floating(layer.x.element_type())) fail_element_type(layer.x.element_type());
  const Extents state{layer.x.extents()[0], direction_count(layer.direction), layer.r.extents()[2]};
  const Extents all{state[0], state[1], layer.x.extents()[1], state[2]};
  std::array<std::vector<double>, 3> values;
  for (std::size_t i = 0; i < values.size(); ++i) values[i].resize(element_count(i == 0 ? all : state));
  for (std::int64_t direction = 0; direction < state[1]; ++direction) run_direction(layer, direction, values);
  std::vector<Tensor> results(1 + state_count(layer.kind));
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] = cast(Tensor::of(i == 0 ? all : state, values[i]), layer.x.element_type());
  return results;
}

}  // namespace graft::detail::eval
