#pragma once

// Adding zero turns -0 into +0. The two compare equal, but a division by them gives opposite infinities.

#include <cmath>
#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/convolution.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/passes/detail/queries.hpp>
#include <unordered_set>
#include <vector>

namespace graft::passes::detail {

/// Whether adding or subtracting the constant operand turns -0 into +0: in every element, or else in any.
inline bool clears_zero_sign(Node sum, bool everywhere) {
  const auto term = sum.input(sum.is<op::Sub>() || sum.input(1).is<Constant>() ? 1 : 0).as<Constant>();
  if (!term || !is_floating(term.element_type()) || !is_computable(term.element_type())) return false;
  for (std::size_t i = 0; i < term->size(); ++i) {
    const double value = term->at(i);
    const bool clears = value != 0 || std::signbit(value) == sum.is<op::Sub>();
    if (clears != everywhere) return clears;
  }
  return everywhere;
}

/// The sign of a sum of zeros depends on how a kernel starts it, so no model can rely on it.
inline bool is_long_sum(Node call) {
  return is_call_of<op::MatMul, op::Gemm, op::Conv, op::ConvTranspose, op::ReduceSum, op::ReduceMean,
                    op::LayerNormalization, op::InstanceNormalization>(call);
}

/// Whether the result may differ in more than the sign of a zero.
inline bool tells_zeros_apart(const Use& use) {
  const Node user = use.user;
  if (user.is<op::Return>()) return user.graph().parent().has_value();
  if (user.is<op::Pow>()) {
    const auto exponent = user.input(1).as<Constant>();
    return use.index == 0 && !(exponent && exponent->size() == 1 && exponent->at(0) >= 0);
  }
  if (is_call_of<op::Div, op::FloorDiv>(user)) return use.index == 1;
  // Unknown operators and loops may do anything.
  return is_call_of<op::Reciprocal, op::Rsqrt>(user) || user.element_type() == ElementType::string ||
         (has(user.op().traits, Traits::unrepeatable) && !user.is<op::Dropout>());
}

inline bool passes_zero_sign_on(Node call) {
  if (is_call_of<op::Add, op::Sub>(call)) return !clears_zero_sign(call, true);
  const ElementType type = call.element_type();
  return (is_floating(type) || type == ElementType::unknown) && !is_long_sum(call) &&
         !is_call_of<op::Abs, op::Exp, op::Log, op::Cos, op::Sigmoid, op::Softmax>(call);
}

/// For a call that adds or subtracts zeros. True also if too much lies downstream to tell.
inline bool zero_sign_matters(Node sum) {
  constexpr std::size_t most_uses = 256;
  if (!clears_zero_sign(sum, false) || is_long_sum(sum.input(0)) || is_long_sum(sum.input(1))) return false;
  std::vector<Node> pending{sum};
  std::unordered_set<Node> seen;
  for (std::size_t uses = 0; !pending.empty();) {
    const Node value = pending.back();
    pending.pop_back();
    uses += value.use_count();
    if (uses > most_uses) return true;
    for (const Use& use : value.users()) {
      if (tells_zeros_apart(use)) return true;
      if (seen.insert(use.user).second && passes_zero_sign_on(use.user)) pending.push_back(use.user);
    }
  }
  return false;
}

}  // namespace graft::passes::detail
