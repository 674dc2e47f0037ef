#pragma once

#include <graft/core/detail/mapping.hpp>
#include <graft/ir/clone.hpp>
#include <graft/ir/detail/old_operators.hpp>
#include <graft/ir/manager.hpp>
#include <graft/legalize/detail/sequences/expansion.hpp>
#include <graft/legalize/expand_operators.hpp>
#include <graft/legalize/quantized_forms.hpp>
#include <graft/passes/pipelines.hpp>
#include <graft/runtime/detail/grouped_attention.hpp>
#include <graft/runtime/detail/guarded.hpp>
#include <graft/runtime/detail/integer_forms.hpp>
#include <graft/runtime/detail/quantized_nodes.hpp>
#include <graft/runtime/detail/stored_matrix.hpp>

namespace graft::detail::fast {

/// Puts each interpreted node's stand-in in its place.
inline void use_stand_ins(Model& model) {
  for_each_node(model.graph(), [](Node node) {
    const Node stand_in = node.interpreted_node();
    if (!stand_in || !node.is_interpreted()) return;
    stand_in.set_interpret(true);
    FuncGraphManager::manage(node.graph()).replace(node, stand_in);
  });
}

/// Whether it turns constant float weights for products alone.
inline bool only_turns_weights(Node call) {
  if (!call.is<op::Transpose>() || !call.input(0).is<Constant>() || !call.shape().has_rank(2)) return false;
  const std::vector<Use> uses = call.users();
  return (call.element_type() == ElementType::f32 || legal::detail::is_half(call)) &&
         std::all_of(uses.begin(), uses.end(), [](const Use& use) {
           return use.index == 1 && use.user.is<op::MatMul>() && use.user.shape().has_rank();
         });
}

/// Whether it multiplies a convolution or dense layer by a number for each filter.
inline bool scales_layer(Node call) {
  const auto scales = [](Node layer, Node factor) {
    return (layer.is<op::Conv>() || layer.is<op::MatMul>() || layer.is<op::Gemm>()) &&
           layer.input(1).is<Constant>() && factor.is<Constant>() && factor.as<Constant>()->size() > 1;
  };
  return call.is<op::Mul>() && (scales(call.input(0), call.input(1)) || scales(call.input(1), call.input(0)));
}

/// Whether it gives weights, perhaps by way of a Transpose, to a layer whose input is dequantised too.
inline bool feeds_quantized_layer(Node weights) {
  const std::vector<Use> uses = weights.users();
  return std::any_of(uses.begin(), uses.end(), [&](const Use& use) {
    const Node user = use.user;
    if (user.is<op::Transpose>()) return !weights.is<op::Transpose>() && feeds_quantized_layer(user);
    return use.index == 1 && (user.is<op::Conv>() || user.is<op::MatMul>() || user.is<op::Gemm>()) &&
           user.input(0).is<op::DequantizeLinear>();
  });
}

inline bool holds_small_weights(Node call) {
  if (!call.input(0).is<Constant>()) return false;
  if (HalfMatrix::widens(call)) return is_only_read_as_stored(call);
  return call.is<op::DequantizeLinear>() && (feeds_quantized_layer(call) || is_only_read_as_stored(call));
}

/// TFLite's quantised calls that have no kernel on bytes, but one on floats.
inline bool is_faster_on_reals(Node call) {
  const AnyOp& operation = call.as<op::Quantized>()->operation;
  return is_byte(call.element_type()) && !call.is_interpreted() &&
         (operation.is<op::ReduceMean>() || operation.is<op::ReduceSum>() || operation.is<op::Softmax>() ||
          operation.is<op::LogSoftmax>() || operation.is<op::MatMul>() ||
          operation.is<op::TransposedMatMul>() || operation.is<op::Where>() ||
          operation.is<op::ov::NormalizeL2>());
}

/// Lets the refusal say what keeps an operator from its definition.
struct NoteWhyUnexpanded {
  static constexpr auto pattern = legal::ExpandOperators::pattern;

  static bool rewrite(Call<op::Opaque> call, Rewriter& rewriter) {
    const legal::detail::Definition* definition = legal::detail::definition_of(*call);
    if (definition == nullptr) return false;
    op::Opaque noted = *call;
    legal::detail::Results unused;
    noted.reason = legal::detail::expand(*definition, call, rewriter, unused);
    return rewriter.replace(rewriter.call(noted, call.inputs().to_vector()));
  }
};

/// A simplified copy that no format restricts. Whatever would copy weights is left for when they are packed.
template <class = void>
Model simplified(const Model& source, const Evaluators& evaluators) {
  Model model = clone(source);
  model.set_target({});
  model.user_data().set(passes::detail::NeverSaved());
  use_stand_ins(model);
  renew_old_operators(model);
  note_sliding_caches(model);
  GraphRewrite<KeepGroupedAttention, legal::ExpandOperators, legal::QuantizedForms, IntegerForms> expansion;
  const PassConfig not_interpreted = PassConfig().veto([](Node root) { return root.is_interpreted(); });
  expansion.run(model, not_interpreted);
  GraphRewrite<legal::QuantizedAsReals>().run(model, PassConfig().veto([](Node root) {
    return !root.is<op::Quantized>() || !is_faster_on_reals(root);
  }));
  legal::detail::expand_sequences(model);
  mark_guarded(model);
  passes::detail::OpenFolding folding{.evaluators = &evaluators};
  folding.max_growth = std::size_t{1} << 30;  // what is not folded now would be computed for every plan
  folding.keep_compressed_weights = false;
  PassConfig config;
  config.disable<passes::FoldBatchNorm, passes::MergeParallelLayers>();
  config.veto([](Node root) {
    return root.is_interpreted() || is_guarded(root) || only_turns_weights(root) || scales_layer(root) ||
           holds_small_weights(root);
  });
  // A definition may need a constant or a rank that only the passes find.
  do {
    passes::detail::run_default_passes(model, config, folding);
  } while (expansion.run(model, not_interpreted).changed());
  GraphRewrite<NoteWhyUnexpanded>().run(model);
  return model;
}

/// Most weights have been packed or converted by now. The pages of the others come back when they are read.
inline void release_mapped_weights(const Model& model) {
  for_each_node(model.graph(), [](Node node) {
    if (const auto constant = node.as<Constant>()) release_pages(constant->bytes(), constant->owner());
  });
}

}  // namespace graft::detail::fast
