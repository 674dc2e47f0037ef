#pragma once

// Standard operators that come down to working out indices, and then gathering or scattering.

#include <graft/legalize/detail/definitions/unknown_call.hpp>

namespace graft::legal::detail {

/// An attribute with `count` numbers from `least` up, which are small enough for products of two.
inline Extents window_attribute(UnknownCall& call, std::string_view name, std::size_t count,
                                std::int64_t least) {
  Extents list = call.attribute(name, Extents(count, least));
  const auto is_wrong = [&](std::int64_t one) { return one < least || one > INT32_MAX; };
  if (list.size() != count || std::any_of(list.begin(), list.end(), is_wrong))
    undefined("with this attribute ", quote(name));
  return list;
}

inline Extents total_padding(const Extents& pads) {
  Extents totals(pads.size() / 2);
  for (std::size_t i = 0; i < totals.size(); ++i) totals[i] = pads[i] + pads[i + totals.size()];
  return totals;
}

inline Node zeros_like(Builder& b, Node value, Node sizes) {
  return b.call<op::Expand>(b.call<op::CastLike>(Tensor::scalar(0.0F), value), sizes);
}

inline Node product_of(Builder& b, Node sizes) { return b.call<op::ReduceProd>(sizes); }

/// Adds each column's elements to their places in the padded image.
inline Results col2im(Builder& b, UnknownCall& call) {
  const auto axes = static_cast<std::size_t>(static_size(call.of_rank(1, 1), 0));
  if (axes > 16) undefined("with ", axes, " spatial axes");
  const Extents strides = window_attribute(call, "strides", axes, 1),
                dilations = window_attribute(call, "dilations", axes, 1),
                pads = window_attribute(call, "pads", 2 * axes, 0);
  const Node padded = b.call<op::Add>(call[1], ints(total_padding(pads))), block = call.of_rank(2, 1);
  const Node reach = b.call<op::Add>(b.call<op::Mul>(b.call<op::Sub>(block, 1), ints(dilations)), 1);
  const Node blocks = b.call<op::Add>(b.call<op::Div>(b.call<op::Sub>(padded, reach), ints(strides)), 1);
  Node places = b.scalar(ElementType::i64, 0);
  Extents crops(2 * axes + 4);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto entry = [&](Node list) {
      return b.call<op::Gather>(list, Tensor::scalar(static_cast<std::int64_t>(axis)));
    };
    const auto steps = [&](Node counts, std::int64_t step, std::size_t own) {
      Extents layout(2 * axes, 1);
      layout[own] = -1;
      return reshaped(b, b.call<op::Mul>(counting_to(b, entry(counts)), step), layout);
    };
    const Node along =
        plus(b, steps(block, dilations[axis], axis), steps(blocks, strides[axis], axes + axis));
    places = plus(b, b.call<op::Mul>(places, entry(padded)), along);
    crops[2 + axis] = -pads[axis];
    crops[4 + axes + axis] = -pads[axes + axis];
  }
  const Node taps = product_of(b, block);
  const Node leading =
      b.call<op::Div>(b.call(op::Shape{0, 2}, call.of_rank(0, 3)), b.call(op::Concat{0}, ints({1}), taps));
  const auto sizes = [&](Node last) { return b.call(op::Concat{0}, leading, last); };
  const Node layout = sizes(b.call<op::Mul>(taps, product_of(b, blocks)));
  const op::Reshape reshape{.allowzero = true};
  const Node sums = b.call(
      op::ScatterElements{2, op::ScatterReduction::add}, zeros_like(b, call[0], sizes(product_of(b, padded))),
      b.call<op::Expand>(reshaped(b, places, {-1}), layout), b.call(reshape, call[0], layout));
  return {b.call<op::Pad>(b.call(reshape, sums, sizes(padded)), ints(crops))};
}

