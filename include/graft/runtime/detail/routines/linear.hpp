#pragma once

#include <graft/runtime/detail/routines/filters.hpp>
#include <graft/runtime/detail/routines/rounded.hpp>
#include <graft/runtime/detail/routines/slides.hpp>
#include <graft/runtime/detail/routines/windows.hpp>
#include <graft/runtime/detail/routines/winograd.hpp>

namespace graft::detail::fast {

/// Pixels times weights. Unless the input is that matrix already, a few rows of it at a time are read into
/// the cache, so that it never exists as a whole.
class PatchProduct {
 public:
  PatchProduct(const Linear& op, const Request& request, const Geometry& geometry)
      : machine_(&request.machine),
        layout_(op.layout),
        finishing_(op, request, true),
        patches_(geometry, layout_.groups, float_size),
        reads_patches_(!geometry.is_pointwise()),
        row_size_(layout_.groups * layout_.depth()),
        blocks_(layout_, geometry, *machine_, float_size) {}

  Index scratch_bytes() const { return blocks_.tasks * task_size() * float_size; }
  std::optional<std::size_t> may_overwrite() const { return finishing_.addend(); }

  gemm::Choice choice(const Filters& filters) const {
    const gemm::Matrix<const float> rows{nullptr, blocks_.rows, layout_.depth(), row_size_};
    return machine_->engine.choose(rows.batched(layout_.groups, layout_.depth()), filters.packed);
  }

  /// `taps` is null if the filters are packed.
  void run(const Frame& frame, const Filters& filters, const float* taps = nullptr) const {
    const bool is_cut = reads_patches_ || finishing_.has_more(frame) || !blocks_.has_small_weights;
    blocks_.run(frame, is_cut ? blocks_.rows : blocks_.pixels, [&](Range rows, Range columns, Index task) {
      float* const room = frame.scratch_floats(task * task_size());
      run_block(frame, filters, taps, patches_of(frame, rows, room), rows, columns);
    });
  }

 private:
  Index task_size() const { return reads_patches_ ? in_whole_lines(blocks_.rows * row_size_) : 0; }

  gemm::Matrix<const float> patches_of(const Frame& frame, Range rows, float* room) const {
    gemm::Matrix<const float> patches{room, rows.size(), layout_.depth(), row_size_};
    const Geometry& geometry = patches_.geometry();
    if (!reads_patches_) {
      patches.data = frame.operand(0) + rows.begin * row_size_;
    } else if (const auto start = geometry.start_of_runs(rows); start && layout_.groups == 1) {
      patches.data = frame.operand(0) + *start * geometry.channels;
      patches.row_stride = geometry.x.stride * geometry.channels;
    } else {
      patches_.read(frame.operand<std::byte>(0), rows, reinterpret_cast<std::byte*>(room));
    }
    return patches.batched(layout_.groups, layout_.depth());
  }

  void run_block(const Frame& frame, const Filters& filters, const float* taps,
                 const gemm::Matrix<const float>& a, Range rows, Range columns) const {
    const Index groups = layout_.groups,
                width = finishing_.has_more(frame) ? blocks_.columns : layout_.filters;
    const Bounds bounds = finishing_.bounds(frame);
    for (Index column = columns.begin; column < columns.end; column += width) {
      const Range part = columns.piece(column, width), all_groups{column, column + groups * part.size()};
      const auto c = gemm::Matrix{frame.result() + rows.begin * layout_.all_filters() + column, rows.size(),
                                  part.size(), layout_.all_filters()}
                         .batched(groups, layout_.filters);
      std::span bias(filters.bias);
      if (!bias.empty())
        bias = bias.subspan(static_cast<std::size_t>(column), static_cast<std::size_t>(all_groups.size()));
      const gemm::Epilogue<float> epilogue{
          1, finishing_.accumulates(frame) ? 1.0F : 0.0F, bias, {}, bounds.low, bounds.high};
      if (taps != nullptr) {
        const gemm::Matrix b{taps + column, layout_.depth(), part.size(), layout_.all_filters()};
        machine_->engine.multiply(a, b.batched(groups, layout_.filters), c, epilogue);
      } else if (part.size() == layout_.filters) {
        machine_->engine.multiply(a, filters.packed, c, epilogue);
      } else {
        machine_->engine.multiply(a, filters.packed.slice(column, part.size()), c, epilogue);
      }
      finishing_.finish(frame, rows, all_groups);
    }
  }

  const Machine* machine_;
  WeightLayout layout_;
  Finishing finishing_;
  PatchReader patches_;
  bool reads_patches_;
  Index row_size_;
  ProductBlocks blocks_;
};

class WindowConvolution {
 public:
  WindowConvolution(const Linear& op, const Request& request, const Geometry& geometry)
      : rows_(geometry, op.layout, request.machine, WindowKind::convolution), finishing_(op, request) {}

  Index scratch_bytes() const { return rows_.scratch_bytes(); }

