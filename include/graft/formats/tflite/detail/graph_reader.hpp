#pragma once

#include <graft/formats/tflite/detail/custom_rows.hpp>
#include <graft/formats/tflite/detail/decode_movements.hpp>
#include <graft/formats/tflite/detail/file_graph.hpp>
#include <graft/formats/tflite/detail/flex_map.hpp>
#include <graft/ir/builder.hpp>

namespace graft::tflite::detail {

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
    if (last_stateful_)
      outputs.emplace_back(builder_.call(plumbing(state_name, {}), last_stateful_), "(state)");
    keep_unused_tensors();
    builder_.outputs(outputs);
  }

 private:
  static op::Opaque plumbing(std::string_view what, Type type) {
    return {std::string(plumbing_domain), std::string(what), std::move(type), {}};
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
      source.op = plumbing(tensor.is_mutable ? "variable" : "tensor", tensor.type);
      node = builder_.call_erased(source.op.info(), source.op.erased(), {});
    }
    remember(node, std::move(source));
    return stand_for(index, node);
  }

  void read_operator(std::size_t index) {
    const Table& operation = file_graph_.operators()[index];
    const std::vector<Bits> outputs = operation.scalars("outputs");
    const bool is_stateful = file_graph_.is_stateful(operation);
    const Node last = is_stateful ? Node() : try_node_types(index);
    const Node call = calls_[index] = last ? last : add_opaque(index, is_stateful);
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
  Node try_node_types(std::size_t index) {
    std::vector<Node> made;
    try {
      return add_node_types(index, made);
    } catch (const Error&) {
      for (; !made.empty(); made.pop_back()) graft::detail::unmake(graft::detail::Access::live(made.back()));
      return {};
    }
  }

  Node add_node_types(std::size_t index, std::vector<Node>& made) {
    const Table& operation = file_graph_.operators()[index];
    const Table& code = file_graph_.code_of(operation);
    const std::string name = file_graph_.name_of(operation);
    if (name == "CUSTOM") return add_custom(index, code.bytes("custom_code"), made);
    const Builtin* builtin = find_builtin(name);
    require(builtin != nullptr);
    const FileOperator x(operation, builtin->options_tag, file_graph_.tensors());
    const Node call = add_operator(index, decode::builtin(builtin->name, x), x, made);
    require(has_kernel(*builtin, call));
    call.set_spelling(
        {to_string(source_.file.format), builtin->name, static_cast<int>(code.scalar("version"))});
    if (x.activation() == 0) return call;
    // A pass may part the two, so the activation needs a kernel of its own.
    require(x.activation() != unit_activation || call.element_type() != ElementType::i16);
    const Node activation = add_call(decode::activation(x.activation()), x, std::array{call}, made);
    require(can_be_fused(activation));
    mark_fused(activation);
    call.set_label(x.output(0).table->bytes("name"));
    return activation;
  }

  Node add_custom(std::size_t index, std::string_view code, std::vector<Node>& made) {
    const Table& operation = file_graph_.operators()[index];
    const FileOperator x(operation, 0, file_graph_.tensors());
    for (const CustomRow& row : custom_rows_) {
      if (row.make == nullptr || row.code != code) continue;
      const AnyOp op = row.make(FlexMapReader(custom_options(operation)).attributes());
      return add_operator(index, {op, x.operands()}, x, made);
    }
    // TFLite's converter has no other way to write Erf, which is part of every exported GELU.
    require(code == "Erf" && x.input(0).type.element_type() == ElementType::f32);
    return add_operator(index, {op::Erf{}, x.operands()}, x, made);
  }

  Node add_operator(std::size_t index, const Draft& draft, const FileOperator& x, std::vector<Node>& made) {
    const std::vector<Bits> tensors = file_graph_.operators()[index].scalars("inputs");
    std::vector<Node> inputs(tensors.size());
    for (const OperandSource& source : draft.operands) {
      if (!source.place) continue;
      // Kernels need a version of their own for weights that are sparse or compressed.
      const FileTensor& input = x.input(*source.place);
      require(input.constant || input.producer || input.data.view.empty());
      inputs[*source.place] = value_of(tensors[*source.place]);
    }
    // The operator is written with all its inputs, and nothing would keep a computed one that the node lacks.
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      if (inputs[place] || !x.has_input(place)) continue;
      const FileTensor& input = x.input(place);
      require(input.constant || (!input.producer && !input.is_input && input.table->has("sparsity")));
    }
    const Node call = add_call(draft, x, inputs, made);
    require(gives_declared_elements(call, x));
    source_.nodes[call.id()].operator_index = index;
    return call;
  }

  /// On quantised operands, the node type is wrapped.
  Node add_call(const Draft& draft, const FileOperator& x, std::span<const Node> inputs,
                std::vector<Node>& made) {
    std::vector<Node> operands;
    bool is_quantized = false;
    for (const OperandSource& source : draft.operands) {
      operands.push_back(source.place ? inputs[*source.place]
                                      : made.emplace_back(builder_.constant(source.made)));
      is_quantized = is_quantized || operands.back().type().is_quantized();
      require(is_computable(operands.back().element_type()));
    }
    AnyOp op = draft.op;
    if (const Type& result = x.output(0).type;
        is_quantized && !op.is<op::Quantize>() && !op.is<op::Dequantize>())
      op = op::Quantized{op, result.element_type(), result.quantization()};
    const Node call = made.emplace_back(builder_.call_erased(op.info(), op.erased(), operands));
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

  static bool has_kernel(const Builtin& builtin, Node call) {
    const Node main = call.input(main_operand(graft::detail::real_type_id(call)));
    for (const Node operand : call.inputs()) {
      const bool differs =
          operand.type().is_quantized() && operand.type().quantization() != main.type().quantization();
      if (differs && builtin.scales == Scales::same) return false;
    }
    return has_usual_weights(call) && version_for(builtin, (main ? main : call).type(), call.type()) != 0;
  }

  /// A stateful operator takes the one before it as a last operand.
  Node add_opaque(std::size_t index, bool is_stateful) {
    const Table& operation = file_graph_.operators()[index];
    NodeSource source{.operator_index = index};
    std::vector<Node> operands;
    for (const Bits input : operation.scalars("inputs")) {
      source.operands.emplace_back(operands.size());
      operands.push_back(value_of(input));
    }
    if (is_stateful && last_stateful_) {
      source.operands.emplace_back();
      operands.push_back(last_stateful_);
    }
    std::vector<Type> results;
    for (const Bits output : operation.scalars("outputs"))
      results.push_back(file_graph_.declared_result(operation, output));
    source.tensors.resize(results.size(), no_tensor);
    op::Opaque opaque{
        {}, file_graph_.name_of(operation), results.size() == 1 ? results[0] : Type::tuple(results), {}};
    if (opaque.op_type == "CUSTOM") {
      opaque.domain = "custom";
      opaque.op_type = file_graph_.code_of(operation).bytes("custom_code");
      opaque.encoded = custom_options(operation);
    }
    const Node call = builder_.call(opaque, operands);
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
