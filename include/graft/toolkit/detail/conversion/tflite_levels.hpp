#pragma once

// From QuantizeLinear and DequantizeLinear to TFLite's quantised tensors, at the graph's ends too.

#include <graft/ir/manager.hpp>
#include <graft/legalize/linear_levels.hpp>
#include <graft/legalize/quantized_layers.hpp>
#include <graft/passes/cleanup.hpp>

namespace graft::detail::toolkit {

class TfliteLevels {
 public:
  explicit TfliteLevels(Model& model) : model_(model), builder_(model.graph()) {
    for_each_node(model.graph(), [&](Node node) {
      const std::optional<Levels> levels = Levels::of(node);
      has_any_ = has_any_ || levels;
      makes_signed_ =
          makes_signed_ || (levels && levels->is_byte() &&
                            (levels->type == ElementType::i8 || levels->quantization.is_per_axis()));
    });
  }

  /// The model's target must be the format's own.
  Report run() {
    if (!has_any_) return {};
    Report report;
    {
      const legal::detail::LiftedTarget lifted(model_);
      report += Fixpoint<GraphRewrite<legal::DequantizeEarlier, legal::QuantizeLater>>().run(model_);
      report += GraphRewrite(legal::LevelsInTypes{makes_signed_}).run(model_);
    }
    for (const Parameter input : model_.graph().parameters()) quantize_input(input);
    for (std::size_t i = 0; i < model_.graph().outputs().size(); ++i) quantize_output(i);
    report += Fixpoint<passes::EliminateDuplicates, GraphRewrite<legal::MoveQuantized>>().run(model_);
    return report += GraphRewrite<legal::FormQuantizedCall>().run(model_);
  }

 private:
  using Levels = legal::detail::LinearLevels;

  Node stored_as(const Levels& levels, Node x) {
    return Levels::of(x.type()) == levels
               ? x
               : Node(builder_.call(op::Quantize{levels.type, levels.quantization}, x));
  }
  Levels inner(const Levels& levels) const {
    return makes_signed_ ? legal::detail::as_signed(levels) : levels;
  }
  static bool is_usual(const std::optional<Levels>& levels) {
    return levels && levels->is_byte() && !levels->quantization.is_per_axis();
  }

  void quantize_input(Parameter input) {
    const std::vector<Use> uses = input.users();
    const std::optional<Levels> levels = uses.empty() ? std::nullopt : Levels::of(uses[0].user);
    if (!is_usual(levels) || !std::ranges::all_of(uses, [&](const Use& use) {
          return use.index == 0 && use.user.is<op::DequantizeLinear>() && Levels::of(use.user) == levels;
        }))
      return;
    ir::Access::live(input).type = input.type().quantized(levels->quantization);
    const Node reals = builder_.call<op::Dequantize>(stored_as(inner(*levels), input));
    Transaction edits = FuncGraphManager::manage(model_.graph()).transact();
    for (const Use& use : uses) edits.replace(use.user, reals);
    edits.commit();
  }

  void quantize_output(std::size_t index) {
    const Node output = model_.graph().outputs()[index];
    const std::optional<Levels> levels = output.is<op::QuantizeLinear>() ? Levels::of(output) : std::nullopt;
    if (!is_usual(levels)) return;
    FuncGraphManager::manage(model_.graph())
        .set_edge(model_.graph().return_node(), index,
                  stored_as(*levels, stored_as(inner(*levels), output.input(0))));
  }

  Model& model_;
  Builder builder_;
  bool has_any_ = false, makes_signed_ = false;
};

}  // namespace graft::detail::toolkit
