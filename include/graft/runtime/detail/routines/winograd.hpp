#pragma once

#include <atomic>
#include <graft/runtime/detail/routines/finishing.hpp>
#include <graft/runtime/detail/routines/patches.hpp>

namespace graft::detail::fast {

/// A block of tiles becomes 36 matrices of terms. Each meets its own weights, and the products become pixels.
class WinogradConvolution {
 public:
  WinogradConvolution(const Linear& op, const Request& request, const Geometry& geometry)
      : machine_(&request.machine),
        finishing_(op, request),
        x_(geometry.x),
        y_(geometry.y),
        channels_(op.layout.channels),
        filters_(op.layout.filters),
        across_(divide_up(x_.places, side)),
        down_(divide_up(y_.places, side)),
        tiles_(request.result().extents[0] * across_ * down_),
        tasks_(machine_->tasks_for(times(tiles_, channels_, filters_) * 2, winograd_terms)),
        shares_block_(tiles_ < tasks_ * fewest_tiles),
        block_(shares_block_ ? tiles_ : even_piece(divide_up(tiles_, tasks_), most_tiles(), 6)),
        input_stride_(in_odd_lines(block_ * channels_)),
        output_stride_(in_odd_lines(block_ * filters_)),
        zeros_(static_cast<std::size_t>(channels_)) {}

  gemm::Choice choice(const Filters& filters) const {
    return machine_->engine.choose(
        gemm::Matrix<const float>{nullptr, block_, channels_}.batched(winograd_terms), filters.terms);
  }

  Index scratch_bytes() const {
    return (tasks_ * in_whole_lines(filters_) + (shares_block_ ? 1 : tasks_) * block_size()) * float_size;
  }

  /// False if the result is of no use. The transforms mix a tile's pixels, so one that is NaN, infinite or
  /// vast spoils outputs whose windows do not hold it.
  [[nodiscard]] bool run(const Frame& frame, const Filters& filters) const {
    std::atomic<bool> is_sound = true;
    float* const terms = frame.scratch_floats(tasks_ * in_whole_lines(filters_));
    if (shares_block_) {
      frame.split(tiles_, tasks_,
                  [&](Range tiles, Index) { read_tiles(frame, tiles, terms + tiles.begin * channels_); });
      frame.split(winograd_terms, tasks_,
                  [&](Range which, Index) { multiply(filters, which, tiles_, terms); });
      frame.split(tiles_, tasks_, [&](Range tiles, Index task) {
        if (!write_tiles(frame, filters, tiles, products_of(terms) + tiles.begin * filters_, task))
          is_sound = false;
      });
      return is_sound;
    }
    frame.split(tiles_, tasks_, [&](Range share, Index task) {
      float* own = terms + task * block_size();
      for (Index first = share.begin; first < share.end && is_sound; first += block_) {
        const Range tiles = share.piece(first, block_);
        read_tiles(frame, tiles, own);
        multiply(filters, {0, winograd_terms}, tiles.size(), own);
        if (!write_tiles(frame, filters, tiles, products_of(own), task)) is_sound = false;
      }
    });
    return is_sound;
  }

 private:
  static constexpr Index side = winograd_result_side, fewest_tiles = 18;

  /// Few enough to keep the terms near, unless the weights are so large that reading them again costs more.
  Index most_tiles() const { return std::clamp<Index>(channels_ * filters_ / 256, 30, 96); }

  /// This keeps the 36 terms of a tile out of each other's cache sets.
  static Index in_odd_lines(Index floats) { return (divide_up(floats, widest_vector) | 1) * widest_vector; }

  Index block_size() const { return winograd_terms * (input_stride_ + output_stride_); }
  float* products_of(float* terms) const { return terms + winograd_terms * input_stride_; }

  void read_tiles(const Frame& frame, Range tiles, float* terms) const {
    WinogradInputJob job{channels_, {}, terms, input_stride_};
    for (Index tile = tiles.begin; tile < tiles.end; ++tile, job.terms += channels_) {
      const Index top = tile / across_ % down_ * side - y_.pad_before,
                  left = tile % across_ * side - x_.pad_before;
      const float* image = frame.operand(0) + tile / across_ / down_ * y_.size * x_.size * channels_;
      const float** pixel = job.pixels;
      for (Index row = top; row < top + winograd_side; ++row) {
        for (Index column = left; column < left + winograd_side; ++column)
          *pixel++ = is_inside(y_, row) && is_inside(x_, column)
                         ? image + (row * x_.size + column) * channels_
                         : zeros_.data();
      }
      machine_->kernels.winograd_input(job);
    }
  }

  void multiply(const Filters& filters, Range which, Index tiles, float* terms) const {
    const gemm::Matrix a{terms + which.begin * input_stride_, tiles, channels_};
    const gemm::Matrix c{products_of(terms) + which.begin * output_stride_, tiles, filters_};
    machine_->engine.multiply(a.batched(which.size(), input_stride_),
                              filters.terms.items(which.begin, which.size()),
                              c.batched(which.size(), output_stride_));
  }

  /// Pixels that overhang the result go to a spare place. False if a tile is spoiled.
  bool write_tiles(const Frame& frame, const Filters& filters, Range tiles, const float* products,
                   Index task) const {
    float* spare = frame.scratch_floats(task * in_whole_lines(filters_));
    bool is_spoiled = false;
    WinogradOutputJob job{
        filters_, products, output_stride_, {}, filters.bias.data(), finishing_.bounds(frame), &is_spoiled};
    for (Index tile = tiles.begin; tile < tiles.end; ++tile, job.terms += filters_) {
      const Index top = tile / across_ % down_ * side, left = tile % across_ * side;
      const Index height = std::min(side, y_.places - top), width = std::min(side, x_.places - left);
      const Index corner = (tile / across_ / down_ * y_.places + top) * x_.places + left;
      for (Index i = 0; i < side * side; ++i) {
        const Index row = i / side, column = i % side;
        job.pixels[i] = row < height && column < width
                            ? frame.result() + (corner + row * x_.places + column) * filters_
                            : spare;
      }
      machine_->kernels.winograd_output(job);
      for (Index row = 0, first = corner; row < height; ++row, first += x_.places)
        finishing_.finish(frame, {first, first + width}, {0, filters_});
    }
    return !is_spoiled;
  }

  const Machine* machine_;
  Finishing finishing_;
  SlidingAxis x_, y_;
  Index channels_, filters_, across_, down_, tiles_, tasks_;
  /// With few tiles, all tasks work on one block, and each reads a part of the weights.
  bool shares_block_;
  Index block_, input_stride_, output_stride_;
  std::vector<float> zeros_;
};

}  // namespace graft::detail::fast
