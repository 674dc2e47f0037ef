#pragma once

// GridSample and RoiAlign of f32 images. They work on a copy with the channels last, so that one place's taps
// serve a vector of channels.

#include <graft/eval/warping.hpp>
#include <graft/runtime/detail/routines/copies.hpp>
#include <graft/runtime/detail/routines/dispatch.hpp>
#include <graft/runtime/detail/vector/twice.hpp>

namespace graft::detail::fast {

using PixelTaps = std::span<const PixelTap>;

/// `factor` times the weighted sum of the pixels where the rows and columns cross.
struct TapsJob {
  PixelTaps rows, columns;
  double factor;
  const float* image;
  Index width, channels;
  float* to;
};

template <class Isa>
class TapsKernel {
 public:
  GRAFT_INLINE static void compute(const TapsJob& job) {
    Index i = 0;
    for (; i + Wide::lanes <= job.channels; i += Wide::lanes) sum<Wide>(job, i).store(job.to + i);
    for (; i < job.channels; i += V::lanes)
      sum<V>(job, i, job.channels - i).store(job.to + i, job.channels - i);
  }

 private:
  using V = Floats<Isa>;
  using Wide = Twice<Twice<V>>;

  template <class X, class... Count>
  GRAFT_INLINE static X sum(const TapsJob& job, Index channel, Count... count) {
    X total = 0;
    for (const PixelTap& row : job.rows) {
      for (const PixelTap& column : job.columns) {
        const float* pixel = job.image + (row.index * job.width + column.index) * job.channels + channel;
        const X weight = static_cast<float>(row.weight * job.factor * column.weight);
        total = multiply_add(X::load(pixel, count...), weight, total);
      }
    }
    return total;
  }
};

/// Fills a result whose planes each have `places` elements for every channel. The scratch holds the copy of
/// the image, and then each task's block of the result.
class ImageSampler {
 public:
  /// Consecutive places of one item along the result's first axis.
  struct Block {
    Index item;
    Range places;
    Index task;
  };

  explicit ImageSampler(const Request& request)
      : channels_(request[0].extents[1]),
        height_(request[0].extents[2]),
        width_(request[0].extents[3]),
        items_(request.result().extents[0]),
        places_(request.result().size() / items_ / channels_),
        tasks_(request.machine.tasks_for(times(items_, places_, 40 + channels_), items_ * places_)),
        copy_size_(in_whole_lines(request[0].size())),
        turning_({request[0].extents[0], height_, width_, channels_},
                 transposed_layout(request[0].extents, {0, 2, 3, 1}),
                 {0, {height_ * width_ * channels_, width_ * channels_, channels_, 1}}, float_size),
        kernel_(kernel_for<TapsKernel, TapsJob>(request.machine)) {}

  Index height() const { return height_; }
  Index width() const { return width_; }
  Index places() const { return places_; }
  Index tasks() const { return tasks_; }
  Index scratch_bytes() const { return (copy_size_ + tasks_ * block_size * channels_) * float_size; }

  /// `fill(block)` must call `sample` for each of its places.
  template <class Fill>
  void run(const Frame& frame, const Fill& fill) const {
    frame.split(tasks_, tasks_, [&](Range, Index task) {
      turning_.run(frame.operand<std::byte>(0), frame.scratch, task, tasks_);
    });
    frame.split(items_ * places_, tasks_, [&](Range share, Index task) {
      for_each_band(share, places_, block_size, [&](Index item, Range places) {
        fill(Block{item, places, task});
        const auto* sums = reinterpret_cast<const gemm::Unaligned<float>*>(sums_of(frame, task));
        gemm::detail::copy_to_rows<float>({sums, channels_, places.size(), 1, channels_},
                                          frame.result() + item * channels_ * places_ + places.begin,
                                          places_);
      });
    });
  }

  void sample(const Frame& frame, const Block& block, Index place, Index image, PixelTaps rows,
              PixelTaps columns, double factor = 1) const {
    kernel_({rows, columns, factor, frame.scratch_floats(image * height_ * width_ * channels_), width_,
             channels_, sums_of(frame, block.task) + (place - block.places.begin) * channels_});
  }

