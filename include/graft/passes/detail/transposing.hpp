#pragma once

// Orders of axes, and moving a Transpose through the calls that do not mind it.

#include <graft/eval/movement.hpp>
#include <graft/ir/any_op.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ir/detail/uses.hpp>
#include <graft/ops/axis_move.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <graft/pattern/predicates.hpp>
#include <graft/rewrite/rewriter.hpp>
#include <vector>

namespace graft::passes::detail {

/// A Transpose's order spelled out. Empty if the rank is unknown or zero.
inline Extents axis_order(Call<op::Transpose> transpose) {
  const std::vector<std::size_t> axes = permutation(transpose->perm, transpose.shape().dims().size());
  return {axes.begin(), axes.end()};
}

/// One entry of `axis_order`, for tests that run at every Transpose and so should not allocate.
inline std::int64_t source_axis(Call<op::Transpose> transpose, std::int64_t axis) {
  const auto rank = std::ssize(transpose.shape().dims());
  const std::int64_t source =
      transpose->perm.empty() ? -1 - axis : transpose->perm[static_cast<std::size_t>(axis)];
  return source < 0 ? source + rank : source;
}

/// Whether the axes that may be longer than 1 stay in order, where `source_of(axis)` is the operand's axis
/// that one of the `result` comes from.
bool moves_no_element(const Shape& result, const auto& source_of) {
  for (std::int64_t axis = 0, last = -1; axis < std::ssize(result.dims()); ++axis) {
    if (result[axis].is(1)) continue;
    const std::int64_t source = source_of(axis);
    if (source < std::exchange(last, source)) return false;
  }
  return result.has_rank();
}

inline constexpr auto keeps_element_order =
    predicate("the other axes left in order", [](Call<op::Transpose> transpose) {
      return moves_no_element(transpose.shape(),
                              [&](std::int64_t axis) { return source_axis(transpose, axis); });
    });

inline Extents undoing(const Extents& order) {
  Extents inverse(order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    inverse[static_cast<std::size_t>(order[i])] = static_cast<std::int64_t>(i);
  return inverse;
}

/// The one order that does `first`, then `second`.
inline Extents one_order(const Extents& first, Extents second) {
  for (std::int64_t& axis : second) axis = first[static_cast<std::size_t>(axis)];
  return second;
}

/// Empty unless it is a Transpose of known rank that rules may look through.
inline Extents order_of(Node node) {
  const auto transpose = node.as<op::Transpose>();
  return transpose && !node.is_interpreted() ? axis_order(transpose) : Extents();
}

/// `x` in another order, with no more calls than that takes: a Transpose that x is takes the order up. With
/// `except`, one that is there already is shared, unless it is that node.
inline Node in_order(Builder& builder, Node x, Extents order, Node except = {}) {
  if (const Extents inner = order_of(x); !inner.empty() && inner.size() == order.size()) {
    order = one_order(inner, std::move(order));
    x = x.input(0);
  }
  if (std::is_sorted(order.begin(), order.end())) return x;
  constexpr std::size_t most_searched = 128;
  for (const Node user : newest_users(x, except ? most_searched : 0)) {
    if (user != except && user.graph() == builder.graph() && order_of(user) == order) return user;
  }
  return builder.call(op::Transpose{std::move(order)}, x);
}

/// Whether an operand broadcasts alike in every order of the axes.
inline bool is_one_element(Node operand) { return !operand || operand.shape().element_count().is(1); }

/// A constant operand of a call whose axes are to take this order.
inline Node constant_in_order(Builder& builder, const Tensor& value, const Extents& order) {
  Extents aligned = value.extents();
  aligned.insert(aligned.begin(), order.size() - aligned.size(), 1);
  const std::array operands{value.reshaped(aligned).aligned()};
  return builder.constant(evaluate(op::Transpose{order}, Inputs(operands)));
}

/// An operand of the root, of a rank up to the order's, in that order.
inline Node operand_in_order(Rewriter& rewriter, Node x, const Extents& order) {
  if (x.is<Constant>()) return constant_in_order(rewriter, *x.as<Constant>(), order);
  if (const std::size_t missing = order.size() - x.shape().rank(); missing > 0)
    x = rewriter.call<op::Unsqueeze>(x, Tensor::list(first_axes(missing)));
  return in_order(rewriter, x, order, rewriter.root());
}

/// A call as it would be on operands whose axes are in another order.
class MovedCall {
 public:
  /// Nothing if its node type cannot adapt, or an operand's rank is not known.
  static std::optional<MovedCall> of(Node call, const Extents& order) {
    const OpInfo& info = call.op();
    const bool is_elementwise = has(info.traits, Traits::elementwise);
    if (call.inputs().empty() || (!is_elementwise && info.move_axes == nullptr) ||
        !(is_elementwise ? call : call.input(0)).shape().has_rank(order.size()))
      return std::nullopt;
    MovedCall moved(call, order);
    bool adapts = true;
    if (is_elementwise) moved.move_.carry_all();
    if (info.move_axes != nullptr)
      moved.op_ = AnyOp::of(call, [&](void* op) { adapts = info.move_axes(op, moved.move_); });
    for (std::size_t i = 0; adapts && i < call.inputs().size(); ++i) {
      const Node x = call.input(i);
      adapts = !moved.turns(i) || (x.shape().has_rank() && !x.type().is_quantized() &&
                                   (!x.is<Constant>() || is_computable(x.element_type())));
    }
    return adapts ? std::optional(std::move(moved)) : std::nullopt;
  }

  /// Whether that operand must be given in the new order.
  bool turns(std::size_t operand) const {
    return move_.carries(operand) && !is_one_element(call_.input(operand));
  }

  /// Whether it has one result of the same rank, and each operand broadcasts alike or has that rank.
  bool is_plain() const {
    const std::size_t rank = move_.order().size();
    for (std::size_t i = 0; i < move_.constants().size(); ++i) {
      const Node x = call_.input(i);
      if (move_.constants()[i] || (x && !move_.carries(i)) ||
          (turns(i) && !x.is<Constant>() && !x.shape().has_rank(rank)))
        return false;
    }
    return call_.shape().has_rank(rank);
  }

  /// The new call. `turned(Node)` gives an operand in the new order.
  Node build(Builder& builder, const auto& turned) const {
    std::vector<Node> operands(move_.constants().size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Tensor& constant = move_.constants()[i];
      operands[i] = constant   ? builder.constant(constant)
                    : turns(i) ? turned(call_.input(i))
                               : call_.input(i);
    }
    return op_ ? builder.call_erased(op_.info(), op_.erased(), operands) : builder.call_like(call_, operands);
  }

 private:
  MovedCall(Node call, const Extents& order) : call_(call), move_(call.inputs(), order) {}

  Node call_;
  AxisMove move_;
  /// Empty if it is the call's own.
  AnyOp op_;
};

/// Replaces each member of the root that is in use by `new_member(TupleGetItem)`.
bool replace_members(Rewriter& rewriter, const auto& new_member) {
  const Node root = rewriter.root();
  for (const Use& use : root.users()) {
    const auto item = use.user.as<op::TupleGetItem>();
    if (!item || item.graph() != root.graph())
      return rewriter.decline("the tuple is used whole, or in a body");
    rewriter.replace(item, new_member(item));
  }
  return true;
}

/// `made` does the work of `original`, so files and profiles give it that name.
inline Node labeled(Node made, Node original) {
  made.set_label(original.label());
  return made;
}

/// Runs the root on operands in another order, and puts its results back. `restored(Node)` sees each such
/// Transpose.
bool run_in_order(Rewriter& rewriter, const Extents& order, const auto& restored) {
  const Node root = rewriter.root();
  const auto moved = MovedCall::of(root, order);
  if (!moved) return rewriter.decline("the order of its axes matters");
  const Node call =
      labeled(moved->build(rewriter, [&](Node x) { return operand_in_order(rewriter, x, order); }), root);
  const auto put_back = [&](Node result) {
    if (!result.shape().has_rank(order.size())) return result;
    const Node transpose = rewriter.call(op::Transpose{undoing(order)}, result);
    restored(transpose);
    return transpose;
  };
  if (!root.type().is_tuple()) return rewriter.replace(put_back(call));
  return replace_members(rewriter,
                         [&](Call<op::TupleGetItem> item) { return put_back(rewriter.call(*item, call)); });
}

}  // namespace graft::passes::detail
