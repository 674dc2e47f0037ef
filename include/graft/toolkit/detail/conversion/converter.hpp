#pragma once

// A conversion is the default passes, `legalize` for the format's target, and the layout pass. Until its last
// steps, each format is taken to have QuantizeLinear and DequantizeLinear, so that levels stay as they are.

#include <graft/ir/detail/edits.hpp>
#include <graft/ir/detail/old_operators.hpp>
#include <graft/legalize/expand_operators.hpp>
#include <graft/legalize/layout.hpp>
#include <graft/legalize/quantized_forms.hpp>
#include <graft/legalize/shuffles.hpp>
#include <graft/passes/pipelines.hpp>
#include <graft/toolkit/detail/conversion/refusal.hpp>
#include <graft/toolkit/detail/conversion/runtimes.hpp>
#include <graft/toolkit/detail/conversion/tflite_levels.hpp>
#include <graft/toolkit/detail/conversion/weights.hpp>
#include <graft/toolkit/detail/formats.hpp>

namespace graft::detail::toolkit {

inline Report adopt_linear_levels(Model& model) {
  Report report = GraphRewrite(legal::FakeQuantizeAsLevels{.keeps_ties = false}).run(model);
  return report += Fixpoint<legal::QuantizedForms>().run(model);
}

/// Folding may show that the operands of a call never did fit, and no reader would take such a model. A body
/// may have such calls, since it may never run.
inline void check_operands_fit(const Model& model) {
  for (const Node node : model.graph().nodes()) {
    try {
      ir::infer_again(ir::Access::live(node));
    } catch (const Error& error) {
      throw error.within(ir::as_in_file(node));
    }
  }
}

class Converter {
 public:
  /// A model that `is_foreign` has been detached from another format.
  Converter(Target format, bool is_foreign, Extension extension, Report& report)
      : format_(std::move(format)), is_foreign_(is_foreign), extension_(extension), report_(report) {}

  /// Leaves only what the format has, and quantisation.
  void restate(Model& model) const {
    if (is_foreign_) {
      if (format_.format() != "openvino") report_ += adopt_linear_levels(model);
      if (format_.format() != "onnx") report_ += GraphRewrite<legal::QLinearAsDequantized>().run(model);
      simplify(model);
      report_ += GraphRewrite<legal::RegroupingAsGather>().run(model);
      if (format_.format() == "openvino") {
        spell_out_masked_attention(model);
        prefer_sequences(model);
      }
      if (is_tflite()) prefer_dense_layers(model);
    }
    if (!is_foreign_ && format_.format() == "onnx") expand_what_the_opset_lacks(model);
    model.set_target(with_levels());
    make_legal(model);
    if (is_foreign_ && is_tflite()) count_indices_from_start(model);
    if (is_foreign_) {
      simplify(model);
      report_ += is_tflite() ? legal::ToChannelsLast().run(model) : legal::ToChannelsFirst().run(model);
      report_ += GraphRewrite<legal::GatherAsRegrouping>().run(model);
    }
    simplify(model, true);
    make_legal(model);
  }

  /// Says the quantisation as the format does.
  void finish(Model& model) const {
    if (format_.format() == "openvino")
      report_ += Fixpoint<GraphRewrite<legal::DequantizeEarlier, legal::QuantizeLater>>().run(model);
    model.set_target(format_);
    if (is_tflite()) report_ += TfliteLevels(model).run();
    if (format_.format() == "openvino")
      report_ +=
          GraphRewrite<legal::LevelsAsFakeQuantize, legal::WeightsAsScaledLevels, WholeLengthsFromInput>()
              .run(model);
    make_legal(model);
    check_operands_fit(model);
    if (is_tflite()) model.user_data().set(tflite::detail::WantsSignature());
  }

 private:
  bool is_tflite() const { return is_tflite_or_circle(format_.format()); }

  Target with_levels() const {
    if (format_.format() == "onnx") return format_;
    return Target::of_format(format_.format(), format_.version(), [format = format_](const Node& node) {
      // LiteRT never writes an output that is only dequantised weights.
      const bool is_weights = node.is<op::DequantizeLinear>() && node.input(0).is<Constant>();
      const bool stays =
          is_weights
              ? std::ranges::none_of(node.users(), [](const Use& use) { return use.user.is<op::Return>(); })
              : legal::detail::LinearLevels::of(node).has_value();
      return stays ? std::optional(0) : format.first_version(node);
    });
  }

