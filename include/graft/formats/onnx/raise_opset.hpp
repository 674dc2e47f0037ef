#pragma once

#include <graft/formats/onnx/detail/raiser.hpp>
#include <vector>

namespace graft::onnx {

/// Moves a model to a newer opset without changing what it computes, and raises its IR version to match. If
/// that cannot be done it throws an Error that names the node at fault, and leaves the model as it was. A
/// model that was built in code gets this opset, and its target from `Ops`. Opsets are never lowered, nor
/// raised from below 7.
///
/// An operator whose definition only grew is kept. These are converted, at the opset in brackets:
///
/// - Upsample (10) becomes Resize, Scatter (11) ScatterElements, and Crop and DynamicSlice (10) Slice.
/// - Affine, Scale, ImageScaler, ScaledTanh and ParametricSoftplus (10) become arithmetic. On an unknown
///   element type they, and Clip and Pad (11), can be raised only to opset 15 or later, which has CastLike.
/// - Resize (11) in mode `nearest` needs scales that are constant or fold to constants, and that do not both
///   shrink and enlarge.
/// - Softmax and LogSoftmax (13) get a Flatten before and a Reshape after them if need be.
/// - RoiAlign (16), DFT and GridSample (20) keep their meaning.
/// - Attention (25) loses its head counts if its operands have rank 4.
/// - HammingWindow (29) keeps its old coefficients, as attributes.
///
/// These are refused:
///
/// - ConstantFill, GivenTensorFill and GRUUnit (10); MeanVarianceNormalization and Scan (9);
///   GroupNormalization (21).
/// - BatchNormalization with `spatial=0` (9) or with training outputs (14), and Dropout whose mask is used
///   (10).
/// - Resize with `tf_half_pixel_for_nn` (13), and Hardmax unless its axis is provably the last (13).
/// - Erf (13), ReduceLogSum and ReduceLogSumExp (28) on integers.
/// - Training steps, and local functions that were not inlined, if any of their nodes needs converting.
template <class Ops = op::All>
void raise_opset(Model& model, int opset) {
  detail::raise(model, opset, detail::table_of<Ops>());
}

/// The computed values that must be constants before `raise_opset` can reach this opset. Fold them first.
inline std::vector<Node> values_to_fold(const Model& model, int opset) {
  std::vector<Node> values;
  for_each_node(model.graph(), [&](Node node) {
    // How it rounds depends on its scales.
    const auto resize = node.as<op::Resize10>();
    if (resize && resize->mode == op::ResizeMode::nearest && opset > row<op::Resize10>.until &&
        !node.input(1).is<Constant>())
      values.push_back(node.input(1));
  });
  return values;
}

}  // namespace graft::onnx
