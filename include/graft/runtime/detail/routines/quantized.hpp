#pragma once

// 8-bit convolutions and dense layers, which give the plain evaluators' results to the bit.

#include <graft/runtime/detail/routines/geometry.hpp>

namespace graft::detail::fast {

template <class T>
class QuantizedConvolution {
 public:
  QuantizedConvolution(const QuantizedLinear& op, const Request& request, const gemm::Engine<T>& engine)
      : op_(&op),
        engine_(&engine),
        geometry_(op.window, request[0].extents, request.result().extents),
        zero_point_(static_cast<std::int32_t>(request[0].type.quantization().zero_points[0])),
        patches_(geometry_, op.layout.groups, 1, zero_point_),
        row_size_(op.layout.groups * op.layout.depth()),
        tasks_(request.machine.tasks_for(times(request.result().size(), op.layout.depth() + 32) / 16,
                                         geometry_.pixels)),
        block_(
            even_piece(divide_up(geometry_.pixels, tasks_), std::max<Index>((64 << 10) / row_size_, 48), 12)),
        padding_(static_cast<std::size_t>(geometry_.channels), static_cast<T>(zero_point_)),
        depthwise_(request.machine.kernels.quantized_depthwise) {}

  bool is_depthwise() const { return !op_->filters->taps.empty(); }
  Index scratch_bytes() const { return tasks_ * task_size(); }

  gemm::Choice choice() const { return engine_->choose(rows_of(nullptr, block_), weights()); }

  void operator()(const Frame& frame) const {
    frame.split(geometry_.pixels, tasks_, [&](Range share, Index task) {
      std::byte* scratch = frame.scratch + task * task_size();
      if (is_depthwise()) return run_depthwise(frame, share, reinterpret_cast<const std::uint8_t**>(scratch));
      for (Index row = share.begin; row < share.end; row += block_)
        run_block(frame, share.piece(row, block_), scratch);
    });
  }

 private:
  Index task_size() const {
    return round_up(is_depthwise() ? op_->layout.taps * Index{sizeof(T*)} : block_ * row_size_,
                    gemm::detail::cache_line_bytes);
  }

  typename gemm::Engine<T>::B weights() const {
    const QuantizedFilters& filters = *op_->filters;
    if (filters.signed_packed.rows() > 0) return filters.signed_packed;
    return filters.unsigned_packed;
  }

  gemm::Matrix<const T> rows_of(const T* patches, Index rows) const {
    return gemm::Matrix{patches, rows, op_->layout.depth(), row_size_}.batched(op_->layout.groups,
                                                                               op_->layout.depth());
  }

  gemm::Requantization requantization() const {
    return {.a_zero_point = zero_point_,
            .b_zero_point = op_->filters->zero_point,
            .c_zero_point = static_cast<std::int32_t>(op_->quantization.zero_points[0]),
            .column_multipliers = op_->filters->multipliers,
            .column_bias = op_->filters->bias,
            .minimum = std::max<std::int32_t>(op_->minimum, std::numeric_limits<T>::min()),
            .maximum = std::min<std::int32_t>(op_->maximum, std::numeric_limits<T>::max())};
  }

  void run_block(const Frame& frame, Range rows, std::byte* scratch) const {
    const WeightLayout& layout = op_->layout;
    const bool in_place = geometry_.is_pointwise();
    if (!in_place) patches_.read(frame.operand<std::byte>(0), rows, scratch);
    const T* patches =
        in_place ? frame.operand<T>(0) + rows.begin * row_size_ : reinterpret_cast<const T*>(scratch);
    const gemm::Matrix c{frame.result<T>() + rows.begin * layout.all_filters(), rows.size(), layout.filters,
                         layout.all_filters()};
    engine_->multiply(rows_of(patches, rows.size()), weights(), c.batched(layout.groups, layout.filters),
                      requantization());
  }

  void run_depthwise(const Frame& frame, Range pixels, const std::uint8_t** sources) const {
    const SlidingAxis x = geometry_.x, y = geometry_.y;
    const QuantizedFilters& filters = *op_->filters;
    const gemm::Requantization levels = requantization();
    const Index channels = geometry_.channels;
    QuantizedWindowJob job{channels,
                           op_->layout.taps,
                           sources,
                           nullptr,
                           filters.taps.data(),
                           filters.bias.data(),
                           filters.mantissas.data(),
                           filters.shifts.data(),
                           std::is_signed_v<T>,
                           zero_point_,
                           levels.c_zero_point,
                           levels.minimum,
                           levels.maximum};
    for_each_band(pixels, x.places, x.places, [&](Index line, Range places) {
      const auto* image = frame.operand<std::uint8_t>(0) + line / y.places * y.size * x.size * channels;
      const Index place_y = line % y.places;
      for (Index place = places.begin; place < places.end; ++place) {
        for (Index i = 0; i < y.kernel; ++i) {
          for (Index j = 0; j < x.kernel; ++j) {
            const Index row = position_on(y, place_y, i), column = position_on(x, place, j);
            sources[i * x.kernel + j] = is_inside(y, row) && is_inside(x, column)
                                            ? image + (row * x.size + column) * channels
                                            : reinterpret_cast<const std::uint8_t*>(padding_.data());
          }
        }
        job.to = frame.result<std::uint8_t>() + (line * x.places + place) * channels;
        depthwise_(job);
      }
    });
  }

  const QuantizedLinear* op_;
  const gemm::Engine<T>* engine_;
  Geometry geometry_;
  std::int32_t zero_point_;
  PatchReader patches_;
  Index row_size_, tasks_, block_;
  std::vector<T> padding_;
  VectorKernel<QuantizedWindowJob> depthwise_;
};

inline MaybeRoutine prepare(const QuantizedLinear& op, const Request& request) {
  const auto routine_on = [&](const auto& engine) {
    const QuantizedConvolution convolution(op, request, engine);
    Routine routine{request.machine.kernel_name("depthwise 8-bit"), convolution, convolution.scratch_bytes(),
                    2 * times(request.result().size(), op.layout.depth())};
    if (convolution.is_depthwise()) return routine;
    routine.kernel = cat(convolution.choice(), " 8-bit");
    routine.fallback = explain_fallback(convolution.choice());
    return routine;
  };
  const bool is_signed = request[0].type.element_type() == ElementType::i8;
  return is_signed ? routine_on(request.machine.signed_engine) : routine_on(request.machine.unsigned_engine);
}

}  // namespace graft::detail::fast
