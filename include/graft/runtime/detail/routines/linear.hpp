#pragma once

#include <graft/runtime/detail/routines/filters.hpp>
#include <graft/runtime/detail/routines/rounded.hpp>
#include <graft/runtime/detail/routines/windows.hpp>
#include <graft/runtime/detail/routines/winograd.hpp>

namespace graft::detail::fast {

/// Pixels times weights. Unless the input is that matrix already, a few rows of it at a time are read into
/// the cache, so that it never exists as a whole.
class PatchProduct {
 public:
  PatchProduct(const Linear& op, const Request& request, const Geometry& geometry, Method method)
      : machine_(&request.machine),
        layout_(op.layout),
        finishing_(op, request, method == Method::product),
        patches_(geometry, layout_.groups, float_size),
        reads_patches_(!geometry.is_pointwise()),
        pixels_(geometry.pixels),
        row_size_(layout_.groups * layout_.depth()) {
    const Index filters = layout_.filters;
    if (method == Method::accelerated) {
      block_rows_ = reads_patches_ ? even_piece(pixels_, 4096, 1) : pixels_;
      return;
    }
    // A product of few rows waits for its weights.
    const double cycles = times(std::max<Index>(pixels_, 6), layout_.all_filters(), layout_.depth() + 8) / 16;
    by_columns_ =
        layout_.groups == 1 && filters > pixels_ * (reads_patches_ ? 2 : 1) && filters >= 4 * widest_vector;
    tasks_ = machine_->tasks_for(cycles, by_columns_ ? filters / widest_vector : pixels_);
    choose_blocks();
  }

  Index scratch_bytes() const { return tasks_ * task_size() * float_size; }
  std::optional<std::size_t> may_overwrite() const { return finishing_.addend(); }

  gemm::Choice choice(const Filters& filters) const {
    const gemm::Matrix<const float> rows{nullptr, block_rows_, layout_.depth(), row_size_};
    return machine_->engine.choose(rows.batched(layout_.groups, layout_.depth()), filters.packed);
  }

  /// `taps` is null if the filters are packed.
  void run(const Frame& frame, const Filters& filters, const float* taps = nullptr) const {
    const auto work = [&](Range share, Index task) {
      const Range rows = by_columns_ ? Range{0, pixels_} : share;
      float* patches = frame.scratch_floats(task * task_size());
      const Index height =
          reads_patches_ || finishing_.has_more(frame) || !has_small_weights_ ? block_rows_ : pixels_;
      for (Index row = rows.begin; row < rows.end; row += height) {
        const Range block = rows.piece(row, height);
        run_block(frame, filters, taps, patches_of(frame, filters, block, patches), block,
                  by_columns_ ? share : Range{0, layout_.filters});
      }
    };
    frame.split(by_columns_ ? layout_.filters : pixels_, tasks_, work, by_columns_ ? widest_vector : 1);
  }

 private:
  Index task_size() const { return reads_patches_ ? in_whole_lines(block_rows_ * row_size_) : 0; }

  gemm::Matrix<const float> patches_of(const Frame& frame, const Filters& filters, Range rows,
                                       float* room) const {
    gemm::Matrix<const float> patches{room, rows.size(), layout_.depth(), row_size_};
    const Geometry& geometry = patches_.geometry();
    if (!reads_patches_) {
      patches.data = frame.operand(0) + rows.begin * row_size_;
    } else if (const auto start = geometry.start_of_runs(rows);
               start && layout_.groups == 1 && filters.method != Method::accelerated) {
      patches.data = frame.operand(0) + *start * geometry.channels;
      patches.row_stride = geometry.x.stride * geometry.channels;
    } else {
      patches_.read(frame.operand<std::byte>(0), rows, reinterpret_cast<std::byte*>(room));
    }
    return patches.batched(layout_.groups, layout_.depth());
  }