  void run(const Frame& frame, const Filters& filters, const float* taps = nullptr) const {
    WindowJob job{};
    job.weights = taps != nullptr ? taps : filters.taps.data();
    job.bias = filters.bias.data();
    job.bounds = finishing_.bounds(frame);
    rows_.run(frame, job,
              [&](Range pixels) { finishing_.finish(frame, pixels, {0, std::ssize(filters.bias)}); });
  }

 private:
  WindowRows rows_;
  Finishing finishing_;
};

class SlidingConvolution {
 public:
  SlidingConvolution(const Linear& op, const Request& request, const Geometry& geometry)
      : geometry_(geometry),
        kernel_(request.machine.kernels.slide),
        finishing_(op, request),
        zeros_(channel_floats(geometry.channels, 0)),
        lines_(geometry.pixels / geometry.x.places),
        tasks_(request.machine.tasks_for(times(request.result().size(), op.layout.taps) / 12, lines_)) {}

  static Index scratch_bytes() { return 0; }

  void run(const Frame& frame, const Filters& filters, const float* taps = nullptr) const {
    const Index channels = geometry_.channels, width = geometry_.x.places;
    const float* const weights = taps != nullptr ? taps : filters.taps.data();
    const auto convolve = [&, bounds = finishing_.bounds(frame)](const Slide& slide, Index first) {
      kernel_({slide, channels, frame.result() + first * channels, weights, filters.bias.data(), bounds});
    };
    frame.split(lines_, tasks_, [&](Range lines, Index) {
      for (Index line = lines.begin; line < lines.end; ++line) {
        for_each_slide(geometry_, frame.operand(0), zeros_.data(), line, {0, width}, convolve);
        finishing_.finish(frame, {line * width, (line + 1) * width}, {0, channels});
      }
    });
  }

 private:
  Geometry geometry_;
  VectorKernel<SlideJob> kernel_;
  Finishing finishing_;
  std::vector<float> zeros_;
  Index lines_, tasks_;
};

template <class Convolution>
Routine with_packed_weights(const Convolution& convolution, const Filters& filters) {
  return {.run = [convolution, &filters](const Frame& frame) { convolution.run(frame, filters); },
          .scratch_bytes = convolution.scratch_bytes()};
}

/// Weights that are no constant are arranged as [depth, filters] on each run, after the other scratch.
template <class Convolution>
Routine running(const Convolution& convolution, const Linear& op) {
  if (op.filters) return with_packed_weights(convolution, *op.filters);
  const Index start = bytes_in_whole_lines(convolution.scratch_bytes()), count = op.layout.all_filters();
  const Filters no_bias{.bias = channel_floats(count, 0)};
  const auto run = [=, layout = op.layout](const Frame& frame) {
    float* taps = frame.scratch_floats(start / float_size);
    arrange({frame.operand<std::byte>(1), layout}, taps, 1, count);
    convolution.run(frame, no_bias, taps);
  };
  return {.run = run, .scratch_bytes = start + count * op.layout.depth() * float_size};
}

inline MaybeRoutine prepare(const Linear& op, const Request& request) {
  const Machine& machine = request.machine;
  const Geometry geometry(op.window, request[0].extents, request.result().extents);
  const Method method = op.filters                           ? op.filters->method
                        : is_depthwise(op.window, op.layout) ? Method::depthwise
                                                             : Method::product;
  Routine routine;
  if (method == Method::depthwise || method == Method::direct) {
    routine = method == Method::depthwise && can_slide(geometry)
                  ? running(SlidingConvolution(op, request, geometry), op)
                  : running(WindowConvolution(op, request, geometry), op);
    routine.kernel = machine.kernel_name(method == Method::direct ? "direct" : "depthwise");
  } else if (method == Method::rounded && machine.rounding_engine) {
    if (request[0].is_f32() && !geometry.is_pointwise()) fail("its input was not rounded to bf16");
    const RoundedProduct product(op, request, geometry, *machine.rounding_engine);
    routine = {.run = product, .scratch_bytes = product.scratch_bytes()};
    routine.may_overwrite = product.may_overwrite();
    name_after(routine, product.choice(), " in bf16");
  } else if (method == Method::winograd) {
    const WinogradConvolution convolution(op, request, geometry);
    const PatchProduct product(op, request, geometry);
    routine.run = [convolution, product, &filters = *op.filters](const Frame& frame) {
      if (!convolution.run(frame, filters)) product.run(frame, filters);
    };
    routine.scratch_bytes = std::max(convolution.scratch_bytes(), product.scratch_bytes());
    name_after(routine, convolution.choice(*op.filters), " winograd");
  } else {
    const PatchProduct product(op, request, geometry);
    routine = running(product, op);
    routine.may_overwrite = product.may_overwrite();
    routine.kernel = machine.kernel_name("product of unpacked weights");
    if (op.filters) name_after(routine, product.choice(*op.filters));
    if (op.filters && op.filters->bits < 32)
      routine.kernel += cat(" on weights of ", op.filters->bits, " bits");
  }
  routine.flops = 2 * times(request.result().size(), op.layout.depth());
  return routine;
}

}  // namespace graft::detail::fast
