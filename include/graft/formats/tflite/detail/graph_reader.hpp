#pragma once

#include <graft/formats/tflite/detail/builtins.hpp>
#include <graft/formats/tflite/detail/custom_rows.hpp>
#include <graft/formats/tflite/detail/decode_movements.hpp>
#include <graft/formats/tflite/detail/file_graph.hpp>
#include <graft/formats/tflite/detail/flex_map.hpp>
#include <graft/formats/tflite/detail/scales.hpp>
#include <graft/formats/tflite/detail/settings.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ir/claimed_type.hpp>

namespace graft::tflite::detail {

/// On quantised operands, a node type is wrapped.
inline AnyOp wrapped_for(const AnyOp& op, Scales scales, std::span<const Node> operands, const Type& result) {
  const bool is_quantized = std::any_of(operands.begin(), operands.end(),
                                        [](Node one) { return one && one.type().is_quantized(); });
  if (scales == Scales::ignored && (is_quantized || result.is_quantized())) {
    const bool ignores_scales = !is_quantized || !has_one_exact_scale(operands, result);
    return op::Quantized{op, result.element_type(), result.quantization(), ignores_scales};
  }
  if (!is_quantized || op.is<op::Quantize>() || op.is<op::Dequantize>()) return op;
  return op::Quantized{op, result.element_type(), result.quantization()};
}

inline void require_kernel(const Builtin& builtin, Node call) {
  const Node operand = call.input(main_operand(graft::detail::ops::real_type_id(call)));
  const Type& main = (operand ? operand : call).type();
  require(version_for(builtin, main, call.type()) != 0, "with ", main.is_quantized() ? "quantised " : "",
          "elements of type ", main.element_type());
  require(has_usual_weights(call), "with unusually quantised weights");
  require(scales_suit(builtin, call), "with scales that differ from what its kernel assumes");
}

/// Builds the nodes of the source's subgraph, and notes there where each came from.
class GraphReader {
 public:
  GraphReader(FileSource& source, CustomRows custom_rows, FuncGraph graph)
      : source_(source),
        custom_rows_(custom_rows),
        file_graph_(source.file, source.subgraph),
        builder_(graph),
        calls_(file_graph_.operators().size()) {}

  void read() {
    builder_.graph().set_name(std::string(file_graph_.table().bytes("name")));
    for (const Bits index : file_graph_.table().scalars("inputs")) value_of(index);
    for (const std::size_t index : file_graph_.operator_order()) read_operator(index);
    std::vector<Output> outputs;
    for (const Bits index : source_.output_tensors()) outputs.emplace_back(value_of(index));
    // Only what an output depends on is safe from being dropped.
    if (last_stateful_) {
      const Node state = builder_.call(plumbing(state_name, {}), last_stateful_);
      state.set_spelling(opaque_spelling);
      remember(state, {.op = plumbing(state_name, {}), .operands = {OperandSource()}});
      outputs.emplace_back(state, "(state)");
    }
    keep_unused_tensors();
    builder_.outputs(outputs);
  }

  FileGraph& file_graph() { return file_graph_; }

  /// An operator as node types in another graph, on the values that its tensors have been given there. If
  /// that fails, its Opaque learns why, and what its results are now.
  Node read_again(std::size_t index, const Builder& builder, std::span<const Node> operands,
                  op::Opaque& opaque) {
    builder_ = builder;
    Attempt attempt;
    if (const Node call = try_node_types(index, attempt)) return call;
    opaque.reason = std::move(attempt.reason);
    opaque.result = result_type(file_graph_.operators()[index], operands, attempt.inferred);
    return {};
  }

 private:
  /// An attempt to read an operator as node types.
  struct Attempt {
    std::vector<Node> made = {};
    /// The type of the call, if it got that far. Its shapes hold even if the operator stays Opaque.
    Type inferred = {};
    /// Why it failed. Empty if graft lacks the operator.
    std::string reason = {};
  };

  /// By this, other formats' writers know that they cannot write an Opaque.
  static constexpr Spelling opaque_spelling{.format = "tflite"};

  static op::Opaque plumbing(std::string_view what, Type type, std::string reason = {}) {
    return {std::string(plumbing_domain), std::string(what), std::move(type), {}, std::move(reason)};
  }

