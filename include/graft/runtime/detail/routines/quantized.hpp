#pragma once

// 8-bit convolutions and dense layers. Their sums are exact, and in fixed point so are their results.

#include <graft/runtime/detail/routines/finishing.hpp>
#include <graft/runtime/detail/routines/slides.hpp>

namespace graft::detail::fast {

template <class T>
class QuantizedConvolution {
 public:
  QuantizedConvolution(const QuantizedLinear& op, const Request& request, const gemm::Engine<T>& engine)
      : op_(&op),
        engine_(&engine),
        geometry_(op.window, request[0].extents, request.result().extents),
        finishing_(op, request),
        kernels_(&request.machine.byte_kernels),
        row_size_(op.layout.groups * op.layout.depth()),
        sums_size_(op.quantization ? 0 : op.layout.all_filters() * float_size),
        tasks_(request.machine.tasks_for(times(request.result().size(), op.layout.depth() + 32) / 16,
                                         geometry_.pixels)),
        block_(even_piece(divide_up(geometry_.pixels, tasks_),
                          std::max<Index>((64 << 10) / (row_size_ + sums_size_), 48), 12)) {}

  bool is_depthwise() const { return !op_->filters->taps.empty(); }
  Index scratch_bytes() const { return tasks_ * task_size(); }

  gemm::Choice choice() const { return engine_->choose(rows_of(nullptr, block_), weights()); }

  void operator()(const Frame& frame) const {
    frame.split(geometry_.pixels, tasks_, [&](Range share, Index task) {
      for (Index row = share.begin; row < share.end; row += block_)
        run_block(frame, share.piece(row, block_), frame.scratch + task * task_size());
    });
  }

 private:
  static Index in_lines(Index bytes) { return round_up(bytes, gemm::detail::cache_line_bytes); }
  static std::int32_t zero_point(const Frame& frame) { return *frame.operand<T>(1); }

