#pragma once

// What the vector kernels take, and the table that hides their instruction set. Strides count floats.

#include <array>
#include <graft/gemm/detail/requantizer.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/gemm/matrix.hpp>
#include <limits>

namespace graft::detail::fast {

using gemm::Index;
using gemm::detail::divide_up;
using gemm::detail::round_up;

inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// No instruction set has more lanes.
inline constexpr Index widest_vector = 16;

struct Bounds {
  float low = -infinity;
  float high = infinity;

  bool operator==(const Bounds&) const = default;

  void widen(const Bounds& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }
};

/// Those before `copy` take a second operand.
enum class Operation : std::uint8_t {
  add,
  subtract,
  subtract_from,
  multiply,
  divide,
  divide_into,
  maximum,
  minimum,
  parametric_relu,
  copy,
  affine,
  leaky_relu,
  hard_swish,
  sigmoid,
  swish,
  tanh,
  gelu,
  tanh_gelu,
  erf,
  exp,
  sqrt,
  abs,
  square,
  reciprocal,
  sin,
  cos,
  log,
  /// A node type's own function, one element at a time.
  scalar,
};

inline constexpr std::size_t operation_count = static_cast<std::size_t>(Operation::scalar) + 1;

/// A node type's `scalar`, and the value of that type.
struct ScalarFunction {
  double (*function)(const void* op, double x) = nullptr;
  const void* op = nullptr;
  std::string (*formula)(const void* op) = nullptr;

  bool operator==(const ScalarFunction&) const = default;
};

/// One link of an elementwise chain. Its result is clamped.
struct Stage {
  Operation operation = Operation::copy;
  float alpha = 1;
  float beta = 0;
  Bounds bounds = {};
  /// Which of the call's operands is the second one.
  std::size_t operand = 0;
  ScalarFunction scalar = {};

  bool operator==(const Stage&) const = default;
  bool is_binary() const { return operation < Operation::copy; }
};

struct StageJob {
  const Stage* stage;
  Index rows, columns;
  const float* from;
  float* to;
  Index stride;
  const float* other;
  Index other_stride;
  /// Whether `other` has one number for each row.
  bool other_is_column;
};

/// softmax(x * scale + mask) of each row. Columns from `length` up to `stride` are not touched.
struct SoftmaxJob {
  Index rows, length, stride;
  const float* from;
  float* to;
  float scale = 1;
  const float* mask = nullptr;
  Index mask_stride = 0;
  /// Whether a row that is masked throughout gives zeros, and not NaN.
  bool allows_empty = false;
  /// If it is set, it gets the factor that each row still needs.
  float* factors = nullptr;
};

/// Scale and bias may be null.
struct NormalizeJob {
  Index rows, length;
  const float* from;
  float* to;
  const float *scale, *bias;
  float epsilon;
  bool subtracts_mean;
};

/// Sums the rows of a matrix, or if `stride` is 1, the elements of `columns` lists that follow each other.
struct SumJob {
  Index rows, columns, stride;
  const float* from;
  float* to;
  float factor;
};

/// Each row of `a` times each row of `b`.
struct DotsJob {
  gemm::Matrix<const float> a, b;
  gemm::Matrix<float> to;
};

/// Rotates element i of each head with element i + `pairs`.
struct RotateJob {
  Index heads, head_size, pairs;
  const float *from, *cosines, *sines;
  float* to;
};

struct BlendJob {
  Index count;
  const float *first, *second;
  float* to;
  float share_of_second;
};

/// One step of one sample. The gates are the sums of `inputs` and `recurrent`, in ONNX's order.
struct CellJob {
  Index size;
  const float *inputs, *recurrent;
  float *hidden, *cell;
};

/// The outputs that a window kernel makes side by side.
inline constexpr Index window_pixels = 4;

/// `blocks` times `window_pixels` outputs. Each block reads and writes a step further on than the last.
struct WindowJob {
  Index blocks, channels, taps;
  /// For each tap, where each of the first block's pixels reads.
  const float* const* from;
  float* to[window_pixels];
  Index from_step, to_step;
  /// [taps, channels] and [channels], for a convolution.
  const float *weights, *bias;
  Bounds bounds;
  /// For a convolution within groups, whose weights are [taps, group_channels, channels].
  Index group_channels, group_filters;
  /// For an average.
  float factors[window_pixels];
};

/// A square depthwise window of side 3 or 5 on its way along a line, with a stride of 1 or 2.
struct Slide {
  Index side = 0, stride = 0, pixels = 0;
  /// For each of `columns()` columns of the input, where each row of the window reads.
  const std::byte* const* from = nullptr;
  /// In elements, from one pixel of the result to the next.
  Index to_step = 0;

