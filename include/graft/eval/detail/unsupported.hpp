#pragma once

// The one line that refuses all calls which cannot be run.

#include <algorithm>
#include <array>
#include <graft/eval/detail/cast.hpp>
#include <graft/ir/basic_ops.hpp>
#include <graft/ir/detail/file_names.hpp>
#include <graft/ops/conversion.hpp>
#include <map>
#include <string>
#include <vector>

namespace graft::detail::eval {

/// The first type among a call's operands and results that graft stores but does no arithmetic in, such as
/// strings and 8-bit floats, or else `unknown`.
inline ElementType storage_only_type(Node call) {
  ElementType found = ElementType::unknown;
  const auto look_at = [&](const Type& type) {
    if (found == ElementType::unknown && !is_computable(type.element_type())) found = type.element_type();
  };
  for (const Node operand : call.inputs()) {
    if (operand) look_at(operand.type());
  }
  look_at(call.type());
  for (const Type& member : call.type().members()) look_at(member);
  return found;
}

/// One zero in place of each operand, in its type and rank. Short constants, such as axes, stay.
inline std::vector<Tensor> miniature_operands(Node call) {
  alignas(16) static constexpr std::array<std::byte, 16> zeros{};
  std::vector<Tensor> operands;
  for (const Node operand : call.inputs()) {
    Tensor& miniature = operands.emplace_back();
    if (!operand || operand.element_type() == ElementType::unknown) continue;
    const ElementType type = operand.element_type();
    const auto constant = operand.as<Constant>();
    const auto bytes = static_cast<std::size_t>(type == ElementType::string ? 4 : (bit_width(type) + 7) / 8);
    miniature = constant && is_integral(type) && constant->size() <= Type::max_values
                    ? *constant
                    : Tensor::share(type, Extents(operand.shape().dims().size(), 1),
                                    std::span(zeros).first(bytes), nullptr);
  }
  return operands;
}

/// Whether it is a Dropout that is sure to leave its result to chance.
inline bool drops_at_random(Node call) {
  if (!call.is<op::Dropout>()) return false;
  const auto is_nonzero = [](Constant x) {
    return x && is_computable(x->element_type()) && x->size() == 1 && x->at(0) != 0;
  };
  return is_nonzero(call.input(2).as<Constant>()) &&
         (!call.input(1) || is_nonzero(call.input(1).as<Constant>()));
}

/// "'Resize' at opset 6"
inline std::string unsupported_operator(Node call) {
  std::string reason;
  if (const auto opaque = call.as<op::Opaque>()) {
    reason = opaque->reason;
  } else if (drops_at_random(call)) {
    reason = "in training mode";
  } else if (const ElementType type = storage_only_type(call); type != ElementType::unknown) {
    reason = cat("with elements of type ", type);
  }
  return cat(quote(name_in_file(call)), reason.empty() ? "" : " ", reason);
}

inline Error missing_evaluator(Node call) {
  return {as_in_file(call), cat("there is no evaluator for operator ", unsupported_operator(call))};
}

/// Converts to true once it holds a call.
class UnsupportedCalls {
 public:
  void add(Node call) { calls_.emplace(call.id(), call); }

  explicit operator bool() const { return !calls_.empty(); }

  /// Groups the calls by operator and reason, in the order of the file.
  friend Error missing_evaluator(const UnsupportedCalls& unsupported);

 private:
  /// By node id, since a body with several users is met more than once.
  std::map<std::uint32_t, Node> calls_;
};

inline Error missing_evaluator(const UnsupportedCalls& unsupported) {
  if (unsupported.calls_.size() == 1) return missing_evaluator(unsupported.calls_.begin()->second);
  std::map<std::string, std::size_t> counts;
  std::vector<Node> firsts;
  for (const auto& [id, call] : unsupported.calls_) {
    if (++counts[unsupported_operator(call)] == 1) firsts.push_back(call);
  }
  std::string list;
  for (const Node first : firsts) {
    const std::string group = unsupported_operator(first);
    const std::size_t count = counts[group];
    list += cat(list.empty() ? "" : "; ", group, count == 1 ? " (at " : cat(" (", count, " times, first at "),
                place_of_call(first), ")");
  }
  return Error(cat("there is no evaluator for operator", firsts.size() == 1 ? " " : "s ", list));
}

}  // namespace graft::detail::eval
