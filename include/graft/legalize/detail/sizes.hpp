#pragma once

// Sizes and places as values in the graph. They are constants wherever they are known.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/recurrent_building.hpp>

namespace graft::legal::detail {

/// The earliest value on the way to x that has the size of this axis, and its axis. Calls that read sizes
/// there are alike, and so are shared.
inline std::pair<Node, std::int64_t> origin_of_size(Node x, std::int64_t axis) {
  for (const Dim size = x.shape()[axis]; x.kind() == NodeKind::call;) {
    const Node later = x;
    for (const Node operand : later.inputs()) {
      if (x != later || !operand || operand.graph() != later.graph() || operand.is<Body>() ||
          operand.type().is_tuple())
        continue;
      const std::vector<Dim>& dims = operand.shape().dims();
      const auto found =
          std::ranges::find_if(dims, [&](const Dim& dim) { return equal(dim, size) == Truth::yes; });
      if (found != dims.end()) std::tie(x, axis) = std::pair(operand, found - dims.begin());
    }
    if (x == later) break;
  }
  return {x, static_cast<std::int64_t>(normalize_axis(axis, x.shape().rank()))};
}

/// As an i64 scalar.
inline Node size_of_axis(Builder& b, Node x, std::int64_t axis) {
  if (const auto size = x.shape()[axis].constant()) return b.constant(Tensor::scalar(*size));
  const auto [origin, its_axis] = origin_of_size(x, axis);
  return b.call<op::Gather>(b.call<op::Shape>(origin), Tensor::scalar(its_axis));
}

/// Those of the axes from `start` up to `end`, as a list.
inline Node sizes_of_axes(Builder& b, Node x, std::int64_t start, std::int64_t end) {
  const std::vector<Dim>& dims = x.shape().dims();
  const auto known = Shape(std::vector(dims.begin() + start, dims.begin() + end)).extents();
  return known ? Node(b.constant(ints(*known))) : b.call(op::Shape{start, end}, x);
}

inline Node all_sizes(Builder& b, Node x) { return sizes_of_axes(b, x, 0, std::ssize(x.shape().dims())); }

/// Empty lists are left out.
inline Node one_list(Builder& b, std::vector<Node> parts) {
  for (Node& part : parts) part = part.shape().has_rank(0) ? with_unit_axis(b, part, 0) : part;
  const Node first = parts.at(0);
  std::erase_if(parts, [](Node part) { return part.shape()[0].is(0); });
  return parts.empty() ? first : parts.size() == 1 ? parts[0] : b.call(op::Concat{0}, parts);
}

/// Here a size of 0 is no copy.
inline Node with_sizes(Builder& b, Node x, Node sizes) {
  const auto known = known_integers(sizes);
  return b.call(op::Reshape{!known || std::ranges::count(*known, 0) != 0}, x, sizes);
}

/// 0, 1, 2 and so on along an axis of x, laid out to broadcast against it.
inline Node places_along(Builder& b, Node x, std::int64_t axis) {
  Extents layout(axes_from(axis, x).size(), 1);
  layout[0] = -1;
  const Node all = b.call<op::Range>(0, size_of_axis(b, x, axis), 1);
  return layout.size() == 1 ? all : b.call<op::Reshape>(all, ints(layout));
}

/// Indices as i64, with the negative ones counted from the end.
inline Node from_start(Builder& b, Node indices, Node size) {
  return b.call<op::Mod>(in_type(b, indices, ElementType::i64), size);
}

/// Whether sizes, places and constants alone make it, and so it fits 32 bits and, without a difference, is
/// not negative.
inline bool is_made_of_sizes(Node x, bool may_be_negative, int depth = 24) {
  if (!is_integral(x.element_type()) || depth == 0) return false;
  if (const auto constant = x.as<Constant>()) {
    const std::vector<double> all = constant->to_vector<double>();
    return std::ranges::all_of(
        all, [=](double one) { return one >= (may_be_negative ? -INT32_MAX : 0) && one <= INT32_MAX; });
  }
  const auto holds = [=](Node operand) { return is_made_of_sizes(operand, may_be_negative, depth - 1); };
  if (is_call_of<op::Shape, op::ov::ShapeOf, op::Size, op::ArgMax, op::ArgMin, op::NonZero>(x)) return true;
  if (const auto item = x.as<op::TupleGetItem>())
    return item->index == 1 && is_call_of<op::TopK, op::ov::TopK>(x.input(0));
  if (const auto mod = x.as<op::Mod>()) return !mod->fmod && holds(x.input(1));
  if (x.is<op::Range>())
    return holds(x.input(0)) && holds(x.input(2)) && (!may_be_negative || holds(x.input(1)));
  if (x.is<op::Cast>()) return bit_width(x.element_type()) >= 32 && holds(x.input(0));
  if (x.is<op::Where>()) return holds(x.input(1)) && holds(x.input(2));
  if (is_call_of<op::Reshape, op::Squeeze, op::Unsqueeze, op::Gather, op::Slice, op::StridedSlice, op::Expand,
                 op::ov::Broadcast, op::Transpose, op::ReduceProd>(x))
    return holds(x.input(0));
  return (is_call_of<op::Add, op::Mul, op::Div, op::Min, op::Max, op::Concat>(x) ||
          (may_be_negative && is_call_of<op::Sub, op::Neg>(x))) &&
         std::all_of(x.inputs().begin(), x.inputs().end(), holds);
}

}  // namespace graft::legal::detail
