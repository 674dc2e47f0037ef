#pragma once

// What the SVE and SME kernels share. They are in assembly, since their intrinsics need a `target`
// attribute, which g++ cannot combine with every -march or -mcpu that a user may give.

#include <algorithm>
#include <bit>
#include <graft/gemm/detail/traits.hpp>

#define GRAFT_ALL_VECTOR_REGISTERS                                                                      \
  "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15", \
      "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", \
      "v30", "v31"

namespace graft::gemm::detail {

/// How many lanes to use of a vector of this length. A predicate masks the others.
inline Index lanes_within(Index bytes) {
  return std::min(static_cast<Index>(std::bit_floor(static_cast<std::size_t>(bytes) / 4)), max_lanes);
}

}  // namespace graft::gemm::detail
