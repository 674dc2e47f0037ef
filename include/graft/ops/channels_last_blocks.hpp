#pragma once

#include <graft/ops/channels_last.hpp>
#include <graft/ops/rearrangement.hpp>

namespace graft::op {

/// DepthToSpace or SpaceToDepth in mode `dcr`, of [batch, height, width, channels] images.
template <class ChannelsFirst>
struct ChannelsLastBlocks {
  static constexpr std::string_view name =
      std::is_same_v<ChannelsFirst, DepthToSpace> ? "ChannelsLastDepthToSpace" : "ChannelsLastSpaceToDepth";
  static constexpr Arity arity{1};

  /// The side of a block.
  std::int64_t blocksize = 1;

  static void attributes(auto& self, auto& visit) { visit("blocksize", self.blocksize); }

  Type infer(Operands x) const { return detail::ops::infer_channels_last(ChannelsFirst{blocksize}, x); }
};

/// `(x) -> y`: Rearranges [N, H, W, b * b * C] to [N, H * b, W * b, C], where b is `blocksize`.
using ChannelsLastDepthToSpace = ChannelsLastBlocks<DepthToSpace>;
/// `(x) -> y`: The inverse of ChannelsLastDepthToSpace.
using ChannelsLastSpaceToDepth = ChannelsLastBlocks<SpaceToDepth>;

}  // namespace graft::op
