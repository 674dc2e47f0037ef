#pragma once

#include <graft/runtime/detail/quantized_nodes.hpp>
#include <graft/runtime/routine.hpp>

namespace graft {
namespace runtime {

// The node types that lowering makes. Their images have the channels last. They may gain fields.

/// A convolution or a dense layer, with the elementwise stages that were fused after it. A Session makes this
/// node type and the next three for its back ends. Their images have the channels last, and they may gain
/// fields.
using Linear = detail::fast::Linear;
/// A Linear on 8-bit integers, which it sums in 32 bits.
using QuantizedLinear = detail::fast::QuantizedLinear;
/// The maximum or the average in a window.
using Pool = detail::fast::Pool;
/// A chain of fused elementwise operators on f32.
using Elementwise = detail::fast::Elementwise;
/// One elementwise operator in an Elementwise, or after a Linear.
using Stage = detail::fast::Stage;
/// What a stage computes. The list may grow.
using Operation = detail::fast::Operation;

/// A layer's constant weights, in one of three forms. It does not outlive `load`, and gains only trailing
/// fields with defaults.
struct Weights {
  /// The layer that they belong to. It may still gain stages that the back end `fuses`.
  const Linear& layer;
  /// Float weights, as `[groups, filters, taps, channels]`. The taps are the positions in a filter's window.
  std::span<const float> reals = {};
  /// The quantised weights of a dense layer on floats, with a column for each filter.
  const gemm::QuantizedWeights* quantized = nullptr;
  /// About how many pixels or tokens a run brings.
  gemm::Index expected_rows = 1;
  /// The weights of a QuantizedLinear minus their zero points, in the order of `reals`.
  std::span<const std::int16_t> steps = {};
};

}  // namespace runtime

/// Something that runs calls for a Session, which asks its `accelerator` first and then the CPU. Several
/// threads may call it at once.
class Backend {
 public:
  virtual ~Backend() = default;

  /// A routine for the call at these sizes, or nothing to leave the call to the next back end. It is never
  /// asked for a call whose results are all empty.
  virtual std::optional<runtime::Routine> prepare(const runtime::Request& request) const = 0;

  /// Null if its routines work on the host's addresses. Otherwise they work on a Frame's places.
  virtual const runtime::DeviceMemory* memory() const { return nullptr; }

  /// Takes a layer's weights once, or gives null to leave the layer to the CPU. The result becomes the
  /// layer's `filters->loaded`, and `prepare` must then take that call at any size.
  virtual std::shared_ptr<const void> load(const runtime::Weights& /*weights*/) const { return nullptr; }

  /// Whether the Session may fuse such a stage into this back end's layers. A convolution has a stage for its
  /// bias in any case.
  virtual bool fuses(const runtime::Stage& /*stage*/) const { return false; }
};

}  // namespace graft
