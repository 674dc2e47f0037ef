#pragma once

// The attributes that convolutions and pools share.

#include <graft/formats/openvino/row.hpp>
#include <graft/ops/window.hpp>

namespace graft::openvino::detail {

/// In the order of op::AutoPad.
inline constexpr std::array<std::string_view, 4> auto_pad_names{"explicit", "same_upper", "same_lower",
                                                                "valid"};

inline op::AutoPad auto_pad_of(const Data& data) {
  for (std::size_t i = 0; i < auto_pad_names.size(); ++i) {
    if (data.is("auto_pad", auto_pad_names[i], "explicit")) return static_cast<op::AutoPad>(i);
  }
  if (!data.is("auto_pad", "notset")) fail("auto_pad cannot be ", quote(data.text("auto_pad")));
  return op::AutoPad::not_set;
}

/// Every start, then every end; or none, where `auto_pad` overrides them.
inline Extents pads_of(const Data& data) {
  if (auto_pad_of(data) != op::AutoPad::not_set) return {};
  auto pads = data.get<Extents>("pads_begin");
  auto at_end = data.get<Extents>("pads_end");
  if (pads.empty()) pads.resize(at_end.size());
  if (at_end.empty()) at_end.resize(pads.size());
  if (pads.size() != at_end.size()) fail("pads_begin and pads_end differ in length");
  pads.insert(pads.end(), at_end.begin(), at_end.end());
  return pads;
}

/// False for negative pads, which crop.
template <class Op>
bool read_window(const Data& data, Op& op) {
  op.auto_pad = auto_pad_of(data);
  op.strides = data.get<Extents>("strides");
  op.dilations = data.get<Extents>("dilations");
  op.pads = pads_of(data);
  return std::none_of(op.pads.begin(), op.pads.end(), [](std::int64_t pad) { return pad < 0; });
}

/// The layer needs an entry for each spatial axis in every list.
inline Layer& write_window(Layer& layer, const Window& window, std::size_t spatial_rank) {
  const auto set_list = [&](std::string_view name, std::int64_t (Window::*entry)(std::size_t) const) {
    Extents entries(spatial_rank);
    for (std::size_t axis = 0; axis < spatial_rank; ++axis) entries[axis] = (window.*entry)(axis);
    layer.set(name, entries);
  };
  set_list("strides", &Window::stride);
  set_list("dilations", &Window::dilation);
  set_list("pads_begin", &Window::pad_before);
  set_list("pads_end", &Window::pad_after);
  return layer.set("auto_pad", auto_pad_names.at(static_cast<std::size_t>(window.auto_pad)));
}

}  // namespace graft::openvino::detail
