#pragma once

// Which version of a layer an opset selects.

#include <array>
#include <graft/formats/openvino/detail/text.hpp>
#include <graft/formats/openvino/row_description.hpp>

namespace graft::openvino::detail {

/// The `format` of this format's spellings and targets.
inline constexpr std::string_view format_name = "openvino";

constexpr bool includes(const Versions& versions, int version) {
  return version != 0 && std::find(versions.begin(), versions.end(), version) != versions.end();
}

struct LayerHistory {
  std::string_view type;
  Versions versions;
};

/// Every standard layer that has more than one version.
inline constexpr auto layer_histories = std::to_array<LayerHistory>({
    {"Assign", {3, 6}},
    {"AvgPool", {1, 14, 16}},
    {"BatchNormInference", {1, 5}},
    {"Broadcast", {1, 3}},
    {"DeformableConvolution", {1, 8}},
    {"DetectionOutput", {1, 8}},
    {"Gather", {1, 7, 8}},
    {"GatherND", {5, 8}},
    {"Gelu", {2, 7}},
    {"Interpolate", {1, 4, 11}},
    {"LSTMCell", {1, 4}},
    {"LSTMSequence", {1, 5}},
    {"MVN", {2, 6}},
    {"MaxPool", {1, 8, 14}},
    {"MulticlassNms", {8, 9}},
    {"NonMaxSuppression", {1, 3, 4, 5, 9}},
    {"OneHot", {1, 16}},
    {"Pad", {1, 12}},
    {"PriorBox", {1, 8}},
    {"Proposal", {1, 4}},
    {"ROIAlign", {3, 9}},
    {"Range", {1, 4}},
    {"ReadValue", {3, 6}},
    {"ScatterElementsUpdate", {3, 12}},
    {"ScatterNDUpdate", {4, 15}},
    {"ShapeOf", {1, 3}},
    {"SoftMax", {1, 8}},
    {"Squeeze", {1, 15}},
    {"TopK", {1, 3, 11}},
});

/// `otherwise` serves for a layer that is not listed above.
constexpr Versions history_of(std::string_view type, const Versions& otherwise) {
  for (const LayerHistory& history : layer_histories) {
    if (same_word(history.type, type)) return history.versions;
  }
  return otherwise;
}

/// The newest version that `opset` has. Old converters named opsets from before a layer's first.
constexpr int version_in(int opset, const Versions& history) {
  int selected = history[0];
  for (const int version : history) {
    if (version != 0 && version <= opset) selected = version;
  }
  return selected;
}

/// The standard opset that a layer's `version` names, or 0.
inline int opset_named(std::string_view version, std::string_view type) {
  if (version.starts_with("opset")) return std::max(to_number<int>(version.substr(5)).value_or(0), 0);
  const bool was_adopted =
      same_word(type, "GRUCell") || same_word(type, "RNNCell") || same_word(type, "Proposal");
  return was_adopted && (version == "experimental" || version == "extension") ? 6 : 0;
}

}  // namespace graft::openvino::detail