  std::string why_not_constant(const FileTensor& tensor) const {
    if (tensor.is_mutable) return {};
    if (!file_graph_.why_frozen().empty()) return cat("in a model ", file_graph_.why_frozen());
    if (is_stored_otherwise(*tensor.table))
      return source_.file.format == Format::tflite ? "in an external buffer" : "that is compressed";
    if (tensor.data.view.empty()) return "without data";
    return tensor.table->has("sparsity") ? "that is sparse" : "whose data is not plain numbers";
  }

  void remember(Node node, NodeSource source) {
    if (source_.nodes.size() <= node.id()) source_.nodes.resize(node.id() + std::size_t{1});
    source.type = node.type();
    source_.nodes[node.id()] = std::move(source);
  }

  Node stand_for(Bits index, Node node) {
    FileTensor& tensor = file_graph_.tensor(index);
    node.set_name(tensor.table->bytes("name"));
    return tensor.value = node;
  }

  Node value_of(Bits index) {
    if (index == no_tensor) return {};
    const FileTensor& tensor = file_graph_.tensor(index);
    if (tensor.value) return tensor.value;
    if (tensor.producer) return stand_for(index, builder_.element(calls_[*tensor.producer], tensor.result));
    NodeSource source{.constant = tensor.constant, .tensors = {index}};
    Node node;
    if (tensor.is_input) {
      node = builder_.parameter({}, tensor.type);
    } else if (tensor.constant) {
      node = builder_.constant(tensor.constant, tensor.type.quantization());
    } else {
      source.op = plumbing(tensor.is_mutable ? "variable" : "tensor", tensor.type, why_not_constant(tensor));
      node = builder_.call_erased(source.op.info(), source.op.erased(), {});
      node.set_spelling(opaque_spelling);
      node.set_user_data(settings_of(tensor));
    }
    remember(node, std::move(source));
    return stand_for(index, node);
  }

  void read_operator(std::size_t index) {
    const Table& operation = file_graph_.operators()[index];
    const std::vector<Bits> outputs = operation.scalars("outputs");
    const bool is_stateful = file_graph_.is_stateful(operation);
    Attempt attempt;
    if (is_stateful && find_builtin(file_graph_.name_of(operation)) != nullptr) {
      const std::string& why = file_graph_.why_frozen();
      attempt.reason = why.empty() ? "on a variable" : cat("in a model ", why);
    }
    const Node last = is_stateful ? Node() : try_node_types(index, attempt);
    const Node call = calls_[index] = last ? last : add_opaque(index, is_stateful, attempt);
    if (is_stateful) last_stateful_ = call;
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      if (outputs[place] == no_tensor || file_graph_.tensor(outputs[place]).is_mutable) continue;
      source_.nodes[call.id()].tensors[place] = outputs[place];
      file_graph_.tensor(outputs[place]).type =
          call.type().is_tuple() ? call.type().members()[place] : call.type();
      if (!call.type().is_tuple()) stand_for(outputs[place], call);
    }
  }

  /// The node that gives the operator's results, or none if no node type means exactly the same.
  Node try_node_types(std::size_t index, Attempt& attempt) {
    try {
      return add_node_types(index, attempt);
    } catch (const Misfit& misfit) {
      attempt.reason = misfit.cause();
    } catch (const Error& error) {
      attempt.reason = cat("where ", error.cause());
    }
    for (auto& made = attempt.made; !made.empty(); made.pop_back())
      graft::detail::ir::unmake(graft::detail::ir::Access::live(made.back()));
    return {};
  }

