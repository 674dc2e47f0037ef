#pragma once

// Each change to a standard operator, after opset 7, that can make an older node invalid or alter its
// meaning, and the step that carries an Opaque node across it. All other changes only allow more.

#include <graft/formats/onnx/detail/call_decoder.hpp>
#include <graft/ops/sampling.hpp>

namespace graft::onnx::detail {

/// An Opaque node on its way to a newer opset. Steps change this, and not the graph.
class Draft {
 public:
  /// A node, or a constant that is still to be made.
  struct Operand {
    Node node{};
    Tensor constant{};
    /// The constant takes the first operand's element type, which is not known yet.
    bool needs_cast = false;

    explicit operator bool() const { return node || constant; }
    Tensor value() const { return node.is<Constant>() ? *node.as<Constant>() : constant; }
  };

  /// `inputs` is empty for a node that is not in a graph, such as one of a function.
  Draft(const NodeMessage& node, std::string_view type, std::span<const Node> inputs, int destination)
      : op_type(type),
        target_opset(destination),
        output_count(node.output_count()),
        input_count_(node.inputs.size()) {
    for (const std::string_view attribute : node.attributes) attributes_.emplace_back(attribute);
    for (const Node input : inputs) operands.push_back({input});
    while (input_count_ > 0 && node.inputs[input_count_ - 1].empty()) --input_count_;
  }

  std::string op_type;
  int target_opset;
  std::size_t output_count;
  std::vector<Operand> operands;
  bool is_changed = false;

  bool has_operand(std::size_t index) const { return index < input_count_ || operand(index); }
  Operand operand(std::size_t index) const { return index < operands.size() ? operands[index] : Operand(); }
  Type data_type() const { return operand(0).node ? operand(0).node.type() : Type(); }

  void set_operand(std::size_t index, Operand value) {
    operands.resize(std::max(operands.size(), index + 1));
    operands[index] = std::move(value);
    is_changed = true;
  }

  void rename(std::string_view name) {
    op_type = name;
    is_changed = true;
  }

  bool has(std::string_view name) const { return !find(name).empty(); }

  /// Nothing if the attribute is there, but is not a T.
  template <class T>
  std::optional<T> get(std::string_view name, T fallback) const {
    if (!has(name)) return fallback;
    const AttributeValue value = decode_attribute(find(name), TensorDecoder());
    return std::holds_alternative<T>(value) ? std::optional(std::get<T>(value)) : std::nullopt;
  }

  AttributeValue take(std::string_view name) {
    AttributeValue value = decode_attribute(find(name), TensorDecoder());
    if (std::erase_if(attributes_, [&](std::string_view one) { return attribute_name(one) == name; }) != 0)
      is_changed = true;
    return value;
  }

  void set(std::string_view name, const AttributeValue& value) {
    take(name);
    Message node;
    add_attribute(node, name, value);
    attributes_.emplace_back(bytes_field(node.flattened(), NodeField::attribute));
    is_changed = true;
  }

  /// An Opaque's `encoded`, with these attributes in place of those of `original`.
  std::string encoded(std::string_view original) const {
    Message out;
    out.borrow_except(original, {NodeField::attribute});
    for (const std::string& attribute : attributes_) out.add_bytes(NodeField::attribute, attribute);
    return out.flattened();
  }

 private:
  std::string_view find(std::string_view name) const {
    for (const std::string& attribute : attributes_) {
      if (attribute_name(attribute) == name) return attribute;
    }
    return {};
  }

