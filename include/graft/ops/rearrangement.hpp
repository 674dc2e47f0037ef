#pragma once

// Node types that keep every element, and put it in another place.

#include <array>
#include <graft/ops/detail/regrouping.hpp>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

inline Type infer_block_move(Node image, std::int64_t block_size, bool to_space) {
  require_rank(image, 4, "the operand");
  if (block_size < 1 || block_size > INT32_MAX) fail("a block cannot have size ", block_size);
  const Shape& shape = image.shape();
  const Dim area = block_size * block_size;
  const auto spatial = [&](const Dim& size) {
    return to_space ? size * block_size : whole_blocks(size, block_size);
  };
  return {image.element_type(),
          {shape[0], to_space ? whole_blocks(shape[1], area) : shape[1] * area, spatial(shape[2]),
           spatial(shape[3])}};
}

}  // namespace detail::ops

namespace op {

/// Channels are read as [block row, block column, channel] in `dcr`, and with the channel first in `crd`.
enum class DepthToSpaceMode : std::uint8_t { dcr, crd };

constexpr std::array<std::string_view, 2> enum_names(DepthToSpaceMode) { return {"DCR", "CRD"}; }

/// `(x) -> y`: Rearranges [N, C * b * b, H, W] to [N, C, H * b, W * b], where b is `blocksize`.
struct DepthToSpace {
  static constexpr Arity arity{1};

  /// The side of a block.
  std::int64_t blocksize = 1;
  DepthToSpaceMode mode = DepthToSpaceMode::dcr;

  static void attributes(auto& self, auto& visit) {
    visit("blocksize", self.blocksize);
    visit("mode", self.mode);
  }

  Type infer(Operands x) const { return detail::ops::infer_block_move(x[0], blocksize, true); }
};

/// `(x) -> y`: The inverse of a DepthToSpace in the same mode.
struct SpaceToDepth {
  static constexpr Arity arity{1};

  /// The side of a block.
  std::int64_t blocksize = 1;
  DepthToSpaceMode mode = DepthToSpaceMode::dcr;

  static void attributes(auto& self, auto& visit) {
    visit("blocksize", self.blocksize);
    visit("mode", self.mode);
  }

  Type infer(Operands x) const { return detail::ops::infer_block_move(x[0], blocksize, false); }
};

/// `(x, lengths) -> y`: For each index i of the batch axis, reverses the first `lengths[i]` steps of the time
/// axis.
struct ReverseSequence {
  static constexpr Arity arity{2};

  std::int64_t batch_axis = 1;
  std::int64_t time_axis = 0;

  static void attributes(auto& self, auto& visit) {
    visit("batch_axis", self.batch_axis);
    visit("time_axis", self.time_axis);
  }

  Type infer(Operands x) const {
    if (x[0].shape().has_rank())
      detail::ops::distinct_axes(std::array{batch_axis, time_axis}, x[0].shape().rank());
    detail::ops::require_integers(x[1], "the lengths");
    detail::ops::require_element_count(x[1], x[0].shape()[batch_axis], "the lengths");
    return x[0].type().without_values();
  }
};

/// This header's node types. The list may grow.
using RearrangementOps = TypeList<DepthToSpace, SpaceToDepth, ReverseSequence>;

}  // namespace op
}  // namespace graft
