#pragma once

// The element types and other conditions that the rows of the standard operators share.

#include <graft/formats/onnx/row.hpp>
#include <graft/ops.hpp>

namespace graft::onnx::detail {
namespace types {

using enum ElementType;

inline constexpr ElementHistory floats = ElementHistory().from(1, {f16, f32, f64});
inline constexpr ElementHistory booleans = ElementHistory().from(1, {boolean});

constexpr ElementHistory bfloat(int opset) { return floats.from(opset, {bf16}); }

/// Integers of 32 and 64 bits, and narrower ones, from these opsets on.
constexpr ElementHistory numbers(int wide, int narrow, int bfloat_opset = 13) {
  return bfloat(bfloat_opset).from(wide, {i32, i64, u32, u64}).from(narrow, {i8, i16, u8, u16});
}

inline constexpr int never = 0;
inline constexpr ElementHistory signed_numbers = bfloat(13).from(1, {i8, i16, i32, i64});
inline constexpr ElementHistory rectifiable = bfloat(13).from(14, {i8, i16, i32, i64});
inline constexpr ElementHistory comparable =
    numbers(11, 11).from(1, {boolean, i32, i64}).from(11, {f16, f32, f64}).from(19, {string});
inline constexpr ElementHistory powers = bfloat(13).from(12, {i32, i64});
inline constexpr ElementHistory steppable =
    ElementHistory().from(1, {f32, f64, i16, i32, i64}).from(27, {f16, bf16});
inline constexpr ElementHistory summable = numbers(1, never);
inline constexpr ElementHistory multipliable = numbers(9, never);
inline constexpr ElementHistory extrema = summable.from(12, {i8, u8}).from(20, {boolean});
inline constexpr ElementHistory max_poolable = bfloat(22).from(12, {i8, u8});

/// Numbers from the first opset, and booleans, strings and complex numbers from the second.
constexpr ElementHistory common(int integers = 1, int others = 1, int bfloat_opset = 13) {
  return numbers(integers, integers, bfloat_opset).from(others, {boolean, string, complex64, complex128});
}

constexpr ElementHistory with_float8(const ElementHistory& taken, int opset) {
  return taken.from(opset, {f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz});
}

constexpr ElementHistory with_small(const ElementHistory& taken, int float8_opset) {
  return with_float8(taken, float8_opset)
      .from(21, {i4, u4})
      .from(23, {f4e2m1})
      .from(24, {f8e8m0})
      .from(25, {i2, u2});
}

inline constexpr ElementHistory reshapable = with_small(common(), 19);
inline constexpr ElementHistory movable = with_small(common(), 21);
inline constexpr ElementHistory selectable = common(1, 1, 16);
inline constexpr ElementHistory castable = with_small(numbers(1, 1).from(1, {boolean}).from(9, {string}), 19);
inline constexpr ElementHistory convertible = castable.from(28, {f6e2m3, f6e3m2});
inline constexpr ElementHistory fillable = with_small(numbers(1, 1, 20).from(1, {boolean}), 20);
inline constexpr ElementHistory sortable = numbers(11, 11, 24);
inline constexpr ElementHistory quantizable = ElementHistory().from(1, {f32, i32}).from(19, {f16, bf16});
inline constexpr ElementHistory scales =
    ElementHistory().from(1, {f32}).from(19, {f16, bf16}).from(23, {i32}).from(24, {f8e8m0});
inline constexpr ElementHistory quantized = with_float8(ElementHistory(), 19)
                                                .from(1, {i8, u8})
                                                .from(21, {i16, u16, i4, u4})
                                                .from(23, {f4e2m1})
                                                .from(25, {i2, u2})
                                                .from(28, {f6e2m3, f6e3m2});
inline constexpr ElementHistory integers = ElementHistory().from(1, {i8, i16, i32, i64, u8, u16, u32, u64});
inline constexpr ElementHistory shiftable = integers.from(28, {i8, i16, i32, i64});
inline constexpr ElementHistory single_floats = ElementHistory().from(1, {f32});
inline constexpr ElementHistory bytes = ElementHistory().from(1, {i8, u8});
inline constexpr ElementHistory cumulable = numbers(1, never, 14).from(14, {f16});
inline constexpr ElementHistory rotatable = ElementHistory().from(1, {f16, bf16, f32});

}  // namespace types

template <const ElementHistory& Types>
int result_type_opset(Node call) {
  return Types.first_opset(call.element_type());
}

inline bool types_differ(Node a, Node b) {
  return a.element_type() != b.element_type() && a.element_type() != ElementType::unknown &&
         b.element_type() != ElementType::unknown;
}

inline int pow_opset(Node call) {
  if (!types_differ(call.input(0), call.input(1))) return 0;
  return call.input(1).element_type() == ElementType::bf16 ? 15 : 12;
}

inline int variadic_opset(Node call) {
  for (const Node operand : call.inputs().after(1)) {
    if (equal(operand.shape(), call.input(0).shape()) != Truth::yes) return 8;
  }
  return 0;
}

inline int gather_opset(Node call) {
  const auto indices = call.input(1).as<Constant>();
  for (std::size_t i = 0; indices && i < indices->size(); ++i) {
    if (indices->at<std::int64_t>(i) < 0) return 11;
  }
  return 0;
}

/// Of a GatherND or a ScatterND.
inline int index_tuples_opset(Node call) {
  return ElementHistory()
      .from(1, {ElementType::i64})
      .from(29, {ElementType::i32})
      .first_opset(call.input(1).element_type());
}

inline int mod_opset(Node call) {
  return is_floating(call.element_type()) && !call.as<op::Mod>()->fmod ? 28 : 0;
}

inline int split_opset(Node call) {
  const auto split = call.as<op::Split>();
  const Dim size = call.input(0).shape()[split->axis];
  const bool divides = equal(size / split->num_outputs * split->num_outputs, size) == Truth::yes;
  return call.input(1) || divides ? 0 : 18;
}

inline int batch_normalization_opset(Node call) {
  if (types_differ(call.input(0), call.input(1))) return 15;
  return types_differ(call.input(0), call.input(3)) ? 14 : 0;
}

inline int pad_opset(Node call) {
  const op::PadMode mode = call.as<op::Pad>()->mode;
  return mode == op::PadMode::symmetric ? INT_MAX : mode == op::PadMode::wrap ? 19 : 0;
}

template <class Scatter>
int scatter_opset(Node call) {
  const op::ScatterReduction reduction = call.as<Scatter>()->reduction;
  if (reduction == op::ScatterReduction::mean) return 29;
  return reduction == op::ScatterReduction::max || reduction == op::ScatterReduction::min ? 18 : 0;
}

inline int scatter_nd_opset(Node call) {
  return std::max(scatter_opset<op::ScatterND>(call), index_tuples_opset(call));
}

/// ONNX has only the first two axes for it.
inline int reverse_sequence_opset(Node call) {
  const auto reverse = call.as<op::ReverseSequence>();
  const auto is_leading = [](std::int64_t axis) { return axis == 0 || axis == 1; };
  return is_leading(reverse->batch_axis) && is_leading(reverse->time_axis) ? 0 : INT_MAX;
}

/// What the scale of a QuantizeLinear or a DequantizeLinear needs.
inline int scale_opset(Node scale) {
  return std::max(types::scales.first_opset(scale.element_type()),
                  scale.shape().dims().empty() || scale.shape().element_count().is(1) ? 0 : 13);
}

inline int quantize_opset(Node call) {
  const bool mixes =
      types_differ(call.input(0), call.input(1)) && call.input(0).element_type() != ElementType::i32;
  return std::max(
      {scale_opset(call.input(1)), types::quantized.first_opset(call.element_type()), mixes ? 23 : 0});
}

inline int qlinear_matmul_opset(Node call) {
  return types::single_floats.from(21, {ElementType::f16, ElementType::bf16})
      .first_opset(call.input(1).element_type());
}

inline int dequantize_opset(Node call) { return scale_opset(call.input(1)); }
inline int resize_opset(Node call) {
  const auto resize = call.as<op::Resize>();
  if (resize->nearest_mode == op::NearestMode::simple ||
      resize->coordinate_transformation_mode == op::CoordinateMode::tf_half_pixel_for_nn)
    return INT_MAX;
  if (resize->coordinate_transformation_mode == op::CoordinateMode::half_pixel_symmetric) return 19;
  return call.input(1) && call.input(2) ? 0 : 13;
}

/// ONNX Runtime takes a past key or value only if it can give the present one.
inline bool attention_needs_output(Node call, std::size_t index) {
  return index < 3 && call.input(index + 3);
}

inline int gemm_opset(Node call) { return call.input(2) ? 0 : 11; }

inline std::string_view beyond_gemm(std::span<const Node> inputs, int opset) {
  const bool is_matrix = opset < 29 || inputs.empty() || !inputs[0] || inputs[0].shape().has_rank(2);
  return is_matrix ? "" : "with a first operand that may not be a matrix";
}

inline int loop_opset(Node call) { return call.input(3) ? 0 : 11; }

constexpr Row reduction_row(std::string_view name, const ElementHistory& taken, int axes_operand_opset = 18) {
  return {.name = name,
          .types = taken,
          .differences = {integers_became_operand("axes", 1, axes_operand_opset), negative_axis("axes", 11),
                          added_attribute("noop_with_empty_axes", axes_operand_opset)},
          .i64_list = 1};
}

constexpr Row arg_reduction_row(std::string_view name) {
  return {.name = name,
          .types = types::numbers(1, 1),
          .differences = {negative_axis("axis", 11), added_attribute("select_last_index", 12)}};
}

constexpr Row softmax_row(std::string_view name) {
  return {.name = name, .types = types::bfloat(13), .differences = {last_axis_only("axis", 13, 1)}};
}

constexpr Row flat_softmax_row(std::string_view name) {
  return {.name = name, .until = 12, .types = types::floats, .differences = {negative_axis("axis", 11)}};
}

constexpr Row recurrent_row(std::string_view name, std::size_t outputs) {
  return {.name = name,
          .outputs = {0, outputs},
          .types = types::bfloat(22),
          .differences = {added_attribute("layout", 14)}};
}

constexpr Row plain_row(std::string_view name, const ElementHistory& taken, int since = 1) {
  return {.name = name, .since = since, .types = taken};
}

}  // namespace graft::onnx::detail