/// Not with a shape as an operand, for which ONNX and ONNX Runtime count the indices differently.
inline Results max_unpool(Builder& b, UnknownCall& call) {
  if (known_rank(call[0]) < 3 || call.find("kernel_shape") == nullptr) undefined("without a window");
  const std::size_t axes = known_rank(call[0]) - 2;
  Extents strides = window_attribute(call, "strides", axes, 1),
          growth = window_attribute(call, "kernel_shape", axes, 1);
  const Extents padding = total_padding(window_attribute(call, "pads", 2 * axes, 0));
  for (std::size_t i = 0; i < axes; ++i) growth[i] -= strides[i] + padding[i];
  strides.insert(strides.begin(), 2, 1);
  growth.insert(growth.begin(), 2, 0);
  const Node sizes =
      b.call<op::Add>(b.call<op::Mul>(b.call<op::Shape>(call[0]), ints(strides)), ints(growth));
  const Node flat = b.call<op::ScatterElements>(zeros_like(b, call[0], product_of(b, sizes)),
                                                reshaped(b, call[1], {-1}), reshaped(b, call[0], {-1}));
  return {b.call(op::Reshape{.allowzero = true}, flat, sizes)};
}

/// A list in rising order, and where each element was. Equal ones keep their order.
inline std::pair<Node, Node> sorted_list(Builder& b, Node list) {
  const Node tuple = b.call(op::TopK{.largest = false}, list, b.call<op::Shape>(list));
  return {b.element(tuple, 0), b.element(tuple, 1)};
}

inline Results unique_elements(Builder& b, UnknownCall& call) {
  if (call.find("axis") != nullptr && known_rank(call[0]) != 1) undefined("along an axis");
  normalize_axis(call.integer("axis"), 1);
  const auto [rising, origins] = sorted_list(b, reshaped(b, call[0], {-1}));
  const Node places = counting_to(b, size_along(b, rising, 0));
  const Node repeats = b.call<op::Equal>(rising, b.call<op::Gather>(rising, b.call<op::Sub>(places, 1)));
  const Node is_first = b.call<op::Or>(b.call<op::Equal>(places, 0), b.call<op::Not>(repeats));
  const Node starts = b.call<op::Compress>(places, is_first);
  const Node ends = part_of(b, b.call(op::Concat{0}, starts, b.call<op::Shape>(rising)), 0, 1, INT64_MAX);
  const Node runs = b.call<op::Sub>(b.call<op::CumSum>(in_type(b, is_first, ElementType::i64), 0), 1);
  Results results{b.call<op::Gather>(rising, starts), b.call<op::Gather>(origins, starts),
                  b.call<op::ScatterElements>(runs, origins, runs), b.call<op::Sub>(ends, starts)};
  if (call.attribute("sorted", true)) return results;
  const auto [firsts, order] = sorted_list(b, results[1]);
  return {b.call<op::Gather>(results[0], order), firsts,
          b.call<op::Gather>(sorted_list(b, order).second, results[2]),
          b.call<op::Gather>(results[3], order)};
}

/// Each row meets every group, and the wanted products are picked. That copies no weights for each row.
inline Results grouped_matmul(Builder& b, UnknownCall& call) {
  const Node weights = with_last_axes_swapped(b, call.of_rank(1, 3), call.integer("transB") != 0);
  const Node products = b.call(op::Transpose{{1, 0, 2}}, b.call<op::MatMul>(call.of_rank(0, 2), weights));
  const Node groups = with_unit_axes(b, in_type(b, call.of_rank(2, 2), ElementType::i64), {2});
  return {b.call(op::GatherND{1}, plus(b, products, call.optional(3)), groups)};
}

inline constexpr Definition indexed_definitions[] = {
    {"", "Col2Im", col2im, 18, checked_opset},
    {"", "MaxUnpool", max_unpool, 9, checked_opset},
    {"", "Unique", unique_elements, 11, checked_opset},
    {"", "GroupedMatMul", grouped_matmul, 29, checked_opset},
};

}  // namespace graft::legal::detail
