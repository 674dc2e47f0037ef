#pragma once

#include <algorithm>
#include <graft/formats/openvino/row.hpp>
#include <graft/ops/ov/normalization.hpp>

namespace graft::openvino {
namespace detail {

/// The runtime takes from `reduction_axes` only whether the channels are among them.
inline bool runtime_honours_axes(const op::ov::MVN2& mvn, const Shape& shape) {
  if (mvn.reduction_axes.empty()) return true;
  if (!shape.has_rank()) return false;
  Extents listed = mvn.reduction_axes;
  std::sort(listed.begin(), listed.end());
  return listed == op::ov::MVN2{.across_channels = listed[0] == 1}.axes(shape.rank());
}

inline Node decode_mvn2(Decoding& in) {
  const auto mvn = in.attributes<op::ov::MVN2>();
  if (!mvn) return {};
  return runtime_honours_axes(*mvn, in.input(0).shape())
             ? in.plain()
             : in.decline("with reduction_axes that OpenVINO ignores");
}

inline bool encode_mvn2(Encoding& out) {
  if (!runtime_honours_axes(out.attributes<op::ov::MVN2>(), out.node().shape())) return false;
  out.plain();
  return true;
}

/// Over no axes the runtime leaves x as it is, where the definition gives zeros.
inline bool has_no_axes(Node axes) { return axes.shape().element_count().is(0); }

inline bool encode_mvn6(Encoding& out) {
  if (has_no_axes(out.operand(1))) return false;
  out.plain({out.operand(0), out.as_list(out.operand(1))});
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::ov::MVN2>{
    .name = "MVN", .versions = {2}, .decode = detail::decode_mvn2, .encode = detail::encode_mvn2};

template <>
inline constexpr Row row<op::ov::MVN>{
    .name = "MVN",
    .versions = {6},
    .decode = [](Decoding& in) { return detail::has_no_axes(in.input(1)) ? Node() : in.plain(); },
    .encode = detail::encode_mvn6};

template <>
inline constexpr Row row<op::ov::NormalizeL2>{.name = "NormalizeL2"};

/// A layer with no beta, or a constant one, is `op::Swish`.
template <>
inline constexpr Row row<op::ov::Swish>{.name = "Swish", .versions = {4}, .decode = [](Decoding& in) {
                                          return in.optional_input(1) && !in.number(1) ? in.plain() : Node();
                                        }};

}  // namespace graft::openvino