  Node add_node_types(std::size_t index, Attempt& attempt) {
    const Table& operation = file_graph_.operators()[index];
    const Table& code = file_graph_.code_of(operation);
    const std::string name = file_graph_.name_of(operation);
    require(!operation.is_partial(), "with fields from a newer schema");
    if (name == "CUSTOM") return add_custom(index, code.bytes("custom_code"), attempt);
    const Builtin* builtin = find_builtin(name);
    if (builtin == nullptr || builtin->translation.decode == nullptr) return {};
    const FileOperator x(operation, builtin->options_tag, file_graph_.tensors());
    const Node call = add_operator(index, builtin->translation.decode(x), builtin->scales, x, attempt);
    require_kernel(*builtin, call);
    const Spelling spelling{to_string(source_.file.format), builtin->name,
                            static_cast<int>(code.scalar("version"))};
    call.set_spelling(spelling);
    if (x.activation() == 0) return call;
    // A pass may part the two, so the activation needs a kernel of its own.
    require(x.activation() != unit_activation || call.element_type() != ElementType::i16,
            "with RELU_N1_TO_1 on i16");
    require(
        x.activation() == relu_activation || is_floating(call.element_type()) || call.type().is_quantized(),
        "with a fused activation on ", call.element_type());
    const Node activation =
        add_call(decode::activation(x.activation()), Scales::any, x, std::array{call}, attempt);
    require(can_be_fused(activation), "with a fused activation on ", call.element_type());
    mark_fused(activation);
    call.set_label(x.output(0).table->bytes("name"));
    return activation;
  }

  Node add_custom(std::size_t index, std::string_view code, Attempt& attempt) {
    const Table& operation = file_graph_.operators()[index];
    const FileOperator x(operation, 0, file_graph_.tensors());
    for (const CustomRow& row : custom_rows_) {
      if (row.make == nullptr || row.code != code) continue;
      const AnyOp op = row.make(FlexMapReader(custom_options(operation)).attributes());
      return add_operator(index, {op, x.operands()}, Scales::any, x, attempt);
    }
    // TFLite's converter has no other way to write Erf, which is part of every exported GELU.
    if (code != "Erf") return {};
    const ElementType type = x.input(0).type.element_type();
    require(type == ElementType::f32, "with elements of type ", type);
    return add_operator(index, {op::Erf{}, x.operands()}, Scales::any, x, attempt);
  }

