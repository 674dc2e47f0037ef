#pragma once

#include <graft/formats/openvino/detail/windows.hpp>
#include <graft/ops/pooling.hpp>

namespace graft::openvino {
namespace detail {

/// `ceil` keeps a last window that starts past the input. The node types drop it, as `ceil_torch` does.
inline bool roundings_agree(const Window& window, const Shape& input) {
  window.check(window.kernel_shape.size());
  for (std::size_t axis = 0; axis < window.kernel_shape.size() && !window.pads_to_same(); ++axis) {
    const std::int64_t step = window.stride(axis);
    const std::int64_t overhang = window.pad_after(axis) - window.reach(axis, window.kernel_shape[axis]);
    if (overhang + step <= 0) continue;
    const Dim end = input[static_cast<std::int64_t>(axis) + 2] + window.pad_before(axis);
    const Dim last_start = (end + overhang + step - 1) / step * step;
    if (!end.is_constant() || at_most(end, last_start) != Truth::no) return false;
  }
  return true;
}

/// Where pads count, the layer counts the cells beyond them too, which a window reaches by rounding up.
inline bool divisors_agree(const op::AveragePool& pool, const Shape& input) {
  const Window window = Window::of(pool);
  const bool is_padded = window.has_pads() && pool.pads != Extents(pool.pads.size());
  for (std::size_t axis = 0;
       pool.ceil_mode && pool.count_include_pad && is_padded && axis < pool.kernel_shape.size(); ++axis) {
    const auto places = [&](bool round_up) {
      return window.output_size(axis, input[static_cast<std::int64_t>(axis) + 2], pool.kernel_shape[axis],
                                round_up);
    };
    if (window.stride(axis) != 1 && equal(places(true), places(false)) != Truth::yes) return false;
  }
  return true;
}

template <class Pool>
Node decode_pool(Decoding& in, Pool pool) {
  const Data& data = in.data();
  pool.kernel_shape = data.get<Extents>("kernel");
  pool.ceil_mode = !data.is("rounding_type", "floor", "floor");
  if (!read_window(data, pool)) return in.decline("with negative pads");
  const bool is_held =
      !pool.ceil_mode || data.is("rounding_type", "ceil_torch") ||
      (data.is("rounding_type", "ceil") && roundings_agree(Window::of(pool), in.input(0).shape()));
  return is_held ? in.call(pool, in.inputs())
                 : in.decline("with a last window that may start past the input");
}

/// `versions` are the first, the one that added dilations, and the one that added `ceil_torch`.
inline Layer& add_pool(Encoding& out, std::string_view type, const Window& window, bool ceil_mode,
                       const Versions& versions) {
  const auto is_dilated = std::any_of(window.dilations.begin(), window.dilations.end(),
                                      [](std::int64_t dilation) { return dilation != 1; });
  const bool needs_torch = ceil_mode && !roundings_agree(window, out.operand(0).shape());
  const int version =
      std::max({out.version(versions), is_dilated ? versions[1] : 0, needs_torch ? versions[2] : 0});
  Layer& layer = write_window(out.add(type, version, {out.operand(0)}), window, window.kernel_shape.size());
  if (version < versions[1]) layer.data.erase("dilations");
  const bool is_torch = ceil_mode && version >= versions[2] && window.auto_pad == op::AutoPad::not_set;
  return layer.set("kernel", Extents(window.kernel_shape.begin(), window.kernel_shape.end()))
      .set("rounding_type", is_torch || needs_torch ? "ceil_torch"
                            : ceil_mode             ? "ceil"
                                                    : "floor");
}

/// From version 8 the layer gives indices too, and fits only if nothing uses them.
inline bool encode_max_pool(Encoding& out) {
  const op::MaxPool& pool = out.attributes<op::MaxPool>();
  Layer& layer = add_pool(out, "MaxPool", Window::of(pool), pool.ceil_mode, {1, 8, 14});
  if (layer.version == 1) return true;
  layer.set("index_element_type", ElementType::i64).set("axis", 0);
  layer.outputs.emplace_back(ElementType::i64, out.node().shape());
  out.set_results({layer.output(0)});
  return true;
}

inline Node decode_average_pool(Decoding& in) {
  const bool excludes_pads = in.data().get("exclude-pad", in.data().get("exclude_pad", true));
  const Node pool = decode_pool(in, op::AveragePool{.count_include_pad = !excludes_pads});
  if (!pool || divisors_agree(*pool.as<op::AveragePool>(), in.input(0).shape())) return pool;
  return in.decline("with windows that count cells past the pads");
}

inline bool encode_average_pool(Encoding& out) {
  const op::AveragePool& pool = out.attributes<op::AveragePool>();
  if (!divisors_agree(pool, out.operand(0).shape())) return false;
  add_pool(out, "AvgPool", Window::of(pool), pool.ceil_mode, {1, 16, 14})
      .set("exclude-pad", !pool.count_include_pad);
  return true;
}

inline bool encode_global_pool(Encoding& out) {
  if (!out.node().shape().has_rank()) return false;
  const Extents axes = first_axes(out.node().shape().rank());
  out.plain({out.operand(0), Tensor::list(Extents(axes.begin() + 2, axes.end()))}).set("keep_dims", true);
  return true;
}

}  // namespace detail

template <>
inline constexpr Row row<op::MaxPool>{
    .name = "MaxPool",
    .versions = {1, 8, 14},
    .decode = [](Decoding& in) { return detail::decode_pool(in, op::MaxPool{}); },
    .encode = detail::encode_max_pool};

template <>
inline constexpr Row row<op::AveragePool>{.name = "AvgPool",
                                          .versions = {1, 14, 16},
                                          .decode = detail::decode_average_pool,
                                          .encode = detail::encode_average_pool};

template <>
inline constexpr Row row<op::GlobalAveragePool>{
    .name = "ReduceMean", .decode = never_read, .encode = detail::encode_global_pool};

template <>
inline constexpr Row row<op::GlobalMaxPool>{
    .name = "ReduceMax", .decode = never_read, .encode = detail::encode_global_pool};

}  // namespace graft::openvino
