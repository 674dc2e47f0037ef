#pragma once

#include <graft/ir/manager.hpp>
#include <graft/runtime/detail/lowering/draws.hpp>
#include <graft/runtime/detail/lowering/halves.hpp>
#include <graft/runtime/detail/lowering/integer_layers.hpp>
#include <graft/runtime/detail/lowering/usual_forms.hpp>
#include <graft/runtime/detail/lowering/variants.hpp>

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

using QuantizedLayers =
    GraphRewrite<LowerQuantizedLayer, FuseQuantizedBounds, LowerQuantizedPool, DequantizeOtherWeights,
                 LowerDequantizedLayer, LowerIntegerLayer, SinkThroughLevels>;

using Lowering = Pipeline<
    GraphRewrite<UsualForms, WidenHalves, RespellVariants, RespellSequences>,
    GraphRewrite<Expansions, LowerDraws, ExpandQLinearLayer, ExpandDynamicDequantization, StayInBytes>,
    GraphRewrite<QuantizedLayers, Layers, Sinking>, FuseStages,
    GraphRewrite<PackWeights, FoldIntoScales, FuseLevels>>;

template <class = void>
void lower(Model& model, const Machine& machine) {
  Lowering lowering;
  FilterPacker packer(machine);
  for_each_pass(lowering, [&](auto& rule, const PassInfo&) {
    if constexpr (requires { rule.machine; }) rule.machine = &machine;
    if constexpr (requires { rule.packer; }) rule.packer = &packer;
  });
  lowering.run(model, PassConfig().veto([](Node root) { return root.is_interpreted(); }));
  FuncGraphManager::manage(model.graph()).drop_dead_nodes();
  align_constants(model);
}

}  // namespace graft::detail::fast