 private:
  static constexpr Index block_size = 64;

  float* sums_of(const Frame& frame, Index task) const {
    return frame.scratch_floats(copy_size_ + task * block_size * channels_);
  }

  Index channels_, height_, width_, items_, places_, tasks_, copy_size_;
  StridedCopy turning_;
  VectorKernel<TapsJob> kernel_;
};

inline MaybeRoutine prepare(const op::GridSample& op, const Request& request) {
  if (!request[0].is_f32() || !request[1].is_f32() || request[0].extents.size() != 4) return {};
  const ImageSampler sampler(request);
  const auto run = [op, sampler](const Frame& frame) {
    sampler.run(frame, [&](const ImageSampler::Block& block) {
      for (Index place = block.places.begin; place < block.places.end; ++place) {
        const float* point = frame.operand(1) + 2 * (block.item * sampler.places() + place);
        const GridAxis rows(op, point[1], sampler.height()), columns(op, point[0], sampler.width());
        sampler.sample(frame, block, place, block.item, rows.taps(), columns.taps());
      }
    });
  };
  return Routine{request.machine.kernel_name("sampling"), run, sampler.scratch_bytes()};
}

/// Each task keeps the taps of one region after the sampler's scratch.
class RegionAveraging {
 public:
  RegionAveraging(const op::RoiAlign& op, const Request& request)
      : op_(op),
        sampler_(request),
        images_(request[0].extents[0]),
        regions_(request[2].size()),
        most_taps_(RoiAxis<float>::most_taps(op, op.output_height) +
                   RoiAxis<float>::most_taps(op, op.output_width)) {}

  Index scratch_bytes() const {
    return sampler_.scratch_bytes() + sampler_.tasks() * most_taps_ * Index{sizeof(PixelTap)};
  }

  void operator()(const Frame& frame) const {
    // Whatever throws does so here, since a caller's `parallel_for` need not expect it.
    for (Index region = 0; region < regions_; ++region) {
      require_sample(frame.operand<std::int64_t>(2)[region], images_);
      axes_of(frame, region);
    }
    sampler_.run(frame, [&](const ImageSampler::Block& block) { fill(frame, block); });
  }

 private:
  std::array<RoiAxis<float>, 2> axes_of(const Frame& frame, Index region) const {
    const float* corners = frame.operand(1) + 4 * region;
    return {{{op_, corners[1], corners[3], op_.output_height, sampler_.height()},
             {op_, corners[0], corners[2], op_.output_width, sampler_.width()}}};
  }

  void fill(const Frame& frame, const ImageSampler::Block& block) const {
    const auto [rows, columns] = axes_of(frame, block.item);
    PixelTap* row_taps =
        reinterpret_cast<PixelTap*>(frame.scratch + sampler_.scratch_bytes()) + block.task * most_taps_;
    PixelTap* column_taps = row_taps + rows.tap_count();
    rows.write(row_taps);
    columns.write(column_taps);
    const double share = 1 / times(std::max<Index>(rows.samples(), 1), std::max<Index>(columns.samples(), 1));
    for (Index bin = block.places.begin; bin < block.places.end; ++bin)
      sampler_.sample(frame, block, bin, frame.operand<std::int64_t>(2)[block.item],
                      rows.of_bin(row_taps, bin / op_.output_width),
                      columns.of_bin(column_taps, bin % op_.output_width), share);
  }

  op::RoiAlign op_;
  ImageSampler sampler_;
  Index images_, regions_, most_taps_;
};

inline MaybeRoutine prepare(const op::RoiAlign& op, const Request& request) {
  if (op.mode != op::RoiMode::avg || !request[0].is_f32() || !request[1].is_f32() ||
      request[2].type.element_type() != ElementType::i64)
    return {};
  const RegionAveraging averaging(op, request);
  return Routine{request.machine.kernel_name("sampling"), averaging, averaging.scratch_bytes()};
}

}  // namespace graft::detail::fast