  Node add_operator(std::size_t index, const Draft& draft, Scales scales, const FileOperator& x,
                    Attempt& attempt) {
    const std::vector<Bits> tensors = file_graph_.operators()[index].scalars("inputs");
    std::vector<Node> inputs(tensors.size());
    for (const OperandSource& source : draft.operands) {
      if (!source.place) continue;
      require(x.has_input(*source.place), "without input ", *source.place);
      inputs[*source.place] = value_of(tensors[*source.place]);
    }
    const Node call = add_call(draft, scales, x, inputs, attempt);
    attempt.inferred = call.type();
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      if (x.has_input(place))
        require_plain_input(x.input(place), place, inputs[place], call.is<op::Dequantize>());
    }
    require(gives_declared_elements(call, x), "with a result of type ", x.output(0).type.element_type());
    source_.nodes[call.id()].operator_index = index;
    return call;
  }

  /// `operand` is no node if the call does without the input.
  static void require_plain_input(const FileTensor& input, std::size_t place, Node operand,
                                  bool dequantizes) {
    const bool is_stored = !input.producer && !input.is_input;
    const bool is_sparse = is_stored && input.table->has("sparsity");
    // The operator is written with all its inputs, and nothing would keep a computed one that the node lacks.
    if (!operand) return require(input.constant || is_sparse, "with input ", place, " not constant");
    const Table* levels = input.table->child("quantization");
    require(levels == nullptr || !levels->has("details") || is_computable(operand.element_type()),
            "with blockwise or custom quantisation");
    require(is_computable(operand.element_type()) ||
                (dequantizes && operand.element_type() == ElementType::i4 && operand.type().is_quantized()),
            "with elements of type ", operand.element_type());
    // Kernels need a version of their own for weights that are sparse or compressed.
    require(input.constant || input.producer || input.data.view.empty(),
            is_sparse ? "with sparse weights" : "with weights that are not plain");
  }

  Node add_call(const Draft& draft, Scales scales, const FileOperator& x, std::span<const Node> inputs,
                Attempt& attempt) {
    std::vector<Node> operands;
    operands.reserve(draft.operands.size());
    for (const OperandSource& source : draft.operands) {
      operands.push_back(source.place ? inputs[*source.place]
                                      : attempt.made.emplace_back(builder_.constant(source.made)));
    }
    const AnyOp op = wrapped_for(draft.op, scales, operands, x.output(0).type);
    const Node call = attempt.made.emplace_back(builder_.call_erased(op.info(), op.erased(), operands));
    remember(call,
             {.op = op, .tensors = std::vector(x.output_count(), no_tensor), .operands = draft.operands});
    if (draft.op.is<op::ChannelsLastConvTranspose>() || draft.op.is<op::Slice>())
      source_.nodes[call.id()].fitted_to = operands[0].type().without_values();
    return call;
  }

  static bool gives_declared_elements(Node call, const FileOperator& x) {
    const std::vector<Type> results =
        call.type().is_tuple() ? call.type().members() : std::vector{call.type()};
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Type& declared = x.output(i).type;
      if (results[i].element_type() != declared.element_type() ||
          results[i].quantization() != declared.quantization())
        return false;
    }
    return results.size() == x.output_count();
  }

  /// Of an Opaque.
  Type result_type(const Table& operation, std::span<const Node> operands, const Type& inferred) const {
    const std::vector<Bits> outputs = operation.scalars("outputs");
    std::vector<Type> results(outputs.size());
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      Shape shape = place < inferred.members().size() ? inferred.members()[place].shape() : Shape::unranked();
      if (place == 0 && !shape.has_rank())
        shape = inferred.shape().has_rank() ? inferred.shape()
                                            : certain_shape(file_graph_.name_of(operation), operands);
      if (outputs[place] != no_tensor)
        results[place] = type_of(*file_graph_.tensor(outputs[place]).table, shape);
    }
    return results.size() == 1 ? results[0] : Type::tuple(std::move(results));
  }

  Type claimed_result(const Table& operation) const {
    const std::vector<Bits> outputs = operation.scalars("outputs");
    std::vector<Type> results(outputs.size());
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      if (outputs[place] != no_tensor) results[place] = file_graph_.tensor(outputs[place]).type;
    }
    return results.size() == 1 ? results[0] : Type::tuple(std::move(results));
  }

  /// A stateful operator takes the one before it as a last operand.
  Node add_opaque(std::size_t index, bool is_stateful, const Attempt& attempt) {
    const Table& operation = file_graph_.operators()[index];
    NodeSource source{.operator_index = index};
    std::vector<Node> operands;
    for (const Bits input : operation.scalars("inputs")) {
      source.operands.emplace_back(operands.size());
      operands.push_back(value_of(input));
    }
    const Type result = result_type(operation, operands, attempt.inferred);
    if (is_stateful && last_stateful_) {
      source.operands.emplace_back();
      operands.push_back(last_stateful_);
    }
    source.tensors.resize(operation.scalars("outputs").size(), no_tensor);
    op::Opaque opaque{{}, file_graph_.name_of(operation), result, {}, attempt.reason};
    if (opaque.op_type == "CUSTOM") {
      opaque.domain = "custom";
      opaque.op_type = file_graph_.code_of(operation).bytes("custom_code");
      opaque.encoded = custom_options(operation);
    }
    const Node call = builder_.call(opaque, operands);
    call.set_spelling(opaque_spelling);
    call.set_user_data(settings_of(operation, source_.file));
    call.set_user_data(graft::detail::ir::ClaimedType{claimed_result(operation)});
    source.op = std::move(opaque);
    remember(call, std::move(source));
    return call;
  }

  /// Unused weights become nodes, for a pass to drop.
  void keep_unused_tensors() {
    const std::span<FileTensor> tensors = file_graph_.tensors();
    for (const FileTensor& tensor : tensors) {
      const Table* details = details_with_tensors(*tensor.table);
      if (details == nullptr) continue;
      for (const std::string_view field : scale_tensor_fields) {
        const Bits index = details->scalar(field);
        if (index < 0 || index >= std::ssize(tensors)) continue;
        file_graph_.tensor(index).is_mentioned = true;
        source_.loose_tensors.push_back(index);
      }
    }
    for (Bits index = 0; index < std::ssize(tensors); ++index) {
      const FileTensor& tensor = file_graph_.tensor(index);
      if (tensor.is_mentioned) continue;
      tensor.constant ? void(value_of(index)) : source_.loose_tensors.push_back(index);
    }
  }

  FileSource& source_;
  CustomRows custom_rows_;
  FileGraph file_graph_;
  Builder builder_;
  /// By operator index.
  std::vector<Node> calls_;
  Node last_stateful_;
};

}  // namespace graft::tflite::detail
