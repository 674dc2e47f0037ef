#pragma once

#include <graft/ir/clone.hpp>
#include <graft/passes/pipelines.hpp>
#include <graft/runtime/detail/channels_first.hpp>
#include <graft/runtime/detail/conv_kernel.hpp>
#include <graft/runtime/detail/matrix_kernels.hpp>

namespace graft::detail {

/// Puts each interpreted node's stand-in in its place.
inline void use_stand_ins(Model& model) {
  for_each_node(model.graph(), [](Node node) {
    const Node stand_in = node.interpreted_node();
    if (!stand_in || !node.is_interpreted()) return;
    stand_in.set_interpret(true);
    FuncGraphManager::manage(node.graph()).replace(node, stand_in);
  });
}

inline bool runs_on_gemm(Node call) {
  return (call.is<op::Conv>() || call.is<op::Gemm>() || call.is<op::MatMul>()) &&
         call.element_type() == ElementType::f32 && !call.is_interpreted();
}

/// Copies the misaligned constants that would otherwise be copied on every run. Packing reads any alignment.
inline void align_constants(Model& model) {
  for_each_node(model.graph(), [](Node node) {
    const auto constant = node.as<Constant>();
    if (!constant || constant->is_aligned()) return;
    const auto packs = [&](const Use& use) {
      return use.index == 1 && runs_on_gemm(use.user) && (constant->rank() == 2 || use.user.is<op::Conv>());
    };
    if (const std::vector<Use> uses = node.users(); std::all_of(uses.begin(), uses.end(), packs)) return;
    FuncGraphManager::manage(node.graph())
        .replace(node, Builder(node.graph()).constant(constant->aligned(), node.type().quantization()));
  });
}

/// A simplified copy that no format restricts.
template <class Ops>
Model lowered(const Model& source) {
  Model model = clone(source);
  model.set_target({});
  use_stand_ins(model);
  use_channels_first(model);
  passes::BasicSimplify<Ops> simplify;
  // What is not folded now would be computed on every run.
  configure<passes::BasicConstantFolding<Ops>>(simplify, [](auto& folding) {
    folding.max_growth = std::size_t{1} << 30;
    folding.keep_compressed_weights = false;
  });
  simplify.run(model, PassConfig().veto([](Node root) { return root.is_interpreted(); }));
  align_constants(model);
  return model;
}

/// Null for a call that is left to its evaluator.
inline std::shared_ptr<const GemmKernel> make_gemm_kernel(Node call,
                                                          const std::shared_ptr<const FloatEngine>& engine) {
  if (!runs_on_gemm(call)) return nullptr;
  if (const auto conv = call.as<op::Conv>()) return std::make_shared<ConvKernel>(conv, engine);
  if (const auto dense = call.as<op::Gemm>()) return std::make_shared<DenseKernel>(dense, engine);
  return std::make_shared<MatMulKernel>(call.as<op::MatMul>(), engine);
}

}  // namespace graft::detail