  /// Small weights stay in the cache while small blocks go by. Large ones are read once for each block.
  void choose_blocks() {
    constexpr Index near_floats = 4096, row_unit = 12, column_unit = 64;
    const Index cached_floats = gemm::detail::second_level_cache() / 2 / float_size;
    const Index rows = by_columns_ ? pixels_ : divide_up(pixels_, tasks_);
    const Index columns = by_columns_ ? divide_up(layout_.filters, tasks_) : layout_.all_filters();
    has_small_weights_ = columns * layout_.depth() <= cached_floats;
    const Index most_rows = has_small_weights_ ? std::max(near_floats / (row_size_ + columns), row_unit)
                                               : std::clamp<Index>(2 * cached_floats / row_size_, 96, 256);
    block_rows_ = even_piece(rows, most_rows, row_unit);
    if (!has_small_weights_ && layout_.groups == 1)
      block_columns_ = std::max(cached_floats / 2 / layout_.depth() / column_unit, Index{1}) * column_unit;
  }

  void run_block(const Frame& frame, const Filters& filters, const float* taps,
                 const gemm::Matrix<const float>& a, Range rows, Range columns) const {
    const Index groups = layout_.groups,
                width = finishing_.has_more(frame) ? block_columns_ : layout_.filters;
    const Bounds bounds = finishing_.bounds(frame);
    for (Index column = columns.begin; column < columns.end; column += width) {
      const Range part = columns.piece(column, width), all_groups{column, column + groups * part.size()};
      const auto c = gemm::Matrix{frame.result() + rows.begin * layout_.all_filters() + column, rows.size(),
                                  part.size(), layout_.all_filters()}
                         .batched(groups, layout_.filters);
      const std::span bias(filters.bias.data() + column, static_cast<std::size_t>(all_groups.size()));
      const gemm::Epilogue<float> epilogue{
          1, finishing_.accumulates(frame) ? 1.0F : 0.0F, bias, {}, bounds.low, bounds.high};
      if (filters.method == Method::accelerated) {
        multiply_elsewhere(filters, a, c, bounds);
      } else if (taps != nullptr) {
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

  void multiply_elsewhere(const Filters& filters, const gemm::Matrix<const float>& a,
                          const gemm::Matrix<float>& c, Bounds bounds) const {
    filters.accelerated.multiply(a, c);
    const Stage add_bias{.operation = Operation::add, .bounds = bounds};
    machine_->kernels.stages[static_cast<std::size_t>(Operation::add)](
        {&add_bias, c.rows, c.columns, c.data, c.data, c.row_stride, filters.bias.data(), 0, false});
  }

  const Machine* machine_;
  WeightLayout layout_;
  Finishing finishing_;
  PatchReader patches_;
  bool reads_patches_;
  Index pixels_, row_size_;
  bool by_columns_ = false, has_small_weights_ = false;
  Index tasks_ = 1, block_rows_ = 0, block_columns_ = layout_.filters;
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
  const Filters no_bias{.bias = std::vector<float>(static_cast<std::size_t>(count))};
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
    routine = running(WindowConvolution(op, request, geometry), op);
    routine.kernel = machine.kernel_name(method == Method::direct ? "direct" : "depthwise");
  } else if (method == Method::rounded && machine.rounding_engine) {
    if (request[0].is_f32()) fail("its input was not rounded to bf16");
    const RoundedProduct product(op, request, geometry, *machine.rounding_engine);
    routine = {.run = product, .scratch_bytes = product.scratch_bytes()};
    name_after(routine, product.choice(), " in bf16");
  } else if (method == Method::winograd) {
    const WinogradConvolution convolution(op, request, geometry);
    const PatchProduct product(op, request, geometry, Method::product);
    routine.run = [convolution, product, &filters = *op.filters](const Frame& frame) {
      if (!convolution.run(frame, filters)) product.run(frame, filters);
    };
    routine.scratch_bytes = std::max(convolution.scratch_bytes(), product.scratch_bytes());
    name_after(routine, convolution.choice(*op.filters), " winograd");
  } else {
    const PatchProduct product(op, request, geometry, method);
    routine = running(product, op);
    routine.may_overwrite = product.may_overwrite();
    routine.kernel =
        op.filters ? op.filters->accelerated.kernel : machine.kernel_name("product of unpacked weights");
    if (op.filters && method == Method::product) name_after(routine, product.choice(*op.filters));
    if (op.filters && op.filters->bits < 32)
      routine.kernel += cat(" on weights of ", op.filters->bits, " bits");
  }
  routine.flops = 2 * times(request.result().size(), op.layout.depth());
  return routine;
}

}  // namespace graft::detail::fast
