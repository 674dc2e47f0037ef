#pragma once

#include <graft/ir/manager.hpp>
#include <graft/legalize/rules/activations.hpp>
#include <graft/legalize/rules/attention.hpp>
#include <graft/legalize/rules/logic.hpp>
#include <graft/legalize/rules/normalizations.hpp>
#include <graft/legalize/rules/pools.hpp>
#include <graft/legalize/rules/products.hpp>
#include <graft/legalize/rules/recurrent.hpp>
#include <graft/legalize/rules/resizing.hpp>
#include <graft/legalize/rules/shapes.hpp>
#include <graft/runtime/detail/lowering/draws.hpp>
#include <graft/runtime/detail/lowering/halves.hpp>
#include <graft/runtime/detail/lowering/naming.hpp>
#include <graft/runtime/detail/lowering/rounding.hpp>
#include <graft/runtime/detail/lowering/scatters.hpp>
#include <graft/runtime/detail/lowering/small_weights.hpp>
#include <graft/runtime/detail/lowering/transposed_levels.hpp>

namespace graft::detail::fast {

/// Copies the misaligned constants that would otherwise be copied for each plan. A Gather reads any
/// alignment.
inline void align_constants(Model& model) {
  // All at once, so that a call on many of them is inferred once.
  Transaction edits = FuncGraphManager::manage(model.graph()).transact();
  for_each_node(model.graph(), [&](Node node) {
    const auto constant = node.as<Constant>();
    if (!constant || constant->is_aligned()) return;
    const auto is_table = [](const Use& use) { return use.index == 0 && use.user.is<op::Gather>(); };
    if (const std::vector<Use> uses = node.users(); std::all_of(uses.begin(), uses.end(), is_table)) return;
    edits.replace(node, Builder(node.graph()).constant(constant->aligned(), node.type().quantization()));
  });
  edits.commit();
}

using QuantizedLayers = GraphRewrite<LowerQuantizedLayer, FuseQuantizedBounds, LowerQuantizedPool,
                                     DequantizeOtherWeights, LowerDequantizedLayer, LowerIntegerLayer>;

/// Towards the node types that have kernels, which are for f32.
using Respellings =
    GraphRewrite<legal::MvnAsLayerNorm, legal::ShuffleAsGather, legal::ScaledAttentionAsAttention,
                 legal::TfliteResizeAsResize, legal::InterpolateAsResize, legal::EinsumAsProducts>;
using Expansions =
    GraphRewrite<legal::ProductAsMatMul, legal::BatchNormAsAffine, legal::ChannelNormAsLayerNorm,
                 legal::GlobalPoolAsReduction, legal::SoftmaxAlongLastAxis, legal::EarlyResizeAsResize,
                 legal::NormalizeWithAddAsSum, legal::NormalizeWithMaxAsSum>;

using Lowering = Pipeline<
    GraphRewrite<legal::ClipWithBothBounds, legal::DropPoolIndices, legal::DropLayerStatistics,
                 legal::NotEqualAsNot>,
    WidenHalves, GraphRewrite<Respellings, legal::SequenceAsLayer>,
    GraphRewrite<Expansions, SplitRecurrence, LowerDraws, legal::QLinearAsDequantized,
                 ExpandDynamicDequantization, StayInBytes, ScatterWholeRows, LowerQuantizedTransposed>,
    GraphRewrite<LowerSmallWeights, LowerHalfWeights, GatherStoredRows>,
    GraphRewrite<QuantizedLayers, Layers, Sinking>, NameUnknownSizes, FuseStages,
    GraphRewrite<PackWeights, FoldIntoScales, FuseLevels>, RoundOperands>;

template <class = void>
void lower(Model& model, const Machine& machine) {
  Lowering lowering;
  FilterPacker packer(machine);
  for_each_pass(lowering, [&](auto& rule, const PassInfo&) {
    if constexpr (requires { rule.machine; }) rule.machine = &machine;
    if constexpr (requires { rule.packer; }) rule.packer = &packer;
  });
  // Profiles name a call by its label, which rules hand on.
  for_each_node(model.graph(), [](Node node) {
    if (node.kind() == NodeKind::call && node.label().empty()) node.set_label(node.name());
  });
  PassConfig config;
  config.veto([](Node root) { return root.is_interpreted(); });
  config.veto<Respellings, Expansions>(
      [](Node root) { return root.is_interpreted() || !holds(is_plain_f32, root, nullptr); });
  lowering.run(model, config);
  FuncGraphManager::manage(model.graph()).drop_dead_nodes();
  align_constants(model);
}

}  // namespace graft::detail::fast
