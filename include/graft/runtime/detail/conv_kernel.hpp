#pragma once

#include <graft/eval/convolution.hpp>
#include <graft/runtime/detail/gemm_kernel.hpp>
#include <optional>

namespace graft::detail {

/// For each sample and group: weights [filters, channels * taps] times columns [channels * taps, places].
class ConvKernel final : public GemmKernel {
 public:
  ConvKernel(Call<op::Conv> call, std::shared_ptr<const FloatEngine> shared_engine)
      : GemmKernel(std::move(shared_engine)), op_(*call) {
    const Shape& weights = call.input(1).shape();
    const std::int64_t filters = expected_size(weights[0] / op_.group);
    const std::int64_t depth = expected_size(weights.element_count() / weights[0]);
    const std::int64_t places =
        expected_size(call.shape().element_count() / (call.shape()[0] * call.shape()[1]));
    const gemm::Matrix<const float> columns{nullptr, depth, places};
    if (const auto constant = call.input(1).as<Constant>(); constant && constant->size() != 0) {
      packed_ = engine().pack_a(unaligned_matrix(*constant, filters, depth).batched(op_.group));
      set_name(engine().choose(packed_->item(0), columns), call.shape().is_static());
    } else {
      set_name(engine().choose({filters, places, depth}), call.shape().is_static() && weights.is_static());
    }
  }

  bool packs_weights() const override { return packed_.has_value(); }

  Tensor run(Inputs x, Work& work) const override {
    const Extents extents = result_extents(op_, x);
    return Tensor::generate<float>(extents, [&](std::span<float> out) {
      if (out.empty()) return;
      const auto axes =
          sliding_axes(Window::of(op_), x[0].extents(), extents, std::span(x[1].extents()).subspan(2));
      const GroupConvolution group(x, extents, op_.group, axes);
      const std::int64_t depth = group.channels * group.taps;
      const bool pointwise = std::all_of(axes.begin(), axes.end(), [](const SlidingAxis& axis) {
        return axis.kernel == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.pad_after == 0;
      });
      // Places where the window meets padding are the same for every group, and so stay zero.
      std::vector<float> columns(pointwise ? 0 : element_count(Extents{depth, group.output_plane}));
      for (std::int64_t i = 0; i < extents[0] * op_.group; ++i) {
        const float* input = x[0].span<float>().data() + i * group.channels * group.input_plane;
        if (!pointwise) group.gather_channels(input, group.channels, columns.data());
        work.choice = multiply_group(
            x, i % op_.group, {pointwise ? input : columns.data(), depth, group.output_plane},
            {out.data() + i * group.filters * group.output_plane, group.filters, group.output_plane});
      }
      work.flops = 2.0 * static_cast<double>(out.size()) * static_cast<double>(depth);
    });
  }

 private:
  gemm::Choice multiply_group(Inputs x, std::int64_t group, const gemm::Matrix<const float>& columns,
                              const gemm::Matrix<float>& result) const {
    const std::int64_t first_filter = group * result.rows;
    gemm::Epilogue<float> epilogue;
    if (x[2])
      epilogue.row_bias = x[2].span<float>().subspan(static_cast<std::size_t>(first_filter),
                                                     static_cast<std::size_t>(result.rows));
    if (packed_) return engine().multiply(packed_->item(group), columns, result, epilogue);
    const gemm::Matrix weights{x[1].span<float>().data() + first_filter * columns.rows, result.rows,
                               columns.rows};
    return engine().multiply(weights, columns, result, epilogue);
  }

  op::Conv op_;
  std::optional<gemm::PackedA<float>> packed_;
};

}  // namespace graft::detail
