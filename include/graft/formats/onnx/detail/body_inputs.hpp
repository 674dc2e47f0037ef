#pragma once

// The ranks of a loop body's parameters. Runtimes ignore those that the body declares, so they are taken from
// the loop's operands, and hold only if every trip gives them back.

#include <graft/ops/control.hpp>
#include <graft/ops/scan.hpp>
#include <optional>
#include <span>
#include <vector>

namespace graft::onnx::detail {

struct BodyInput {
  /// What the first trip gets, without sizes.
  Type type = {};
  /// The body's output that later trips get.
  std::optional<std::size_t> back_edge = {};
  /// A Loop makes its counter and its first condition with the rank that the body declares.
  bool is_as_declared = false;
};

/// The type of an operand, or of one of its slices, without sizes.
inline Type rank_of(Node operand, bool is_sliced) {
  if (!operand) return {};
  const Shape& shape = operand.shape();
  const std::size_t lost = is_sliced ? 1 : 0;
  const bool has_rank = shape.has_rank() && shape.rank() >= lost;
  return {operand.element_type(), has_rank ? Shape::of_rank(shape.rank() - lost) : Shape::unranked()};
}

/// For the body of a call whose other operands are there. Empty unless it is a Loop or a Scan.
inline std::vector<BodyInput> body_inputs(const OpInfo& info, const void* op,
                                          std::span<const Node> operands) {
  std::vector<BodyInput> inputs;
  if (info.id == type_id<op::Loop>) {
    inputs = {{.is_as_declared = true}, {.back_edge = 0, .is_as_declared = true}};
    for (std::size_t i = 3; i < operands.size(); ++i) inputs.push_back({rank_of(operands[i], false), i - 2});
  } else if (info.id == type_id<op::Scan>) {
    const std::int64_t sequences = static_cast<const op::Scan*>(op)->num_scan_inputs;
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const bool is_state = static_cast<std::int64_t>(operands.size() - i) > sequences;
      inputs.push_back({rank_of(operands[i], !is_state), is_state ? std::optional(i - 1) : std::nullopt});
    }
  }
  return inputs;
}

inline Type parameter_type(const BodyInput& input, const Type& declared) {
  const Shape& shape = (input.is_as_declared ? declared : input.type).shape();
  const bool has_element_type = declared.element_type() != ElementType::unknown;
  return {(has_element_type ? declared : input.type).element_type(),
          shape.has_rank() ? Shape::of_rank(shape.rank()) : shape};
}

inline void forget_rank(BodyInput& input) {
  input = {Type(input.type.element_type(), Shape::unranked()), input.back_edge};
}

/// Forgets the rank of each input that a trip through `body` may change. False if all are proven.
inline bool forget_unproven_ranks(std::span<BodyInput> inputs, FuncGraph body) {
  const std::vector<Parameter> parameters = body.parameters();
  bool forgot = false;
  for (std::size_t i = 0; i < inputs.size() && i < parameters.size(); ++i) {
    const Shape& assumed = parameters[i].shape();
    const std::optional<std::size_t> back_edge = inputs[i].back_edge;
    const Node next = back_edge ? body.outputs()[*back_edge] : Node();
    if (!next || !assumed.has_rank() || next.shape().has_rank(assumed.rank())) continue;
    forget_rank(inputs[i]);
    forgot = true;
  }
  return forgot;
}

}  // namespace graft::onnx::detail
