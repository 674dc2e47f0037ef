#pragma once

// Weights of 4 bits, and weights with a scale for each block of a row, in operators that give floats.

#include <graft/formats/tflite/detail/file_graph.hpp>
#include <graft/formats/tflite/detail/running/building.hpp>

namespace graft::tflite::detail::running {

class SmallWeights {
 public:
  /// Nothing if the tensor is not such.
  static std::optional<SmallWeights> of(const FileTensor& tensor, const FileGraph& graph,
                                        const Table& model) {
    const Table* details = details_with_tensors(*tensor.table);
    if (details != nullptr && details->schema().name == "BlockwiseQuantization")
      return in_blocks(*tensor.table, *details, graph, model);
    const Quantization& levels = tensor.type.quantization();
    if (tensor.constant.element_type() != ElementType::i4 || !levels) return {};
    require(std::count(levels.zero_points.begin(), levels.zero_points.end(), 0) == std::ssize(levels.scales),
            "with weights of 4 bits that have zero points");
    return SmallWeights(tensor.constant, Tensor::list(levels.scales), {levels.axis});
  }

  Node reals(Builder& b) const { return b.call(spread_, levels_, scales(b)); }

  /// ONNX Runtime's operator for this is defined so as to widen only the rows that are picked.
  Node rows(Builder& b, Node indices) const {
    const Extents& sizes = levels_.extents();
    if (levels_.element_type() != ElementType::i4 || sizes.size() != 2 || sizes[1] % 2 != 0 ||
        (spread_.block_size == 0 && spread_.axis != 0))
      return b.call<op::Gather>(reals(b), indices);
    const bool has_blocks = spread_.block_size != 0;
    const Node for_each_row =
        has_blocks ? scales(b)
                   : b.call<op::Expand>(reshaped(b, scales(b), {-1, 1}), index_list({sizes[0], 1}));
    const op::Opaque gather{.domain = "com.microsoft",
                            .op_type = "GatherBlockQuantized",
                            .result = {ElementType::f32, {indices.shape()[0], sizes[1]}},
                            .version = 1,
                            .file_attributes = {{"block_size", has_blocks ? spread_.block_size : sizes[1]}}};
    return b.call(gather, levels_, indices, for_each_row);
  }

 private:
  SmallWeights(Tensor levels, Tensor scales, const op::DequantizeLinear& spread)
      : levels_(std::move(levels)), scales_(std::move(scales)), spread_(spread) {}

  static SmallWeights in_blocks(const Table& tensor, const Table& details, const FileGraph& graph,
                                const Table& model) {
    const ElementType type = element_type_numbered(tensor.scalar("type"));
    const Extents sizes = tensor.scalars("shape");
    const Bits block = positive(details.scalar("block_size"), "blocks of"), place = details.scalar("scales");
    require((type == ElementType::i4 || type == ElementType::i8) && sizes.size() == 2 &&
                sizes[1] % block == 0 && !tensor.is_partial() && !tensor.has("sparsity") &&
                !is_stored_otherwise(tensor) && details.bytes("block_shape").empty() &&
                details.scalar("zero_points") < 0,
            "with blocks other than whole ones along signed rows, without zero points");
    require(place >= 0 && place < std::ssize(graph.table().tables("tensors")), "without its blocks' scales");
    const Tensor& scales = graph.tensor(place).constant;
    const Extents layout{sizes[0], sizes[1] / block};
    require(is_floating(scales.element_type()) && scales.size() == element_count(layout),
            "without a constant scale for each block");
    return {tensor_viewing(type, sizes, data_of(tensor, model)), scales.reshaped(layout), {1, block}};
  }

  Node scales(Builder& b) const {
    if (scales_.element_type() == ElementType::f32) return b.constant(scales_);
    return b.constant(Tensor::of(scales_.extents(), scales_.to_vector<float>()));
  }

  Tensor levels_, scales_;
  op::DequantizeLinear spread_;
};

}  // namespace graft::tflite::detail::running
