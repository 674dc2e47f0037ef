#pragma once

// How a product's tiles are dealt to work-items.

#include <algorithm>
#include <graft/gemm/opencl/choice.hpp>
#include <graft/gemm/opencl/detail/queue.hpp>

namespace graft::gemm::opencl::detail {

using mlgo::Family;

inline Index work_items_of(const Config& config) {
  return config.family == Family::work_group ? Index{config.v0} * config.h0 : 1;
}

/// That of `Slabs` in the kernels' source, where a vector of three takes the room of four.
inline Index local_bytes_of(const Config& config) {
  const Index columns = Index{config.h0} * (config.n0 == 3 ? 4 : config.n0),
              rows = Index{config.v0} * config.m0;
  return config.k0 * (columns + rows + 4) * 4 + 64;
}

/// Enough to give each compute unit some 512 work-items, as long as a part repays storing its sums. The sum
/// is over `runs` of k / `runs` steps, each of which is cut alike.
inline Index parts_of(const Capabilities& device, const Config& config, const Sizes& sizes, Index runs = 1) {
  if (config.family != Family::work_group) return 1;
  const double tiles = static_cast<double>(round_up(divide_up(sizes.m, config.m0), config.v0)) *
                       static_cast<double>(round_up(divide_up(sizes.n, config.n0), config.h0)) *
                       static_cast<double>(sizes.batch);
  const auto to_fill =
      static_cast<Index>(512 * static_cast<double>(device.compute_units) / std::max(tiles, 1.0));
  const Index blocks = divide_up(sizes.k / runs, config.k0);
  const Index most = std::min({to_fill, sizes.k / 128, blocks, Index{32}});
  return most <= 1 ? 1 : divide_up(blocks, divide_up(blocks, most));
}

struct Tiling {
  /// For the sums of all parts.
  Grid grid;
  Index team = 1;
  /// How many panels of A meet one panel of B in a row. On a CPU they stay in its second-level cache. A GPU's
  /// neighbouring work-items should instead read neighbouring panels of B.
  Index band = 1;
  /// Zero if k is whole.
  Index partial_bytes = 0;

  Tiling(const Capabilities& device, const Choice& choice, const Sizes& sizes, Index size_of_a)
      : team(work_items_of(choice.config)) {
    const Config& config = choice.config;
    const Index a_panels = divide_up(sizes.m, config.m0), b_panels = divide_up(sizes.n, config.n0);
    if (config.family == Family::work_group) {
      grid = {divide_up(b_panels, config.h0) * team, divide_up(a_panels, config.v0),
              sizes.batch * choice.parts};
      if (choice.parts > 1)
        partial_bytes = size_in_bytes({grid[0], grid[1], grid[2], config.m0, config.n0, 4});
      return;
    }
    if (device.is_cpu) {
      constexpr Index cached_bytes = Index{192} * 1024;
      const Index panel_bytes = std::max<Index>(sizes.k, 64) * config.m0 * size_of_a;
      const Index most =
          std::clamp<Index>(cached_bytes / panel_bytes, 4, std::max<Index>(largest_size / b_panels, 4));
      band = divide_up(a_panels, divide_up(a_panels, most));
    }
    grid = {b_panels * band, divide_up(a_panels, band), sizes.batch};
  }
};

}  // namespace graft::gemm::opencl::detail
