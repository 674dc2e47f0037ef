#pragma once

// Dense layers whose weights alone are quantised. The kernels unpack them, so they stay as small as they are.

#include <graft/runtime/detail/lowering/integer_layers.hpp>
#include <graft/runtime/detail/stored_matrix.hpp>

namespace graft::detail::fast {

inline gemm::PackedB<float> pack_small(const StoredMatrix& matrix, const Machine& machine) {
  const Tensor& levels = matrix.levels();
  const Tensor zero_points = matrix.zero_points();
  const std::vector<float> scales = matrix.scales().to_vector<float>();
  const Index rows = matrix.depth(), columns = matrix.filters(), blocks = matrix.blocks();
  const bool varies = scales.size() > 1;
  const Index block_stride = !varies ? 0 : matrix.is_turned ? 1 : columns;
  const Index filter_stride = !varies ? 0 : matrix.is_turned ? blocks : 1;
  gemm::QuantizedWeights weights{.data = levels.bytes().data(),
                                 .rows = rows,
                                 .columns = columns,
                                 .bits = bit_width(levels.element_type()),
                                 .is_signed = matrix.is_signed(),
                                 .row_stride = matrix.is_turned ? 1 : columns,
                                 .column_stride = matrix.is_turned ? rows : 1,
                                 .block_size = matrix.reals->block_size,
                                 .scales = {scales.data(), blocks, columns, block_stride, filter_stride},
                                 .quantizes_a = matrix.reals.has_user_data<MayRoundInput>()};
  const std::span bytes = zero_points.bytes();
  if (std::adjacent_find(bytes.begin(), bytes.end(), std::not_equal_to()) != bytes.end()) {
    weights.zero_points = {reinterpret_cast<const std::uint8_t*>(bytes.data()), blocks, columns, block_stride,
                           filter_stride};
  } else if (zero_points) {
    weights.zero_point = zero_points.at<std::int32_t>(0);
  }
  const gemm::PackedB<float> packed = machine.engine.pack_b(weights);
  for (const Tensor& source : {levels, matrix.scales()}) release_pages(source.bytes(), source.owner());
  return packed;
}

struct LowerSmallWeights {
  static constexpr auto pattern = call<op::MatMul>(rest<>).where(is_plain_f32);

  const Machine* machine = nullptr;

  bool rewrite(Node root, Rewriter& rewriter) const {
    const std::optional<StoredMatrix> matrix = StoredMatrix::behind(root.input(1));
    if (!matrix || machine->accelerator || dequantized_layer(root))
      return rewriter.decline("its weights are for another kernel");
    Filters filters{.packed = pack_small(*matrix, *machine),
                    .bits = bit_width(matrix->levels().element_type())};
    filters.bias.resize(static_cast<std::size_t>(matrix->filters()));
    const Linear linear{{"MatMul"},
                        {},
                        {1, matrix->filters(), matrix->depth()},
                        std::make_shared<const Filters>(std::move(filters))};
    return rewriter.replace(rewriter.call(linear, root.input(0), Node()));
  }
};

}  // namespace graft::detail::fast