  /// A task's scratch starts with the sums, unless the result has room for them.
  Index own_sums_size() const { return is_byte(op_->to) ? in_lines(block_ * sums_size_) : 0; }
  Index sources_size() const { return op_->layout.taps * quantized_window_pixels * Index{sizeof(T*)}; }
  Index task_size() const {
    return own_sums_size() +
           in_lines(is_depthwise() ? sources_size() + geometry_.channels : block_ * row_size_);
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

  gemm::Requantization requantization(const Frame& frame) const {
    return {.a_zero_point = zero_point(frame),
            .b_zero_point = op_->filters->zero_point,
            .c_zero_point = op_->zero_point,
            .column_multipliers = op_->filters->multipliers,
            .column_bias = op_->filters->bias,
            .minimum = std::max<std::int32_t>(op_->minimum, std::numeric_limits<T>::min()),
            .maximum = std::min<std::int32_t>(op_->maximum, std::numeric_limits<T>::max())};
  }

  void run_block(const Frame& frame, Range rows, std::byte* scratch) const {
    const Index filters = op_->layout.all_filters();
    const bool gives_bytes = is_byte(op_->to);
    std::uint8_t* to = frame.result<std::uint8_t>() + rows.begin * (gives_bytes ? filters : sums_size_);
    void* room = gives_bytes ? static_cast<void*>(scratch) : to;
    auto* sums = op_->quantization ? nullptr : static_cast<std::int32_t*>(room);
    if (is_depthwise()) {
      run_depthwise(frame, rows, scratch + own_sums_size(), sums);
    } else {
      multiply(frame, rows, scratch + own_sums_size(), sums);
    }
    if (op_->scales.empty()) return;
    kernels_->rescale({rows.size(), filters, sums, to, op_->scales.data(), op_->bias.data(),
                       gives_bytes ? op_->steps : finishing_.bounds(frame), gives_bytes, op_->zero_point});
    finishing_.finish(frame, rows, {0, filters});
  }

  /// This and the next write the result's levels if `sums` is null.
  void multiply(const Frame& frame, Range rows, std::byte* scratch, std::int32_t* sums) const {
    const WeightLayout& layout = op_->layout;
    const bool in_place = geometry_.is_pointwise();
    if (!in_place)
      PatchReader(geometry_, layout.groups, 1, zero_point(frame))
          .read(frame.operand<std::byte>(0), rows, scratch);
    const gemm::Matrix<const T> a =
        rows_of(in_place ? frame.operand<T>(0) + rows.begin * row_size_ : reinterpret_cast<const T*>(scratch),
                rows.size());
    const auto by_group = [&](auto* c) {
      return gemm::Matrix{c, rows.size(), layout.filters, layout.all_filters()}.batched(layout.groups,
                                                                                        layout.filters);
    };
    if (sums == nullptr) {
      engine_->multiply(a, weights(), by_group(frame.result<T>() + rows.begin * layout.all_filters()),
                        requantization(frame));
      return;
    }
    engine_->multiply_to_sums(a, weights(), by_group(sums), requantization(frame));
    if (!op_->filters->zero_point_excess.empty()) subtract_excess(a, zero_point(frame), sums);
  }

  /// The GEMM takes one zero point for all filters. Like its arithmetic, this wraps.
  void subtract_excess(const gemm::Matrix<const T>& a, std::int32_t input_zero_point,
                       std::int32_t* sums) const {
    constexpr std::uint8_t flip = std::is_signed_v<T> ? 0x80 : 0;
    auto* sum = reinterpret_cast<std::uint32_t*>(sums);
    for (Index row = 0; row < a.rows; ++row) {
      const std::int32_t* excess = op_->filters->zero_point_excess.data();
      for (Index group = 0; group < a.batch; ++group) {
        const std::uint32_t steps =
            gemm::detail::sum_of_bytes(reinterpret_cast<const std::byte*>(&a(row, 0, group)), a.columns,
                                       flip) -
            static_cast<std::uint32_t>(a.columns * (input_zero_point + flip));
        for (Index i = 0; i < op_->layout.filters; ++i)
          *sum++ -= static_cast<std::uint32_t>(*excess++) * steps;
      }
    }
  }

  void run_depthwise(const Frame& frame, Range pixels, std::byte* scratch, std::int32_t* sums) const {
    const QuantizedFilters& filters = *op_->filters;
    const gemm::Requantization levels = requantization(frame);
    const Index channels = geometry_.channels;
    auto* sources = reinterpret_cast<const std::uint8_t**>(scratch);
    auto* padding = reinterpret_cast<std::uint8_t*>(scratch + sources_size());
    std::fill_n(padding, channels, static_cast<std::uint8_t>(levels.a_zero_point));
    QuantizedWindowJob job{
        0,
        channels,
        op_->layout.taps,
        sources,
        nullptr,
        filters.taps.data(),
        filters.tap_sums.data(),
        filters.bias.data(),
        filters.mantissas.data(),
        filters.shifts.data(),
        gemm::detail::scaling_for(filters.least_shift, levels.minimum, levels.c_zero_point),
        std::is_signed_v<T>,
        levels.a_zero_point,
        levels.c_zero_point,
        levels.minimum,
        levels.maximum};
    const auto run_from = [&](Index first) {
      job.to = frame.result<std::uint8_t>() + first * channels;
      if (sums != nullptr) job.sums = sums + (first - pixels.begin) * channels;
      kernels_->quantized_depthwise(job);
    };
    const std::uint8_t* const images = frame.operand<std::uint8_t>(0);
    if (can_slide(geometry_)) {
      return for_each_band(pixels, geometry_.x.places, geometry_.x.places, [&](Index line, Range places) {
        for_each_slide(geometry_, images, padding, line, places, [&](const Slide& slide, Index first) {
          job.slide = slide;
          run_from(first);
        });
      });
    }
    for (Index first = pixels.begin; first < pixels.end; first += quantized_window_pixels) {
      const Range piece = pixels.piece(first, quantized_window_pixels);
      point_at(sources, images, padding, piece);
      job.pixels = piece.size();
      run_from(first);
    }
  }

  /// Where each tap of each pixel reads.
  void point_at(const std::uint8_t** sources, const std::uint8_t* images, const std::uint8_t* padding,
                Range pixels) const {
    const SlidingAxis x = geometry_.x, y = geometry_.y;
    const Index channels = geometry_.channels, step = x.stride * channels;
    for_each_band(pixels, x.places, x.places, [&](Index line, Range places) {
      const Index sample = line / y.places, place_y = line % y.places;
      for (Index j = 0; j < x.kernel; ++j) {
        Range inside = places;
        while (inside.size() > 0 && position_on(x, inside.begin, j) < 0) ++inside.begin;
        while (inside.size() > 0 && position_on(x, inside.end - 1, j) >= x.size) --inside.end;
        for (Index i = 0; i < y.kernel; ++i) {
          const Index row = position_on(y, place_y, i), count = is_inside(y, row) ? inside.size() : 0;
          const std::uint8_t** const to = sources + (i * x.kernel + j) * quantized_window_pixels;
          if (count < places.size()) std::fill_n(to, places.size(), padding);
          const Index start = ((sample * y.size + row) * x.size + position_on(x, inside.begin, j)) * channels;
          for (Index k = 0; k < count; ++k) to[inside.begin - places.begin + k] = images + (start + k * step);
        }
      }
      sources += places.size();
    });
  }

  const QuantizedLinear* op_;
  const gemm::Engine<T>* engine_;
  Geometry geometry_;
  Finishing finishing_;
  const ByteKernels* kernels_;
  /// The first two are in bytes, for one pixel.
  Index row_size_, sums_size_, tasks_, block_;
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

inline MaybeRoutine prepare(const Requantized& op, const Request& request) {
  const Index columns = request[0].extents.back(), rows = request[0].size() / columns;
  const Index tasks = request.tasks_for(times(rows, columns), rows);
  const auto run = [=, &op, kernel = request.machine.byte_kernels.requantize](const Frame& frame) {
    const QuantizedFilters& filters = *op.filters;
    frame.split(rows, tasks, [&](Range share, Index) {
      for (Index row = share.begin; row < share.end; row += quantized_window_pixels)
        kernel({share.piece(row, quantized_window_pixels).size(), columns, frame.operand(0) + row * columns,
                frame.result<std::uint8_t>() + row * columns, filters.bias.data(), filters.mantissas.data(),
                filters.shifts.data(), static_cast<std::int32_t>(op.quantization.zero_points[0]),
                op.to == ElementType::i8 ? INT8_MIN : 0});
    });
  };
  return Routine{request.machine.kernel_name("quantize 8-bit"), run};
}

}  // namespace graft::detail::fast
