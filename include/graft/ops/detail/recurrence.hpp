#pragma once

// What the recurrent node types of ONNX and OpenVINO share: kinds of cell, and activations by name.

#include <algorithm>
#include <array>
#include <graft/ops/detail/checks.hpp>
#include <string>
#include <string_view>

namespace graft::detail::ops {

enum class CellKind : std::uint8_t { rnn, gru, lstm };

constexpr std::int64_t gate_count(CellKind kind) {
  return kind == CellKind::lstm ? 4 : kind == CellKind::gru ? 3 : 1;
}

/// The hidden state, and an LSTM's cell state.
constexpr std::size_t state_count(CellKind kind) { return kind == CellKind::lstm ? 2 : 1; }

/// As many as one direction takes.
inline std::vector<std::string> default_activations(CellKind kind) {
  if (kind == CellKind::rnn) return {"tanh"};
  if (kind == CellKind::gru) return {"sigmoid", "tanh"};
  return {"sigmoid", "tanh", "tanh"};
}

struct GateFunction {
  enum class Kind : std::uint8_t {
    sigmoid,
    tanh,
    relu,
    softsign,
    softplus,
    leaky_relu,
    thresholded_relu,
    elu,
    affine,
    scaled_tanh,
    hard_sigmoid
  };

  std::string_view name;
  Kind kind = Kind::tanh;
  /// Set for those that the function has.
  std::optional<float> alpha = {};
  std::optional<float> beta = {};
};

inline constexpr std::array<GateFunction, 11> gate_functions{{
    {"sigmoid", GateFunction::Kind::sigmoid},
    {"tanh", GateFunction::Kind::tanh},
    {"relu", GateFunction::Kind::relu},
    {"softsign", GateFunction::Kind::softsign},
    {"softplus", GateFunction::Kind::softplus},
    {"leakyrelu", GateFunction::Kind::leaky_relu, 0.01F},
    {"thresholdedrelu", GateFunction::Kind::thresholded_relu, 1.0F},
    {"elu", GateFunction::Kind::elu, 1.0F},
    {"affine", GateFunction::Kind::affine, 1.0F, 0.0F},
    {"scaledtanh", GateFunction::Kind::scaled_tanh, 1.0F, 1.0F},
    {"hardsigmoid", GateFunction::Kind::hard_sigmoid, 0.2F, 0.5F},
}};

/// Whatever the case of the name. Null if there is none.
inline const GateFunction* find_gate_function(std::string_view name) {
  const auto same_letter = [](char any_case, char lower) {
    return any_case == lower || any_case == lower - 32;
  };
  for (const GateFunction& function : gate_functions) {
    if (std::equal(name.begin(), name.end(), function.name.begin(), function.name.end(), same_letter))
      return &function;
  }
  return nullptr;
}

/// An omitted operand passes.
inline void require_recurrent_shape(Node operand, const Shape& wanted, const char* role) {
  if (operand && equal(operand.shape(), wanted) == Truth::no)
    fail(role, " must have shape ", wanted, ", but is ", operand.type());
}

/// The element type of all operands but the lengths.
inline ElementType recurrent_element_type(Operands x, std::size_t lengths_index) {
  ElementType common = ElementType::unknown;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const ElementType type = x[i] && i != lengths_index ? x[i].element_type() : ElementType::unknown;
    if (common == ElementType::unknown) common = type;
    if (type != ElementType::unknown && type != common)
      fail("operands of types ", common, " and ", type, " do not mix");
  }
  return common;
}

inline Dim checked_hidden_size(const Dim& size) {
  if (at_most(1, size) == Truth::no) fail("the hidden size is ", size);
  return size;
}

/// (all steps, last state...)
inline Type recurrent_results(CellKind kind, const Type& steps, const Type& state) {
  std::vector<Type> results(1 + state_count(kind), state);
  results[0] = steps;
  return Type::tuple(std::move(results));
}

}  // namespace graft::detail::ops
