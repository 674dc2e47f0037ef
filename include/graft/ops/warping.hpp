#pragma once

// Node types that read an image at places which are computed. Channels are on axis 1.

#include <array>
#include <graft/ops/detail/checks.hpp>
#include <graft/ops/detail/cost.hpp>
#include <string_view>

namespace graft::op {

/// How a GridSample blends the pixels round a place.
enum class GridMode : std::uint8_t { linear, nearest, cubic };

constexpr std::array<std::string_view, 3> enum_names(GridMode) { return {"linear", "nearest", "cubic"}; }

/// What a GridSample finds outside the image.
enum class GridPadding : std::uint8_t { zeros, border, reflection };

constexpr std::array<std::string_view, 3> enum_names(GridPadding) {
  return {"zeros", "border", "reflection"};
}

/// `(x, grid) -> y`: Reads x at the places that a grid [batch, sizes of the result..., coordinates] lists.
/// The coordinates run from -1 to 1 across the image, and the first is along the last axis.
struct GridSample {
  static constexpr Arity arity{2};

  /// Whether -1 and 1 are the centres of the outermost pixels, rather than their edges.
  bool align_corners = false;
  GridMode mode = GridMode::linear;
  GridPadding padding_mode = GridPadding::zeros;

  static void attributes(auto& self, auto& visit) {
    visit("align_corners", self.align_corners);
    visit("mode", self.mode);
    visit("padding_mode", self.padding_mode);
  }

  Type infer(Operands x) const {
    const Node ranked = x[0].shape().has_rank() ? x[0] : x[1];
    if (!ranked.shape().has_rank()) return x[0].type().without_values();
    const std::size_t rank = ranked.shape().rank();
    detail::ops::require_rank_at_least(ranked, 3, "the input");
    detail::ops::require_rank(x[1], rank, "the grid");
    std::vector<Dim> dims{detail::ops::unify(x[0].shape()[0], x[1].shape()[0], "the batch sizes"),
                          x[0].shape()[1]};
    while (dims.size() < rank) dims.push_back(x[1].shape()[std::ssize(dims) - 1]);
    detail::ops::unify(x[1].shape()[-1], std::ssize(dims) - 2,
                       "the numbers of coordinates and of spatial axes");
    return {x[0].element_type(), std::move(dims)};
  }
  Cost cost(Operands /*x*/, const Type& result) const {
    double taps = 1;
    for (std::size_t axis = 2; axis < result.shape().dims().size(); ++axis)
      taps *= mode == GridMode::cubic ? 4 : 2;
    return {0, taps * detail::ops::bulk_of(result.shape()), taps};
  }
};

/// How a RoiAlign pools the samples of a bin. `max` takes the largest of their weighted pixels.
enum class RoiMode : std::uint8_t { avg, max };

constexpr std::array<std::string_view, 2> enum_names(RoiMode) { return {"avg", "max"}; }

/// `half_pixel` moves a region by half a pixel. `output_half_pixel` does not, and makes it at least one wide.
enum class RoiCoordinates : std::uint8_t { half_pixel, output_half_pixel };

constexpr std::array<std::string_view, 2> enum_names(RoiCoordinates) {
  return {"half_pixel", "output_half_pixel"};
}

/// `(x, regions, batch_indices) -> y`: Cuts each region (x1, y1, x2, y2) into bins, and pools bilinear
/// samples of each.
struct RoiAlign {
  static constexpr Arity arity{3};

  RoiCoordinates coordinate_transformation_mode = RoiCoordinates::half_pixel;
  RoiMode mode = RoiMode::avg;
  /// The number of bins down a region.
  std::int64_t output_height = 1;
  /// The number of bins across a region.
  std::int64_t output_width = 1;
  /// The samples along each side of a bin, or 0 for about one a pixel.
  std::int64_t sampling_ratio = 0;
  /// Multiplies the regions' coordinates to give those of x.
  float spatial_scale = 1;

  static void attributes(auto& self, auto& visit) {
    visit("coordinate_transformation_mode", self.coordinate_transformation_mode);
    visit("mode", self.mode);
    visit("output_height", self.output_height);
    visit("output_width", self.output_width);
    visit("sampling_ratio", self.sampling_ratio);
    visit("spatial_scale", self.spatial_scale);
  }

  Type infer(Operands x) const {
    detail::ops::require_rank(x[0], 4, "the input");
    detail::ops::require_rank(x[1], 2, "the regions");
    detail::ops::require_rank(x[2], 1, "the batch indices");
    detail::ops::require_integers(x[2], "the batch indices");
    detail::ops::unify(x[1].shape()[1], 4, "the numbers of a region's coordinates");
    if (output_height < 1 || output_width < 1)
      detail::fail("there cannot be ", output_height, " by ", output_width, " bins");
    const Dim regions =
        detail::ops::unify(x[1].shape()[0], x[2].shape()[0], "the numbers of regions and of indices");
    return {x[0].element_type(), {regions, x[0].shape()[1], output_height, output_width}};
  }
  Cost cost(Operands x, const Type& result) const {
    const double side = detail::ops::length_of(sampling_ratio), bins = detail::ops::bulk_of(result.shape());
    return {0, 4 * (side * side * bins +
                    detail::ops::length_of(result.shape()[0]) * detail::ops::bulk_beside(x[0].shape(), 0))};
  }
};

/// This header's node types. The list may grow.
using WarpingOps = TypeList<GridSample, RoiAlign>;

}  // namespace graft::op
