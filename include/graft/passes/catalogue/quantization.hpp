#pragma once

#include <graft/passes/catalogue/binarization.hpp>
#include <graft/passes/catalogue/dequantization.hpp>
#include <graft/passes/catalogue/fake_quantize_fusions.hpp>
#include <graft/passes/catalogue/fake_quantize_layout.hpp>

namespace graft::passes {

/// The catalogue's rules about quantised values. Some undo others.
using QuantizationRules =
    Join<FakeQuantizeFusionRules, FakeQuantizeLayoutRules, BinarizationRules, DequantizationRules>;

}  // namespace graft::passes
