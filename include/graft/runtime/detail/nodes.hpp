#pragma once

// The node types that lowering makes. Their images have the channels last. They hold more than attributes
// can compare, so they count as unrepeatable.

#include <atomic>
#include <graft/ops/convolution.hpp>
#include <graft/ops/recurrent.hpp>
#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/options.hpp>

namespace graft::detail::fast {

inline Index product_of(std::span<const std::int64_t> sizes) {
  return static_cast<Index>(element_count(sizes));
}

/// Kernels trust their operands, and a file's declared types may have been wrong.
inline void require_f32(Operands x) {
  for (const Node operand : x) {
    const ElementType type = operand ? operand.element_type() : ElementType::unknown;
    if (type != ElementType::f32 && type != ElementType::unknown)
      fail("operands of types f32 and ", type, " do not mix");
  }
}

struct Sliding {
  op::AutoPad auto_pad = op::AutoPad::not_set;
  Extents dilations = {};
  /// One size for each spatial axis.
  Extents kernel_shape = {};
  Extents pads = {};
  Extents strides = {};

  bool operator==(const Sliding&) const = default;

  void check_rank(const Shape& input) const {
    if (kernel_shape.empty() ? input.dims().empty() : !input.has_rank(kernel_shape.size() + 2))
      fail("an input of shape ", input, " has the wrong rank");
  }

  /// The sizes of the result, but for its channels.
  std::vector<Dim> slide_over(const Shape& input, bool ceil_mode = false) const {
    check_rank(input);
    const Window window = Window::of(*this);
    std::vector<Dim> dims = input.dims();
    for (std::size_t axis = 0; axis < kernel_shape.size(); ++axis)
      dims.at(axis + 1) = window.output_size(axis, dims.at(axis + 1), kernel_shape[axis], ceil_mode);
    return dims;
  }
};

struct Lowered {
  static constexpr Arity arity{1, Arity::unlimited};
  static constexpr Traits traits = Traits::unrepeatable;

  /// The operators that it stands for, such as "Conv+Relu".
  std::string summary = {};

  static void attributes(auto& self, auto& visit) { visit("summary", self.summary); }
};

/// (x, second operands...): applies the stages to x one after another.
struct Elementwise : Lowered {
  std::vector<Stage> stages = {};

  Type infer(Operands x) const {
    require_f32(x);
    Shape shape = x[0].shape();
    for (const Node other : x.after(1)) shape = broadcast(shape, other.shape());
    return {ElementType::f32, shape};
  }
};

/// Where a weight lies in its tensor, in elements. `filters` and `channels` are those of one group.
struct WeightLayout {
  Index groups = 1, filters = 0, channels = 0, taps = 1;
  Index filter_stride = 0, channel_stride = 0, tap_stride = 0;

  bool operator==(const WeightLayout&) const = default;
  Index depth() const { return taps * channels; }
  Index all_filters() const { return groups * filters; }
  Index all_channels() const { return groups * channels; }
};

enum class Method : std::uint8_t { product, depthwise, direct, winograd, loaded, rounded };

/// Weights in the form that a method reads.
struct Filters {
  Method method = Method::product;
  /// One matrix for each group.
  gemm::PackedB<float> packed = {};
  /// [depth, filters], for the depthwise and direct methods.
  std::vector<float> taps = {};
  /// What the accelerator has made of them.
  std::shared_ptr<const void> loaded = {};
  /// Empty for small weights, beside which reading zeros would take time.
  std::vector<float> bias = {};
  /// One matrix for each of Winograd's terms. `packed` serves the inputs that would spoil that method.
  gemm::PackedB<float> terms = {};
  /// Of each weight in `packed`.
  int bits = 32;
  gemm::PackedB<BFloat16> rounded = {};
};

inline Shape filtered_shape(const Sliding& window, const WeightLayout& layout, const Shape& input) {
  std::vector<Dim> dims = window.slide_over(input);
  unify(input[-1], layout.all_channels(), "the channels of the input and of the weights");
  dims.back() = layout.all_filters();
  return dims;
}

inline void check_second_operands(Operands others, const Shape& result) {
  require_f32(others);
  for (const Node other : others) {
    if (!other || equal(other.shape(), result) != Truth::no) continue;
    const Dim count = other.shape().element_count();
    if (!count.is(1)) unify(count, result[-1], "the elements of an operand and the filters");
  }
}

/// (x, weights?, second operands...): a convolution, which without spatial axes is a dense layer, and then
/// the stages. A second operand has one element, one for each filter, or the result's shape.
struct Linear : Lowered {
  Sliding window = {};
  WeightLayout layout = {};
  /// Once these are set, the weights are omitted.
  std::shared_ptr<const Filters> filters = {};
  std::vector<Stage> stages = {};
  /// With the rounded method, this and x may be bf16.
  ElementType to = ElementType::f32;

