#pragma once

// A model apart from its file: nothing that a reader kept for its writer, no default values, and quantised
// only by QuantizeLinear and DequantizeLinear.

#include <graft/ir/detail/old_operators.hpp>
#include <graft/ir/detail/running_form.hpp>
#include <graft/legalize/detail/levels.hpp>
#include <graft/toolkit/detail/compare.hpp>

namespace graft::detail::toolkit {

class Detacher {
 public:
  /// With `keeps_first_state`, the inputs that stand for variables have default values.
  explicit Detacher(std::vector<std::string>& warnings, bool keeps_first_state = false)
      : warnings_(warnings), keeps_first_state_(keeps_first_state) {}

  bool has_state() const { return !state_.empty(); }

  /// Whether some weights were stored as f16.
  bool has_widened() const { return has_widened_; }

  Model detach(const Model& source) {
    if (has_subgraphs(source) && tflite::entry_subgraphs(source).size() > 1)
      fail("the model has several signatures, which only TFLite and Circle can hold");
    Model model = clone(source);
    onnx::inline_functions(model);
    ir::renew_old_operators(model);
    model.set_target({});
    if (const auto* form = model.user_data().get<ir::RunningForm>())
      note_state(model, ir::RunningForm(*form).adopt(model));
    expand_for_evaluation(model);
    FuncGraphManager::manage(model.graph()).drop_dead_nodes();
    Model result;
    Builder builder(result.graph());
    copy_graph(model.graph(), builder);
    return result;
  }

 private:
  using Levels = legal::detail::LinearLevels;

  void note_state(const Model& model, std::size_t count) {
    const std::vector<Parameter> inputs = model.graph().parameters();
    state_.assign(inputs.end() - static_cast<std::ptrdiff_t>(count), inputs.end());
    std::vector<std::string> names(count);
    std::ranges::transform(state_, names.begin(), [](Node input) { return quote(input.name()); });
    if (count != 0)
      warnings_.push_back(
          cat("the model's state is now the last inputs, ", join(names, " and "), ", and the last outputs"));
  }

  void copy_graph(FuncGraph graph, Builder& builder) {
    builder.graph().set_name(graph.name());
    std::vector<std::string> frozen;
    for (const Parameter input : graph.parameters()) {
      const bool is_state = std::ranges::count(state_, input) != 0,
                 is_frozen = input.default_value() && !is_state;
      if (is_frozen) frozen.push_back(quote(input.name()));
      copies_[input] =
          is_frozen ? Node(builder.constant(input.default_value()))
                    : builder.parameter(input.name(), input.type().quantized({}),
                                        is_state && keeps_first_state_ ? input.default_value() : Tensor());
    }
    if (!frozen.empty())
      warnings_.push_back(cat("inputs that had default values are now constants: ", frozen.front(),
                              frozen.size() > 1 ? cat(" and ", frozen.size() - 1, " more") : ""));
    for (const Node node : graph.nodes()) {
      if (node.is<Parameter>() || node.is<op::Return>()) continue;
      const Node copy = copies_[node] = copy_node(node, builder);
      if (copy.name().empty()) copy.set_name(node.name());
      if (copy.label().empty()) copy.set_label(node.label());
    }
    std::vector<Output> outputs;
    for (const Node output : graph.outputs())
      outputs.emplace_back(copies_.at(output), graph.output_names().at(outputs.size()));
    builder.outputs(outputs);
  }

  /// Runtimes trip over these, and calls on constants are computed.
  static bool is_empty(Node x) {
    return !x.is<Body>() && !x.type().is_tuple() && is_computable(x.element_type()) &&
           x.shape().is_static() && x.shape().element_count().is(0);
  }

  /// A branch that is never taken may not fit the sizes that have become known.
  static Node copy_call(Node call, std::span<const Node> operands, Builder& builder) {
    try {
      if (!call.is<op::Opaque>()) return builder.call_like(call, operands);
    } catch (const Error&) {
      if (!builder.graph().parent()) throw;
    }
    return builder.call_erased(call.op(), ir::Access::live(call).payload, operands, &call.type());
  }

  Node copy_node(Node node, Builder& builder) {
    if (const auto constant = node.as<Constant>()) return builder.constant(*constant);
    if (is_empty(node))
      return builder.constant(Tensor::filled(node.element_type(), *node.shape().extents(), 0));
    if (const auto body = node.as<Body>())
      return builder.body([&](Builder& inner) { copy_graph(*body, inner); });
    const auto quantized = node.as<op::Quantized>();
    const bool reads_reals = quantized || node.is<op::Quantize>() || node.is<op::Dequantize>();
    std::vector<Node> operands = node.inputs().to_vector();
    for (Node& operand : operands) {
      if (!operand) continue;
      if (is_empty(operand)) {
        operand = builder.constant(Tensor::filled(
            reads_reals && operand.type().is_quantized() ? ElementType::f32 : operand.element_type(),
            *operand.shape().extents(), 0));
        continue;
      }
      Levels levels = Levels::of(operand.type());
      if (quantized && quantized->ignores_scales && levels.type == quantized->to)
        levels.quantization = quantized->quantization;
      operand = reads_reals && levels.quantization ? levels.dequantize(builder, copies_.at(operand))
                                                   : copies_.at(operand);
    }
    if (node.is<op::Dequantize>() || (node.is<op::Cast>() && node.element_type() == ElementType::f32)) {
      has_widened_ =
          has_widened_ || (operands[0].is<Constant>() && operands[0].element_type() == ElementType::f16);
      if (node.is<op::Dequantize>() || operands[0].element_type() == ElementType::f16)
        return legal::detail::in_type(builder, operands[0], ElementType::f32);
    }
    const Node reals = node.is<op::Quantize>() ? operands[0]
                       : quantized             ? builder.call_erased(quantized->operation.info(),
                                                                     quantized->operation.erased(), operands)
                                               : copy_call(node, operands, builder);
    if (quantized) reals.set_label(node.label());
    const bool gives_levels = node.type().is_quantized() && reals.element_type() == ElementType::f32;
    return gives_levels ? Levels::of(node.type()).quantize(builder, reals) : reals;
  }

  std::vector<std::string>& warnings_;
  std::unordered_map<Node, Node> copies_;
  std::vector<Parameter> state_;
  bool keeps_first_state_, has_widened_ = false;
};

}  // namespace graft::detail::toolkit