  Index columns() const { return (pixels + (side - 1) / stride) * stride; }
};

struct SlideJob {
  Slide slide;
  Index channels;
  float* to;
  /// [taps, channels] and [channels]
  const float *weights, *bias;
  Bounds bounds;
};

/// Winograd's F(4x4, 3x3) turns 6x6 pixels into 36 terms, which lie `term_stride` apart, and terms into 4x4
/// pixels.
inline constexpr Index winograd_side = 6, winograd_result_side = 4, winograd_terms = 36;

struct WinogradInputJob {
  Index channels;
  const float* pixels[winograd_terms];
  float* terms;
  Index term_stride;
};

struct WinogradOutputJob {
  Index channels;
  const float* terms;
  Index term_stride;
  float* pixels[winograd_result_side * winograd_result_side];
  const float* bias;
  Bounds bounds;
  /// Set if a pixel, before its bias and bounds, is NaN or so large that its square overflows.
  bool* is_spoiled;
};

/// From [9, count] to the terms.
struct WinogradWeightsJob {
  Index count;
  const float* taps;
  float* terms;
  Index term_stride;
};

inline constexpr Index quantized_window_pixels = 32;

/// At most that many pixels of an 8-bit depthwise convolution. The arrays with an entry for each channel are
/// followed by a vector's worth of spare ones.
struct QuantizedWindowJob {
  Index pixels, channels, taps;
  /// [taps, quantized_window_pixels]
  const std::uint8_t* const* from;
  std::uint8_t* to;
  const std::int16_t* weights;
  const std::int32_t *weight_sums, *bias, *mantissas, *shifts;
  gemm::detail::Scaling scaling;
  bool is_signed;
  std::int32_t zero_point, result_zero_point, minimum, maximum;
  /// If it is set, it takes the bare sums, and nothing is requantised.
  std::int32_t* sums = nullptr;
  /// If it has a side, it takes the place of `pixels` and `from`.
  Slide slide = {};
};

/// Rows of whole numbers, with the arrays of a QuantizedWindowJob.
struct RequantizeJob {
  Index rows, columns;
  const float* from;
  std::uint8_t* to;
  const std::int32_t *bias, *mantissas, *shifts;
  std::int32_t zero_point, minimum;
};

/// x / scale, kept within `steps` and rounded, plus the zero point.
struct QuantizeJob {
  Index count;
  const float* from;
  std::uint8_t* to;
  float scale;
  Bounds steps;
  std::int32_t zero_point;
  /// As in TFLite, halves go away from zero and NaN is stored as 0. Otherwise they go to even, and NaN is
  /// lowest.
  bool rounds_away = false;
};

struct RoundJob {
  Index rows, columns;
  const float* from;
  Index from_stride;
  BFloat16* to;
  Index to_stride;
};

struct DequantizeJob {
  Index count;
  const std::uint8_t* from;
  float* to;
  float scale;
  std::int32_t zero_point;
  bool is_signed;
};

/// Each sum times its column's scale, plus its bias, and clamped. Floats may take the place of the sums.
/// Bytes are rounded, and get the zero point.
struct RescaleJob {
  Index rows, columns;
  const std::int32_t* sums;
  std::uint8_t* to;
  const float *scales, *bias;
  Bounds bounds;
  bool gives_bytes;
  std::int32_t zero_point;
};

/// The range that spans 0 and all the elements but NaN.
struct RangeJob {
  Index count;
  const float* from;
  Bounds* range;
};

enum class WindowKind : std::uint8_t { convolution, maximum, average };

template <class Job>
using VectorKernel = void (*)(const Job&);

struct VectorKernels {
  Index lanes;
  std::array<VectorKernel<StageJob>, operation_count> stages;
  VectorKernel<SoftmaxJob> softmax;
  VectorKernel<NormalizeJob> normalize;
  VectorKernel<SumJob> sum;
  VectorKernel<DotsJob> dots;
  VectorKernel<RotateJob> rotate;
  VectorKernel<BlendJob> blend;
  VectorKernel<RoundJob> round;
  VectorKernel<CellJob> lstm, gru;
  /// By WindowKind. The first three need at least `lanes` channels, as Winograd's do.
  std::array<VectorKernel<WindowJob>, 3> windows, narrow_windows;
  /// A group must have whole vectors of filters, unless it is the only one.
  VectorKernel<WindowJob> group_window;
  VectorKernel<SlideJob> slide;
  VectorKernel<WinogradInputJob> winograd_input;
  VectorKernel<WinogradOutputJob> winograd_output;
  VectorKernel<WinogradWeightsJob> winograd_weights;
};

struct ByteKernels {
  VectorKernel<QuantizedWindowJob> quantized_depthwise;
  VectorKernel<QuantizeJob> quantize;
  VectorKernel<DequantizeJob> dequantize;
  VectorKernel<RescaleJob> rescale;
  VectorKernel<RequantizeJob> requantize;
  VectorKernel<RangeJob> find_range;
};

}  // namespace graft::detail::fast
