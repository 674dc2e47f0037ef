#pragma once

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/cumulative.hpp>
#include <graft/ops/reduction.hpp>

namespace graft::openvino {
namespace detail {

/// The layer always has axes, and an empty list reduces nothing.
inline std::optional<Input> reduced_axes_input(const Encoding& out, bool noop_with_empty_axes) {
  const Node axes = out.operand(1);
  const Dim count = axes ? axes.shape().element_count() : 0;
  if (axes && (noop_with_empty_axes || at_most(1, count) == Truth::yes)) return axes;
  if (noop_with_empty_axes) return Tensor::list(Extents());
  const Shape& shape = out.operand(0).shape();
  if (!count.is(0) || !shape.has_rank()) return std::nullopt;
  return Tensor::list(first_axes(shape.rank()));
}

inline bool encode_reduction(Encoding& out, bool noop_with_empty_axes) {
  const auto axes = reduced_axes_input(out, noop_with_empty_axes);
  if (!axes) return false;
  Layer& layer = out.plain({out.operand(0), *axes});
  if (out.node().element_type() != ElementType::boolean) return true;
  if (layer.type != "ReduceMin" && layer.type != "ReduceMax") return false;
  layer.type = layer.type == "ReduceMin" ? "ReduceLogicalAnd" : "ReduceLogicalOr";
  return true;
}

inline Node decode_cumulative_sum(Decoding& in) {
  const Node axis = in.optional_input(1) ? in.input(1) : in.scalar(ElementType::i64, 0);
  return in.call(*in.attributes<op::CumSum>(), in.input(0), axis);
}

inline bool encode_cumulative_sum(Encoding& out) {
  out.plain({out.operand(0), out.as_scalar(out.operand(1))});
  return true;
}

template <class Op>
constexpr Row reduction_row(int version = 1, std::string_view of_booleans = {}) {
  return {.name = Op::name,
          .versions = {version},
          .differences = {renamed("keepdims", "keep_dims"), ignored("noop_with_empty_axes")},
          .decode = [](Decoding& in) -> Node {
            return in.call(Op{in.data().get("keep_dims", false), true}, in.input(0), in.input(1));
          },
          .encode =
              [](Encoding& out) { return encode_reduction(out, out.attributes<Op>().noop_with_empty_axes); },
          .other_name = of_booleans};
}

}  // namespace detail

template <>
inline constexpr Row row<op::ReduceMean> = detail::reduction_row<op::ReduceMean>();
template <>
inline constexpr Row row<op::ReduceSum> = detail::reduction_row<op::ReduceSum>();
template <>
inline constexpr Row row<op::ReduceProd> = detail::reduction_row<op::ReduceProd>();
template <>
inline constexpr Row row<op::ReduceMin> = detail::reduction_row<op::ReduceMin>(1, "ReduceLogicalAnd");
template <>
inline constexpr Row row<op::ReduceMax> = detail::reduction_row<op::ReduceMax>(1, "ReduceLogicalOr");
template <>
inline constexpr Row row<op::ReduceL1> = detail::reduction_row<op::ReduceL1>(4);
template <>
inline constexpr Row row<op::ReduceL2> = detail::reduction_row<op::ReduceL2>(4);

template <>
inline constexpr Row row<op::CumSum>{.name = "CumSum",
                                     .versions = {3},
                                     .decode = detail::decode_cumulative_sum,
                                     .encode = detail::encode_cumulative_sum};

}  // namespace graft::openvino