  void simplify(Model& model, bool has_layout = false) const {
    PassConfig config;
    // The choice of layout sees through a Transpose, but not through a Reshape.
    if (!has_layout) config.disable<passes::TransposeAsReshape>();
    // Attention that is fused and spelled out again is longer than it was.
    if (model.target().format().empty())
      for_each_type<PassesOf<passes::AttentionFusions>>([&]<class Pass> { config.disable<Pass>(); });
    const passes::detail::OpenFolding folding{.evaluators = &evaluators_of(extension_)};
    using Tidying = Fixpoint<GraphRewrite<legal::MoveStoredWeights, legal::EliminateCoveredBounds,
                                          legal::EliminateRequantization, legal::RoundOnceAroundBounds>>;
    report_ += passes::detail::run_default_passes(model, config, folding);
    const Report tidied = is_foreign_ ? Tidying().run(model) : Report();
    if (tidied.changed()) (report_ += tidied) += passes::detail::run_default_passes(model, config, folding);
  }

  /// An operator without a node type stays only if it is a standard one, and the opset does not go down.
  void expand_what_the_opset_lacks(Model& model) const {
    const bool lowers = format_.version() < model.format().version();
    const auto may_not_stay = [=](Node node) {
      const auto opaque = node.as<op::Opaque>();
      return opaque &&
             (lowers || (!onnx::detail::is_standard(opaque->domain) && opaque->domain != "ai.onnx.ml"));
    };
    const auto obstacles = [&] {
      std::vector<IllegalCall> calls;
      for_each_node(model.graph(), [&](Node node) {
        if (may_not_stay(node)) calls.push_back({node, ""});
      });
      return calls;
    };
    if (obstacles().empty()) return;
    ir::renew_old_operators(model);
    expand_for_evaluation(model);
    FuncGraphManager::manage(model.graph()).drop_dead_nodes();
    if (const std::vector<IllegalCall> left = obstacles(); !left.empty()) refuse(left, format_, extension_);
  }

  /// BATCH_MATMUL would do, but only FULLY_CONNECTED takes a bias, an activation and scales for each filter.
  void prefer_dense_layers(Model& model) const {
    const PassConfig config = PassConfig().veto([](Node product) {
      return !legal::detail::is_weights(product.input(1)) || product.is<op::FullyConnected>() ||
             product.input(0).shape().dims().size() < 2 || product.element_type() != ElementType::f32;
    });
    report_ += GraphRewrite<legal::ProductAsMatMul>().run(model, config);
    report_ += GraphRewrite<passes::MergeTransposes>().run(model);
    report_ += GraphRewrite<legal::MatMulAsDense>().run(model, config);
    simplify(model);
  }

  /// Where a mask hides every key, ONNX gives zeros and OpenVINO NaN.
  void spell_out_masked_attention(Model& model) const {
    report_ += GraphRewrite<legal::AttentionAsProducts>().run(
        model, PassConfig().veto([](Node attention) { return !attention.input(3); }));
  }

  /// A Loop would do, and may be fewer steps away, but is much slower.
  void prefer_sequences(Model& model) const {
    report_ += GraphRewrite<legal::LayerAsSequence<op::LSTM, op::ov::LSTMCell>,
                            legal::LayerAsSequence<op::GRU, op::ov::GRUCell>,
                            legal::LayerAsSequence<op::RNN, op::ov::RNNCell>>()
                   .run(model);
  }

  void count_indices_from_start(Model& model) const {
    {
      const legal::detail::LiftedTarget lifted(model);
      report_ += GraphRewrite<legal::IndicesFromStart>().run(model);
    }
    make_legal(model);
  }

  void make_legal(Model& model) const {
    const Legalization result = legalize(model, as_its_runtime_has_it(model.format(), is_foreign_));
    if (!result) refuse(result.left, format_, extension_);
    report_ += result.report;
  }

  Target format_;
  bool is_foreign_;
  Extension extension_;
  Report& report_;
};

}  // namespace graft::detail::toolkit
