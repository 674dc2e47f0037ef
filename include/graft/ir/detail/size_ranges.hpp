#pragma once

#include <graft/ir/node.hpp>
#include <vector>

namespace graft::detail::ir {

/// The sizes that a file allows a dynamic axis. Both ends are included.
struct SizeRange {
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;
};

/// In a Parameter's user data, with one range for each axis.
struct SizeRanges {
  std::vector<SizeRange> axes;
};

/// Any size, unless the parameter has ranges for its present rank.
inline SizeRange declared_range(Node parameter, std::size_t axis) {
  const auto* ranges = parameter.is<Parameter>() ? parameter.user_data<SizeRanges>() : nullptr;
  return ranges != nullptr && parameter.shape().has_rank(ranges->axes.size()) ? ranges->axes[axis]
                                                                              : SizeRange();
}

}  // namespace graft::detail::ir
