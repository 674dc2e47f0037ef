#pragma once

// OpenVINO infers every shape again when it loads a file. So what a port or a body's Parameter declares may
// date from other inputs, and is believed only as far as it agrees with inference.

#include <graft/formats/openvino/detail/declared_types.hpp>
#include <graft/ops/control.hpp>
#include <unordered_map>

namespace graft::openvino::detail {

class DeclaredShapes {
 public:
  /// Version 10 has no dynamic size in a port, but its upper bound.
  explicit DeclaredShapes(int file_version) : ports_hold_bounds_(file_version < 11) {}

  /// Looks for an edge whose ends disagree.
  void compare_edges(std::span<const FileLayer> layers) {
    for (const FileLayer& layer : layers) {
      for (std::size_t i = 0; i < layer.sources.size(); ++i) {
        const auto [from, port] = layer.sources[i];
        if (from == SIZE_MAX) continue;
        const std::vector<std::string_view> given = dim_texts(layers[from].output_ports[port]);
        const std::vector<std::string_view> taken = dim_texts(layer.input_ports[i]);
        if (!given.empty() && !taken.empty() && given != taken) are_stale_ = true;
      }
    }
  }

  /// Looks for an input port that claims a size which its value lacks.
  void compare_inputs(const FileLayer& layer, std::span<const Node> inputs) {
    for (std::size_t i = 0; i < inputs.size() && !are_stale_; ++i) {
      const std::vector<std::string_view> texts = dim_texts(layer.input_ports[i]);
      const Shape& shape = inputs[i].shape();
      if (texts.empty() || inputs[i].type().is_tuple()) continue;
      // Only an input can lack a rank and be sure of it.
      are_stale_ = shape.has_rank() ? shape.rank() != texts.size() : inputs[i].is<Parameter>();
      for (std::size_t axis = 0; axis < shape.dims().size() && !are_stale_; ++axis) {
        const std::int64_t declared = to_number<std::int64_t>(texts[axis]).value_or(-1);
        const Dim& size = shape.dims()[axis];
        const bool says_nothing = size.is_unknown() && !ports_hold_bounds_ && !inputs[i].is<Parameter>();
        are_stale_ = declared >= 0 && !size.is(declared) && !says_nothing;
      }
    }
  }

  /// Of an output of a layer that has no inference here. A port without sizes may be a scalar or of any rank.
  Type output_type(const FileLayer& layer, Element port) const {
    std::vector<Dim> dims = port_sizes(port);
    if (ports_hold_bounds_ && has_sizes_from_data(layer)) dims.assign(dims.size(), Dim());
    return {element_type_named(text_at(port, "precision")),
            dims.empty() || are_stale_ ? Shape::unranked() : Shape(std::move(dims))};
  }

  /// What a Parameter layer declares, less what `admit` has ruled out.
  Type parameter_type(Element layer) const {
    const auto found = loosened_.find(layer.internal_object());
    return found != loosened_.end() ? found->second : declared_type(layer);
  }

  /// Loosens a body's Parameter until it covers a value that it gets. False if it did already.
  bool admit(Element layer, const Type& given) {
    const Type type = parameter_type(layer);
    const Type loose(type.element_type(), either_type(type, given).shape());
    if (loose == type) return false;
    loosened_.insert_or_assign(layer.internal_object(), loose);
    return true;
  }

 private:
  static std::vector<std::string_view> dim_texts(Element port) {
    std::vector<std::string_view> texts;
    for (const Element dim : port.children("dim")) texts.push_back(without_spaces(dim.child_value()));
    return texts;
  }

  static bool has_sizes_from_data(const FileLayer& layer) {
    constexpr std::array<std::string_view, 8> types{
        "NonZero", "NonMaxSuppression", "MatrixNms", "MulticlassNms", "Unique", "Range", "Loop", "If"};
    return std::any_of(types.begin(), types.end(), [&](std::string_view type) { return layer.is(type); });
  }

  bool ports_hold_bounds_;
  /// Once one port is seen to be out of date, no later one is believed.
  bool are_stale_ = false;
  std::unordered_map<const void*, Type> loosened_;
};

}  // namespace graft::openvino::detail