  std::size_t input_count_;
  std::vector<std::string> attributes_;
};

/// Before opset 11 a nearest Resize rounds down along the axes that it enlarges, and up along those that it
/// shrinks. Nothing if it does both, or if the scales are not known.
inline std::optional<op::NearestMode> early_rounding(const Tensor& scales) {
  if (scales.element_type() != ElementType::f32) return std::nullopt;
  const std::vector<float> factors = scales.to_vector<float>();
  const bool enlarges = std::any_of(factors.begin(), factors.end(), [](float factor) { return factor > 1; });
  const bool shrinks = std::any_of(factors.begin(), factors.end(), [](float factor) { return factor < 1; });
  if (enlarges && shrinks) return std::nullopt;
  return shrinks ? op::NearestMode::ceil : op::NearestMode::floor;
}

/// Each step gives false if the node cannot be carried across.
namespace step {

inline bool refuse(Draft& /*node*/) { return false; }
inline bool one_output(Draft& node) { return node.output_count == 1; }

inline bool to_operand(Draft& node, std::string_view name, std::size_t index,
                       Kind kind = Kind::integers_became_operand) {
  if (!node.has(name)) return true;
  const AttributeValue value = node.take(name);
  const ElementType type = node.data_type().element_type();
  const auto* real = std::get_if<float>(&value);
  if (kind != Kind::element_became_operand || real == nullptr) {
    node.set_operand(index, {.constant = attribute_as_operand(kind, value, type)});
  } else if (is_floating(type)) {
    node.set_operand(index, {.constant = Tensor::filled(type, {}, *real)});
  } else if (node.target_opset >= 15) {
    node.set_operand(index, {.constant = Tensor::scalar(*real), .needs_cast = true});
  }
  return static_cast<bool>(node.operand(index));
}

inline bool axes(Draft& node) { return to_operand(node, "axes", 1); }
inline bool split_sizes(Draft& node) { return to_operand(node, "split", 1); }
inline bool dropout(Draft& node) { return to_operand(node, "ratio", 1, Kind::float_became_operand); }

inline bool slice(Draft& node) {
  return to_operand(node, "starts", 1) && to_operand(node, "ends", 2) && to_operand(node, "axes", 3);
}

inline bool clip(Draft& node) {
  return to_operand(node, "min", 1, Kind::element_became_operand) &&
         to_operand(node, "max", 2, Kind::element_became_operand);
}

inline bool pad(Draft& node) {
  if (node.get("value", 0.0F) == 0.0F) node.take("value");
  return to_operand(node, "pads", 1) && to_operand(node, "value", 2, Kind::element_became_operand);
}

inline bool split_count(Draft& node) {
  if (!node.has_operand(1)) node.set("num_outputs", static_cast<std::int64_t>(node.output_count));
  return true;
}

inline bool spatial(Draft& node) {
  return !node.has("spatial") || node.take("spatial") == AttributeValue(std::int64_t{1});
}

inline bool last_axis(Draft& node) {
  const auto axis = node.get<std::int64_t>("axis", 1);
  return axis && is_last_axis(*axis, node.data_type().shape());
}

inline bool top_k(Draft& node) { return to_operand(node, "k", 1, Kind::count_became_operand); }

inline bool dft(Draft& node) {
  const auto axis = node.get<std::int64_t>("axis", 1);
  node.take("axis");
  if (axis) node.set_operand(2, {.constant = Tensor::scalar(*axis)});
  return axis.has_value();
}

inline bool scatter(Draft& node) {
  node.rename("ScatterElements");
  return true;
}

inline bool roi_align(Draft& node) {
  // Runtimes took this attribute before the standard had it.
  if (!node.has("coordinate_transformation_mode"))
    node.set("coordinate_transformation_mode", std::string("output_half_pixel"));
  return true;
}

inline bool grid_sample(Draft& node) {
  const auto mode = node.get<std::string>("mode", "");
  if (mode == "bilinear" || mode == "bicubic") node.set("mode", mode->substr(2));
  return mode.has_value();
}

inline bool upsample_scales(Draft& node) {
  return to_operand(node, "scales", 1, Kind::floats_became_operand);
}

inline bool upsample(Draft& node) {
  // Upsample only enlarges, which is all that the next step needs to know of its scales.
  if (node.target_opset >= 11 && node.get<std::string>("mode", "nearest") == "nearest")
    node.set("nearest_mode", std::string("floor"));
  if (node.get<std::string>("mode", "") == "bilinear") node.set("mode", std::string("linear"));
  node.rename("Resize");
  return true;
}

inline bool resize_rounding(Draft& node) {
  const auto rounding = early_rounding(node.operand(1).value());
  if (rounding) node.set("nearest_mode", to_attribute(*rounding));
  return rounding.has_value();
}

inline bool resize(Draft& node) {
  const auto mode = node.get<std::string>("mode", "nearest");
  if (!mode || (mode == "nearest" && !node.has("nearest_mode") && !resize_rounding(node))) return false;
  node.set("coordinate_transformation_mode", std::string("asymmetric"));
  node.set_operand(2, node.operand(1));
  node.set_operand(1, {.constant = Tensor::list(std::vector<float>())});
  return true;
}

inline bool resize_coordinates(Draft& node) {
  const auto mode = node.get<std::string>("coordinate_transformation_mode", "");
  // An empty tensor used to stand for the scales when there were sizes.
  if (node.operand(2) && node.operand(3)) node.set_operand(2, {});
  return mode && mode != "tf_half_pixel_for_nn";
}

inline bool dynamic_slice(Draft& node) {
  node.rename("Slice");
  return true;
}

/// The border is left, top, right and bottom. A scale is the height and width, and replaces the last two.
inline bool crop(Draft& node) {
  const Extents border = node.get("border", Extents()).value_or(Extents());
  const Extents size = node.get("scale", Extents()).value_or(Extents(1));
  const auto are_sizes = [](const Extents& list) {
    return std::all_of(list.begin(), list.end(), [](std::int64_t one) { return one >= 0 && one <= INT_MAX; });
  };
  if (border.size() != 4 || (!size.empty() && size.size() != 2) || !are_sizes(border) || !are_sizes(size))
    return false;
  const auto short_of_end = [](std::int64_t margin) { return margin == 0 ? INT64_MAX : -margin; };
  const Extents ends = size.empty() ? Extents{short_of_end(border[3]), short_of_end(border[2])}
                                    : Extents{border[1] + size[0], border[0] + size[1]};
  node.take("border");
  node.take("scale");
  node.set_operand(1, {.constant = Tensor::list(Extents{border[1], border[0]})});
  node.set_operand(2, {.constant = Tensor::list(ends)});
  node.set_operand(3, {.constant = Tensor::list(Extents{2, 3})});
  node.rename("Slice");
  return true;
}

/// Operands of rank 4 say how many heads they have, and the attributes may no longer repeat it.
inline bool attention_heads(Draft& node) {
  if (!node.data_type().shape().has_rank(4)) return true;
  node.take("q_num_heads");
  node.take("kv_num_heads");
  return true;
}

/// The coefficients became attributes, with other defaults.
inline bool hamming_window(Draft& node) {
  node.set("alpha", 25.0F / 46);
  node.set("beta", 21.0F / 46);
  return true;
}

inline bool not_integers(Draft& node) { return !is_integral(node.data_type().element_type()); }

}  // namespace step

struct OpsetChange {
  int opset;
  std::string_view op_type;
  bool (*step)(Draft& node);
};

/// In order of opset. The experimental operators ended with opset 9; retired_operators.hpp spells out some of
/// those that are refused here.
inline constexpr OpsetChange opset_changes[] = {
    {9, "BatchNormalization", step::spatial},
    {9, "MeanVarianceNormalization", step::refuse},
    {9, "Scan", step::refuse},
    {9, "Upsample", step::upsample_scales},
    {10, "Affine", step::refuse},
    {10, "ConstantFill", step::refuse},
    {10, "Crop", step::crop},
    {10, "Dropout", step::one_output},
    {10, "DynamicSlice", step::dynamic_slice},
    {10, "GRUUnit", step::refuse},
    {10, "GivenTensorFill", step::refuse},
    {10, "ImageScaler", step::refuse},
    {10, "ParametricSoftplus", step::refuse},
    {10, "Scale", step::refuse},
    {10, "ScaledTanh", step::refuse},
    {10, "Slice", step::slice},
    {10, "TopK", step::top_k},
    {10, "Upsample", step::upsample},
    {11, "Clip", step::clip},
    {11, "Pad", step::pad},
    {11, "Resize", step::resize},
    {11, "Scatter", step::scatter},
    {12, "Dropout", step::dropout},
    {13, "Erf", step::not_integers},
    {13, "Hardmax", step::last_axis},
    {13, "LogSoftmax", step::last_axis},
    {13, "ReduceSum", step::axes},
    {13, "Resize", step::resize_coordinates},
    {13, "Softmax", step::last_axis},
    {13, "Split", step::split_sizes},
    {13, "Squeeze", step::axes},
    {13, "Unsqueeze", step::axes},
    {14, "BatchNormalization", step::one_output},
    {16, "RoiAlign", step::roi_align},
    {18, "ReduceL1", step::axes},
    {18, "ReduceL2", step::axes},
    {18, "ReduceLogSum", step::axes},
    {18, "ReduceLogSumExp", step::axes},
    {18, "ReduceMax", step::axes},
    {18, "ReduceMean", step::axes},
    {18, "ReduceMin", step::axes},
    {18, "ReduceProd", step::axes},
    {18, "ReduceSumSquare", step::axes},
    {18, "Split", step::split_count},
    {20, "DFT", step::dft},
    {20, "GridSample", step::grid_sample},
    {21, "GroupNormalization", step::refuse},
    {25, "Attention", step::attention_heads},
    {28, "ReduceLogSum", step::not_integers},
    {28, "ReduceLogSumExp", step::not_integers},
    {29, "HammingWindow", step::hamming_window},
};

[[noreturn]] inline void fail_to_convert(int opset) {
  fail("its operator changed in opset ", opset, ", and graft cannot convert this node");
}

/// Throws if the operator stopped taking integers after opset `from`, and by `to`.
inline void check_takes_integers(std::string_view op_type, int from, int to) {
  for (const OpsetChange& change : opset_changes) {
    if (change.step == step::not_integers && change.op_type == op_type && change.opset > from &&
        change.opset <= to)
      fail_to_convert(change.opset);
  }
}

/// Throws at a change that the node cannot cross, or with `frozen`, cannot cross as it is.
inline void advance(Draft& node, int from, bool frozen = false) {
  for (const OpsetChange& change : opset_changes) {
    if (change.opset <= from || change.opset > node.target_opset || change.op_type != node.op_type) continue;
    if (!change.step(node) || (frozen && node.is_changed)) fail_to_convert(change.opset);
  }
}

}  // namespace graft::onnx::detail
