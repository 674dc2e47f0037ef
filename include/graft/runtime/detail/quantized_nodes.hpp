#pragma once

// The node types that lowering makes for 8-bit tensors.

#include <graft/runtime/detail/nodes.hpp>

namespace graft::detail::fast {

constexpr bool is_byte(ElementType type) { return type == ElementType::i8 || type == ElementType::u8; }

inline void require_type(Node operand, ElementType type) {
  if (operand.element_type() != type && operand.element_type() != ElementType::unknown)
    fail("an operand must be ", type, ", but is ", operand.type());
}

inline void require_bytes(Node operand) {
  if (!is_byte(operand.element_type())) require_type(operand, ElementType::u8);
}

/// How a tensor of plain bytes stands for reals, unless it is the reals themselves.
struct Levels {
  ElementType type = ElementType::f32;
  float scale = 1;
  std::int32_t zero_point = 0;

  bool operator==(const Levels&) const = default;
  bool is_real() const { return type == ElementType::f32; }

  /// How far the first and last levels are from zero.
  Bounds steps() const {
    const auto lowest = static_cast<float>((type == ElementType::i8 ? INT8_MIN : 0) - zero_point);
    return {lowest, lowest + UINT8_MAX};
  }
};

/// An Elementwise whose operands and result may be levels. It may have no stages.
struct QuantizedElementwise : Elementwise {
  /// One for each operand.
  std::vector<Levels> sources = {};
  Levels target = {};

  Type infer(Operands x) const {
    Shape shape = x[0].shape();
    for (std::size_t i = 0; i < x.size(); ++i) {
      require_type(x[i], sources.at(i).type);
      if (i > 0) shape = broadcast(shape, x[i].shape());
    }
    return {target.type, shape};
  }
};

struct QuantizedFilters {
  /// One matrix for each group, in one of the two.
  gemm::PackedB<std::int8_t> signed_packed = {};
  gemm::PackedB<std::uint8_t> unsigned_packed = {};
  /// [taps, filters] less their zero points, and their sum for each filter, for a depthwise layer.
  std::vector<std::int16_t> taps = {};
  std::vector<std::int32_t> tap_sums = {}, bias = {};
  std::vector<gemm::Multiplier> multipliers = {};
  /// The multipliers taken apart, for a depthwise layer.
  std::vector<std::int32_t> mantissas = {}, shifts = {};
  std::int32_t least_shift = 1;
  std::int32_t zero_point = 0;
  /// Empty, or what each packed filter's own zero point exceeds that by.
  std::vector<std::int32_t> zero_point_excess = {};
  /// What the accelerator has made of the weights.
  std::shared_ptr<const void> loaded = {};
};

/// (x, its zero point, second operands...): a Linear on bytes, which sums in 32 bits.
struct QuantizedLinear : Lowered {
  Sliding window = {};
  WeightLayout layout = {};
  std::shared_ptr<const QuantizedFilters> filters = {};
  /// With i32, the sums are the result.
  ElementType to = ElementType::i32;
  std::int32_t zero_point = 0;

  /// If it is set, the sums are requantised in fixed point as TFLite does, and kept within the two levels.
  Quantization quantization = {};
  std::int32_t minimum = INT32_MIN, maximum = INT32_MAX;

  /// Otherwise they are scaled in f32 as ONNX does. Floats then go through the stages, and bytes are kept
  /// within `steps` of their zero point.
  std::vector<float> scales = {}, bias = {};
  std::vector<Stage> stages = {};
  Bounds steps = {};

  Type infer(Operands x) const {
    require_bytes(x[0]);
    require_type(x[1], quantization ? to : x[0].element_type());
    require_type(x[0], x[1].element_type());
    require_element_count(x[1], 1, "the zero point");
    const Shape shape = filtered_shape(window, layout, x[0].shape());
    check_second_operands(x.after(2), shape);
    return Type(to, shape).quantized(quantization);
  }
};

/// (sums): whole numbers in f32, to which it does what a QuantizedLinear does in fixed point.
struct Requantized : Lowered {
  std::shared_ptr<const QuantizedFilters> filters = {};
  ElementType to = ElementType::i8;
  Quantization quantization = {};

  Type infer(Operands x) const {
    require_f32(x);
    unify(x[0].shape()[-1], std::ssize(filters->multipliers), "the sums and their scales");
    return Type(to, x[0].shape()).quantized(quantization);
  }
};

/// An average does not count padding.
struct QuantizedPool : Pool {
  Type infer(Operands x) const {
    require_bytes(x[0]);
    return Type(x[0].element_type(), window.slide_over(x[0].shape(), ceil_mode))
        .quantized(x[0].type().quantization());
  }
};

}  // namespace graft::detail::fast