  Type infer(Operands x) const {
    require_f32(x.after(
        filters && filters->method == Method::rounded && x[0].element_type() == ElementType::bf16 ? 1 : 0));
    const Shape shape = filtered_shape(window, layout, x[0].shape());
    require_element_count(x[1], layout.all_filters() * layout.depth(), "the weights");
    check_second_operands(x.after(2), shape);
    return {to, shape};
  }
};

struct Pool : Lowered {
  Sliding window = {};
  WindowKind kind = WindowKind::maximum;
  bool ceil_mode = false;
  bool counts_padding = false;

  Type infer(Operands x) const {
    require_f32(x);
    return {ElementType::f32, window.slide_over(x[0].shape(), ceil_mode)};
  }
};

/// The second half of a transposed convolution: each pixel holds [taps, filters], which are added up where
/// they land.
struct OverlapAdd : Lowered {
  Sliding window = {};
  Extents output_padding = {};
  /// Empty, or a size for each spatial axis.
  Extents output_shape = {};

  Dim uncropped(std::size_t axis, const Dim& input) const {
    return uncropped_size(Window::of(window), output_padding, axis, input, window.kernel_shape[axis]);
  }

  Type infer(Operands x) const {
    window.check_rank(x[0].shape());
    const Window view = Window::of(window);
    std::vector<Dim> dims = x[0].shape().dims();
    for (std::size_t axis = 0; axis < window.kernel_shape.size(); ++axis) {
      Dim& size = dims.at(axis + 1);
      size = checked_size(!output_shape.empty() ? Dim(output_shape[axis])
                          : view.pads_to_same()
                              ? size * view.stride(axis)
                              : uncropped(axis, size) - view.pad_before(axis) - view.pad_after(axis));
    }
    dims.back() = dims.back() / product_of(window.kernel_shape);
    return {ElementType::f32, dims};
  }
};

/// (gates [T,N,D*G*H], hidden state?, cell state?, lengths?, weights [D,H,G*H]?, bias?): an LSTM or GRU whose
/// inputs have met their weights. The last two are for an accelerator what `filters` are for the CPU.
struct RecurrentSteps : Lowered {
  bool is_lstm = true;
  /// Whether a single direction goes backwards.
  bool is_reversed = false;
  Index directions = 1, size = 0;
  std::shared_ptr<const Filters> filters = {};
  /// The bound of an LSTM's cell, or 0 for none.
  float cell_clip = 0;

  Type infer(Operands x) const {
    require_rank(x[0], 3, "the input");
    const Shape& gates = x[0].shape();
    const Type state(ElementType::f32, {directions, gates[1], size});
    require_recurrent_shape(x[3], {gates[1]}, "the lengths");
    for (const Node given : {x[1], x[2]}) {
      if (given && !compatible(given.type(), state)) fail("a state must be ", state, ", not ", given.type());
    }
    std::vector<Type> members(is_lstm ? 3 : 2, state);
    members[0] = {ElementType::f32, {gates[0], directions, gates[1], size}};
    return Type::tuple(std::move(members));
  }
};

/// (x): x itself, with a name for each size that was unknown.
struct NamedSizes : Lowered {
  std::uint32_t id = 0;

  Type infer(Operands x) const {
    std::vector<Dim> dims = x[0].shape().dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].is_unknown()) dims[axis] = Dim::symbol(cat("axis ", axis, " of #", id));
    }
    return {x[0].element_type(), dims};
  }
};

/// (like?): `offset + factor * r` in the operand's shape, or else in `shape`. r is standard normal, or
/// uniform from 0 up to 1.
struct Draw : Lowered {
  static constexpr Arity arity{0, 1};

  Extents shape = {};
  bool is_normal = false;
  float offset = 0, factor = 1;
  /// Each run takes the next number for its seed.
  std::shared_ptr<std::atomic<std::uint64_t>> seeds = {};

  Type infer(Operands x) const { return {ElementType::f32, x[0] ? x[0].shape() : Shape(shape)}; }
};

}  // namespace graft::detail::fast
