#pragma once

// The transformations of nGraph's catalogue, under their names there. docs/catalogue.md has the table.

#include <graft/core/type_list.hpp>
#include <graft/passes/catalogue/bidirectional.hpp>
#include <graft/passes/catalogue/block_fusions.hpp>
#include <graft/passes/catalogue/cell_decompositions.hpp>
#include <graft/passes/catalogue/convolution_conversions.hpp>
#include <graft/passes/catalogue/convolution_folding.hpp>
#include <graft/passes/catalogue/decompositions.hpp>
#include <graft/passes/catalogue/detection.hpp>
#include <graft/passes/catalogue/hard_activation_fusions.hpp>
#include <graft/passes/catalogue/indexing.hpp>
#include <graft/passes/catalogue/linear_sequences.hpp>
#include <graft/passes/catalogue/normalization_fusions.hpp>
#include <graft/passes/catalogue/pad_fusions.hpp>
#include <graft/passes/catalogue/quantization.hpp>
#include <graft/passes/catalogue/smart_reshape.hpp>
#include <graft/passes/catalogue/smooth_activation_fusions.hpp>
#include <graft/passes/catalogue/tensor_iterators.hpp>
#include <graft/passes/catalogue/transposes.hpp>
#include <graft/passes/catalogue/version_conversions.hpp>

namespace graft::passes {

/// Every rule of the catalogue, as a type list. Some undo others, so pick from it, or take a ready pipeline.
// clang-format off
using Catalogue = Join<
    // Fusions and folding
    HardActivationRules, SmoothActivationRules, NormalizationFusionRules, LinearSequenceRules, ConvolutionFoldingRules,
    PadRules, ConvolutionConversionRules,

    // Layout and versions
    BlockFusionRules, TransposeRules, IndexingRules, VersionConversionRules, SmartReshapeRules,

    // Quantisation and decompositions
    QuantizationRules, DecompositionRules,

    // Recurrent layers and detection
    BidirectionalDecompositionRules, TensorIteratorRules, CellDecompositionRules, DetectionRules,

    TypeList<>>;
// clang-format on

}  // namespace graft::passes
