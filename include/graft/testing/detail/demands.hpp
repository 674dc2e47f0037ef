#pragma once

// The sizes that the weights after a value ask of it.

#include <algorithm>
#include <graft/ops/convolution.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/testing/detail/namespace.hpp>
#include <vector>

namespace graft::testing::detail {

struct Demand {
  /// A negative one counts from the end.
  std::int64_t axis;
  std::int64_t size;
  /// Whether a size of 1 would do as well.
  bool broadcasts = false;
};

inline void add_demands(const Use& use, std::vector<Demand>& demands) {
  const auto add = [&](std::int64_t axis, const Dim& size, bool broadcasts) {
    if (size.is_constant() && !(broadcasts && size.is(1)))
      demands.push_back({axis, *size.constant(), broadcasts});
  };
  const Node other = use.user.input(use.index == 0 ? 1 : 0);
  if (!other) return;
  const Shape& shape = other.shape();
  if (has(use.user.op().traits, Traits::elementwise)) {
    for (std::int64_t axis = -std::ssize(shape.dims()); axis < 0; ++axis) add(axis, shape[axis], true);
  }
  if (use.index != 0) return;
  if (use.user.is<op::MatMul>()) add(-1, shape[-2], false);
  if (const auto gemm = use.user.as<op::Gemm>())
    add(gemm->trans_a ? 0 : 1, shape[gemm->trans_b ? 1 : 0], false);
  if (const auto conv = use.user.as<op::Conv>()) add(1, shape[1] * conv->group, false);
}

/// Whether the user's result has this operand's sizes.
inline bool passes_on_sizes(const Use& use) {
  const Shape& shape = use.user.input(use.index).shape();
  const auto is_unknown = [](const Dim& dim) { return dim.is_unknown(); };
  if (shape.has_rank() && std::none_of(shape.dims().begin(), shape.dims().end(), is_unknown))
    return use.user.shape() == shape;
  const Operands operands = use.user.inputs();
  return has(use.user.op().traits, Traits::elementwise) &&
         std::all_of(operands.begin(), operands.end(), [&](Node other) {
           return !other || other == operands[use.index] || other.shape().element_count().is(1);
         });
}

/// Those of the value's users, and of theirs for a few steps that keep its shape. They are hints: a graph may
/// ask for more.
inline std::vector<Demand> demands_on(Node value) {
  constexpr std::size_t most_values = 8;
  std::vector<Demand> demands;
  std::vector<Node> values{value};
  for (std::size_t next = 0; next < values.size(); ++next) {
    for (const Use& use : values[next].users()) {
      // A branch need fit only when it is taken.
      if (use.user.graph() != value.graph()) continue;
      add_demands(use, demands);
      if (values.size() < most_values && passes_on_sizes(use)) values.push_back(use.user);
    }
  }
  return demands;
}

}  // namespace graft::testing::detail
