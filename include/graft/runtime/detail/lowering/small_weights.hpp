#pragma once

// Dense layers whose weights alone are quantised, or are halves. The kernels unpack them, so they stay as
// small as they are.

#include <graft/runtime/detail/lowering/integer_layers.hpp>
#include <graft/runtime/detail/stored_matrix.hpp>

namespace graft::detail::fast {

/// Gives `pack(weights)`.
auto with_weights_of(const StoredMatrix& matrix, const auto& pack) {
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
  auto packed = pack(weights);
  for (const Tensor& source : {levels, matrix.scales()}) release_pages(source.bytes(), source.owner());
  return packed;
}

inline bool replace_by_layer(Rewriter& rewriter, Linear layer, Filters filters) {
  layer.filters = std::make_shared<const Filters>(std::move(filters));
  return rewriter.replace(rewriter.call(layer, rewriter.root().input(0), Node()));
}

bool replace_by_packed(Rewriter& rewriter, Node weights, bool is_turned, int bits, const auto& pack) {
  const auto packed = packed_once(weights, {.filter_stride = is_turned ? 1 : 0}, Method::product, pack);
  return replace_by_layer(rewriter, {{"MatMul"}, {}, {1, packed.columns(), packed.rows()}},
                          {.packed = packed, .bits = bits});
}

struct LowerSmallWeights {
  static constexpr auto pattern = call<op::MatMul>(rest<>).where(is_plain_f32);

  const Machine* machine = nullptr;

  bool rewrite(Node root, Rewriter& rewriter) const {
    const std::optional<StoredMatrix> matrix = StoredMatrix::behind(root.input(1));
    if (!matrix || dequantized_layer(root)) return rewriter.decline("its weights are for another kernel");
    const int bits = bit_width(matrix->levels().element_type());
    return (machine->accelerator && load(*matrix, bits, rewriter)) ||
           replace_by_packed(rewriter, matrix->reals, matrix->is_turned, bits, [&] {
             return with_weights_of(*matrix,
                                    [&](const auto& weights) { return machine->engine.pack_b(weights); });
           });
  }

 private:
  bool load(const StoredMatrix& matrix, int bits, Rewriter& rewriter) const {
    const Linear layer{{"MatMul"}, {}, {1, matrix.filters(), matrix.depth()}};
    const auto loaded = loaded_once(matrix.reals, layer, {matrix.is_turned ? 1 : 0}, [&] {
      return with_weights_of(matrix, [&](const gemm::QuantizedWeights& weights) {
        return machine->accelerator->load(
            {layer, {}, &weights, expected_rows(rewriter.root(), layer.layout)});
      });
    });
    return loaded &&
           replace_by_layer(rewriter, layer, {.method = Method::loaded, .loaded = loaded, .bits = bits});
  }
};

struct LowerHalfWeights {
  static constexpr auto pattern = LowerSmallWeights::pattern;

  const Machine* machine = nullptr;

  bool rewrite(Node root, Rewriter& rewriter) const {
    const std::optional<HalfMatrix> matrix = HalfMatrix::behind(root.input(1));
    if (matrix && machine->accelerator && load(*matrix, rewriter)) return true;
    if (!matrix || machine->rounding_engine) return rewriter.decline("its weights are for another kernel");
    const Tensor& weights = *matrix->weights;
    const auto pack = [&]<class T>(T /*type*/) {
      const auto stored =
          gemm::unaligned_matrix<T>(weights.bytes().data(), weights.extents()[0], weights.extents()[1]);
      return machine->engine.pack_b(matrix->is_turned ? stored.transposed() : stored);
    };
    return replace_by_packed(rewriter, matrix->weights, matrix->is_turned, 16, [&] {
      gemm::PackedB<float> packed =
          weights.element_type() == ElementType::f16 ? pack(Half()) : pack(BFloat16());
      release_pages(weights.bytes(), weights.owner());
      return packed;
    });
  }

 private:
  /// They are widened one layer at a time.
  bool load(const HalfMatrix& matrix, Rewriter& rewriter) const {
    const Tensor& weights = *matrix.weights;
    const Index rows = weights.extents()[0], columns = weights.extents()[1];
    const Linear layer{{"MatMul"},
                       {},
                       matrix.is_turned ? WeightLayout{1, rows, columns, 1, columns, 1, 0}
                                        : WeightLayout{1, columns, rows, 1, 1, columns, 0}};
    const auto loaded = loaded_once(matrix.weights, layer, {}, [&] {
      const std::vector<float> reals = weights.to_vector<float>();
      release_pages(weights.bytes(), weights.owner());
      return FilterPacker(*machine).load(layer, {std::as_bytes(std::span(reals)).data(), layer.layout},
                                         expected_rows(rewriter.root(), layer.layout));
    });
    return loaded &&
           replace_by_layer(rewriter, layer, {.method = Method::loaded, .loaded = loaded, .bits = 16});
  }
};

/// Only the rows that are taken from an embedding are widened.
struct GatherStoredRows {
  static constexpr auto pattern =
      call<op::Gather>(pattern::any<"table">(pattern::predicate("a table of small weights", is_stored_table)),
                       pattern::any<"rows">)
          .where(pattern::has_attribute(&op::Gather::axis, 0));

  static bool rewrite(Node table, Node rows, Rewriter& rewriter) {
    const auto reals_of = [&](Node stored) {
      if (is_one_element(stored)) return in_type(rewriter, reshaped(rewriter, stored, {}), ElementType::f32);
      const Node taken = labeled(rewriter.call<op::Gather>(stored, rows), rewriter.root());
      return in_type(rewriter, stored == table.input(0) ? taken : with_unit_axis(rewriter, taken, -1),
                     ElementType::f32);
    };
    if (is_one_element(table.input(0))) return rewriter.decline("the table is one number");
    Node result = reals_of(table.input(0));
    if (table.input(2)) result = rewriter.call<op::Sub>(result, reals_of(table.input(2)));
    return rewriter.replace(table.input(1) ? rewriter.call<op::Mul>(result, reals_of(table.input(1)))
                                           : result);
  }
};

}  // namespace graft::detail::fast
