#pragma once

// Taking a window apart. All of it is for layers whose channels are first.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/sliding_layer.hpp>

namespace graft::legal::detail {

/// A window with every list spelled out.
struct PlainWindow {
  Extents kernel, strides, dilations;
  /// Every start, then every end.
  Extents pads;
  /// What rounding up, or a window longer than its axis, adds at each end beyond the pads.
  Extents overhang;

  /// Nothing if a part of it depends on a size that is not static.
  static std::optional<PlainWindow> of(Node call) {
    const SlidingLayer layer(call);
    const auto pads = call.shape().has_rank() ? layer.explicit_pads() : std::nullopt;
    if (!pads || call.shape().element_count().is(0)) return std::nullopt;
    PlainWindow window{{}, {}, {}, *pads, {}};
    for (std::size_t axis = 0, count = layer.spatial_rank(); axis < count; ++axis) {
      const auto kernel = layer.kernel(axis).constant();
      if (!kernel) return std::nullopt;
      window.kernel.push_back(*kernel);
      window.strides.push_back(layer.window().stride(axis));
      window.dilations.push_back(layer.window().dilation(axis));
      const Dim needed =
          (layer.size_of(call, axis) - 1) * window.strides[axis] + layer.window().reach(axis, *kernel);
      const Dim beyond = needed - layer.size_of(call.input(0), axis) - (*pads)[axis] - (*pads)[count + axis];
      if (!beyond.is_constant() && layer.rounds_up() && window.strides[axis] > 1) return std::nullopt;
      window.overhang.push_back(std::max<std::int64_t>(beyond.constant().value_or(0), 0));
    }
    return window;
  }

  std::size_t rank() const { return kernel.size(); }
  static bool is_all(const Extents& list, std::int64_t value) {
    return std::count(list.begin(), list.end(), value) == std::ssize(list);
  }

  Extents pads_with_overhang() const {
    Extents all = pads;
    for (std::size_t axis = 0; axis < rank(); ++axis) all[rank() + axis] += overhang[axis];
    return all;
  }
};

inline Node padded_image(Builder& builder, Node image, const Extents& spatial, double fill = 0) {
  if (PlainWindow::is_all(spatial, 0)) return image;
  Extents pads = spatial;
  pads.insert(pads.begin() + std::ssize(pads) / 2, 2, 0);
  pads.insert(pads.begin(), 2, 0);
  return fill == 0 ? builder.call<op::Pad>(image, ints(pads))
                   : builder.call<op::Pad>(image, ints(pads), fill);
}

/// Some of a window's taps along one axis: `count` of them, from `first`, each `step` after the last.
struct Taps {
  std::int64_t first = 0, count = 1, step = 1;

  std::int64_t last() const { return first + (count - 1) * step; }
};

/// Every way to take one of the choices for each axis.
inline std::vector<std::vector<Taps>> each_combination(const std::vector<std::vector<Taps>>& choices) {
  std::vector<std::vector<Taps>> all(1);
  for (const std::vector<Taps>& of_axis : choices) {
    for (const std::vector<Taps>& start : std::exchange(all, {})) {
      for (const Taps& taps : of_axis) all.emplace_back(start).push_back(taps);
    }
  }
  return all;
}

/// The part of a padded image that these taps see. With `takes_strides`, only where the window stops.
inline Node seen_by(Builder& builder, Node padded, const PlainWindow& window, const std::vector<Taps>& taps,
                    bool takes_strides) {
  Extents starts, ends, axes;
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    const std::int64_t unseen = (window.kernel[axis] - 1 - taps[axis].last()) * window.dilations[axis];
    starts.push_back(taps[axis].first * window.dilations[axis]);
    ends.push_back(unseen == 0 ? INT64_MAX : -unseen);
    axes.push_back(std::ssize(axes) + 2);
  }
  if (takes_strides && !PlainWindow::is_all(window.strides, 1))
    return builder.call<op::Slice>(padded, ints(starts), ints(ends), ints(axes), ints(window.strides));
  if (PlainWindow::is_all(starts, 0) && PlainWindow::is_all(ends, INT64_MAX)) return padded;
  return builder.call<op::Slice>(padded, ints(starts), ints(ends), ints(axes));
}

/// The two halves of the longest axis, with the others whole. Nothing for a window of one tap.
inline std::vector<std::vector<Taps>> in_halves(const PlainWindow& window) {
  const auto longest = std::max_element(window.kernel.begin(), window.kernel.end());
  if (*longest == 1) return {};
  std::vector<std::vector<Taps>> choices;
  choices.reserve(window.rank());
  for (const std::int64_t size : window.kernel) choices.push_back({{0, size}});
  const std::int64_t half = (*longest + 1) / 2;
  choices[static_cast<std::size_t>(longest - window.kernel.begin())] = {{0, half}, {half, *longest - half}};
  return each_combination(choices);
}

inline bool decline_dynamic_window(Rewriter& rewriter) {
  return rewriter.decline("its kernel or pads are not static, or it is empty");
}

}  // namespace graft::legal::detail
