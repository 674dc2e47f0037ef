#pragma once

// Operators in the forms that give more than their usual result. They are node types of their own, so that
// no rule for the usual form can lose a result.

#include <graft/ops/normalization.hpp>
#include <graft/ops/pooling.hpp>
#include <string_view>

namespace graft::op {

/// `(x, scale, [bias]) -> (y, mean, inverse_deviation)`: A LayerNormalization that also gives the mean and 1
/// / standard deviation. These are of `stash_type`, with a size of 1 on each normalised axis.
struct LayerNormalizationWithStatistics : LayerNormalization {
  Type infer(Operands x) const {
    const Type output = LayerNormalization::infer(x);
    graft::Shape shape = output.shape();
    if (shape.has_rank()) {
      std::vector<Dim> dims = shape.dims();
      dims.resize(normalize_axis(axis, shape.rank()));
      dims.resize(shape.rank(), 1);
      shape = std::move(dims);
    }
    const Type statistic(stash_type, shape);
    return Type::tuple({output, statistic, statistic});
  }
};

/// `(x) -> (y, indices)`: A MaxPool that also gives where each largest element lies. An index counts through
/// the whole input, and with `storage_order` through each plane with its first axis fastest. The first of
/// equals wins.
struct MaxPoolWithIndices : MaxPool {
  Type infer(Operands x) const {
    const Type output = MaxPool::infer(x);
    return Type::tuple({output, Type(ElementType::i64, output.shape())});
  }
};

/// A BatchNormalization by the batch's own statistics, which also updates the running ones. If it `Saves`, it
/// gives the batch's mean and 1 / standard deviation too.
template <bool Saves>
struct BasicTrainingBatchNormalization : BatchNormalization {
  static constexpr std::string_view name =
      Saves ? "TrainingBatchNormalization7" : "TrainingBatchNormalization";

  Type infer(Operands x) const {
    std::vector<Type> results(Saves ? 5 : 3, x[3].type().without_values());
    results[0] = BatchNormalization::infer(x);
    return Type::tuple(std::move(results));
  }
};

/// `(x, scale, bias, mean, variance) -> (y, running_mean, running_variance)`: ONNX's BatchNormalization in
/// training from opset 14, where an attribute asks for training.
struct TrainingBatchNormalization : BasicTrainingBatchNormalization<false> {
  /// It must be true.
  bool training_mode = true;

  static void attributes(auto& self, auto& visit) {
    BatchNormalization::attributes(self, visit);
    visit("training_mode", self.training_mode);
  }

  Type infer(Operands x) const {
    if (!training_mode) detail::fail("it has further results only in training mode");
    return BasicTrainingBatchNormalization::infer(x);
  }
};

/// `(x, scale, bias, mean, variance) -> (y, running_mean, running_variance, batch_mean, inverse_deviation)`:
/// ONNX's BatchNormalization in training before opset 14, where the further results ask for training.
using TrainingBatchNormalization7 = BasicTrainingBatchNormalization<true>;

/// `(x) -> (y, mask)`: ONNX's Dropout before opset 10. y is x, and the mask is all ones, in x's element type.
struct Dropout7 {
  static constexpr Arity arity{1};

  /// Matters only in training.
  float ratio = 0.5F;

  static void attributes(auto& self, auto& visit) { visit("ratio", self.ratio); }

  Type infer(Operands x) const { return Type::tuple(std::vector(2, x[0].type().without_values())); }
};

/// This header's node types. The list may grow.
using FurtherResultOps = TypeList<LayerNormalizationWithStatistics, MaxPoolWithIndices,
                                  TrainingBatchNormalization, TrainingBatchNormalization7, Dropout7>;

}  // namespace graft::op
