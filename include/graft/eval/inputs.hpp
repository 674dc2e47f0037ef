#pragma once

// What an evaluator is written with. It is a free function in its node type's namespace:
//
//     Tensor evaluate(const Scale& scale, Inputs x);
//
// For a node type whose result is a tuple it returns a std::vector<Tensor>.

#include <graft/ir/detail/edits.hpp>
#include <span>
#include <vector>

namespace graft {

/// A call's operands as aligned tensors, which an evaluator takes. An evaluator is a free function in its
/// node type's namespace:
///
///     Tensor evaluate(const Scale& scale, Inputs x);
///
/// For a node type with several results it returns a `std::vector<Tensor>`.
class Inputs {
 public:
  Inputs() = default;
  explicit Inputs(std::span<const Tensor> tensors) : tensors_(tensors) {}

  std::size_t size() const { return tensors_.size(); }
  auto begin() const { return tensors_.begin(); }
  auto end() const { return tensors_.end(); }

  /// No tensor for an operand that is omitted, or past the last.
  const Tensor& operator[](std::size_t index) const {
    static const Tensor omitted;
    return index < size() ? tensors_[index] : omitted;
  }

 private:
  std::span<const Tensor> tensors_;
};

namespace detail::eval {

/// Tensors posing as constants of no graph, so that inference can look at them.
class TensorsAsOperands {
 public:
  [[gnu::noinline]] explicit TensorsAsOperands(Inputs tensors)
      : nodes_(tensors.size()), edges_(tensors.size()) {
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (!tensors[i]) continue;
      NodeData& node = nodes_[i];
      node.kind = NodeKind::constant;
      node.op = &constant_info;
      node.op_id = constant_info.id;
      node.type = Type::of(tensors[i]);
      node.payload = const_cast<Tensor*>(&tensors[i]);
      edges_[i].value = &node;
    }
  }

  TensorsAsOperands(const TensorsAsOperands&) = delete;
  TensorsAsOperands& operator=(const TensorsAsOperands&) = delete;
  [[gnu::noinline]] ~TensorsAsOperands() = default;

  Operands operands() const { return Operands(edges_); }

 private:
  std::vector<NodeData> nodes_;
  std::vector<Edge> edges_;
};

[[gnu::noinline]] inline void check_arity(std::string_view name, Arity arity, Inputs x) {
  if (!arity.allows(x.size())) fail_arity({.name = name, .arity = arity}, x.size());
  for (std::size_t i = 0; i < arity.min; ++i) {
    if (!x[i]) fail("operand ", i, " of ", name, " cannot be omitted");
  }
}

/// Throws if no tensor can have the type's shape.
[[gnu::noinline]] inline Extents extents_of(const Type& type) {
  auto extents = type.shape().extents();
  if (!extents) fail("the operands give a result of ", type, ", which no tensor can have");
  element_count(*extents);
  return std::move(*extents);
}

}  // namespace detail::eval

/// The type that the node type's `infer` gives for these tensors. It throws if they do not fit.
template <NodeType Op>
Type result_type(const Op& op, Inputs x) {
  detail::eval::check_arity(short_name<Op>, Op::arity, x);
  return op.infer(detail::eval::TensorsAsOperands(x).operands());
}

/// The sizes of `result_type(op, x)`.
template <NodeType Op>
Extents result_extents(const Op& op, Inputs x) {
  return detail::eval::extents_of(result_type(op, x));
}

}  // namespace graft
