#pragma once

// Layers that take indices, or give them.

#include <graft/formats/openvino/detail/hooks.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/scatter.hpp>
#include <graft/ops/selection.hpp>

namespace graft::openvino {
namespace detail {

/// Version 5 merges the batch axes into one.
inline bool encode_gather_nd(Encoding& out) {
  Layer& layer = out.plain();
  if (out.attributes<op::GatherND>().batch_dims > 1) layer.version = 8;
  return true;
}

/// In the order of op::ScatterReduction, whose `mean` is not written.
inline constexpr std::array<std::string_view, 5> reduction_names{"none", "sum", "prod", "max", "min"};

inline std::optional<op::ScatterReduction> scatter_reduction(const Decoding& in) {
  for (std::size_t i = 0; i < reduction_names.size(); ++i) {
    if (in.data().is("reduction", reduction_names[i], "none")) return static_cast<op::ScatterReduction>(i);
  }
  return std::nullopt;
}

/// Reductions and negative indices came with the `later` version.
inline bool add_scatter(Encoding& out, op::ScatterReduction reduction, int earlier, int later) {
  if (reduction == op::ScatterReduction::mean) return false;
  Layer& layer = out.plain();
  const bool reduces = reduction != op::ScatterReduction::none;
  layer.version = reduces ? later : version_for_signs(out, out.operand(1), {earlier, later}, later);
  if (layer.version == later) {
    layer.set("reduction", reduction_names.at(static_cast<std::size_t>(reduction)));
  } else {
    layer.data = {};
  }
  return true;
}

template <class Op>
Node decode_scatter(Decoding& in) {
  std::optional<Op> scatter = in.attributes<Op>();
  const auto reduction = scatter_reduction(in);
  if (!scatter || !reduction) return {};
  scatter->reduction = *reduction;
  return in.call(*scatter, in.operands());
}

inline bool encode_top_k(Encoding& out) {
  const op::TopK& top = out.attributes<op::TopK>();
  // Only version 11 promises that the lower index wins a tie.
  out.add("TopK", 11, {out.operand(0), out.as_scalar(out.operand(1))})
      .set("axis", top.axis)
      .set("mode", top.largest ? "max" : "min")
      .set("sort", "value")
      .set("index_element_type", ElementType::i64)
      .set("stable", true);
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::GatherElements>{.name = "GatherElements", .versions = {6}};

template <>
inline constexpr Row row<op::GatherND>{.name = "GatherND",
                                       .versions = {5, 8},
                                       .decode =
                                           [](Decoding& in) {
                                             return in.version() == 8 || in.data().get("batch_dims", 0) <= 1
                                                        ? in.plain()
                                                        : in.decline("with batch axes merged");
                                           },
                                       .encode = detail::encode_gather_nd};

template <>
inline constexpr Row row<op::ScatterElements>{
    .name = "ScatterElementsUpdate",
    .versions = {3, 12},
    .differences = {constant_input("axis", 3), ignored("reduction"), fixed("use_init_val", "true")},
    .decode = detail::decode_scatter<op::ScatterElements>,
    .encode = [](Encoding& out) {
      return detail::add_scatter(out, out.attributes<op::ScatterElements>().reduction, 3, 12);
    }};

template <>
inline constexpr Row row<op::ScatterND>{.name = "ScatterNDUpdate",
                                        .versions = {4, 15},
                                        .differences = {ignored("reduction")},
                                        .decode = detail::decode_scatter<op::ScatterND>,
                                        .encode = [](Encoding& out) {
                                          return detail::add_scatter(
                                              out, out.attributes<op::ScatterND>().reduction, 4, 15);
                                        }};

template <>
inline constexpr Row row<op::NonZero>{
    .name = "NonZero", .versions = {3}, .differences = {fixed("output_type", "i64")}};

template <>
inline constexpr Row row<op::TopK>{.name = "TopK", .decode = never_read, .encode = detail::encode_top_k};

}  // namespace graft::openvino
