#pragma once

// From a graph to a GraphProto.

#include <graft/formats/onnx/detail/node_writer.hpp>

namespace graft::onnx::detail {

inline Message encode_graph(Writing& writing, FuncGraph graph, int depth);

class GraphWriter {
 public:
  GraphWriter(Writing& writing, FuncGraph graph, int depth)
      : writing_(writing),
        graph_(graph),
        source_(source_of(graph)),
        node_writer_(writing, depth, encode_graph) {
    check_nesting(depth);
  }

  Message write() && {
    std::vector<Node> producers = graph_.nodes();
    std::erase_if(producers, [&](Node node) {
      return is_plumbing(node) || node.is<Body>() ||
             (node.is<Constant>() && !writing_.dialect.is_written(node));
    });
    const std::vector<OutputRoute> routes = route_outputs(graph_);
    for (const std::string& name : source_.reserved_names) writing_.names.claim(name, graph_.return_node());
    outputs_ = writing_.names.name_graph(graph_, producers, routes);
    const auto pinned = claim_pinned_names();
    write_nodes(producers, routes);
    out_.add_bytes(GraphField::name, graph_.name().empty() ? "graph" : graph_.name());
    write_initializers();
    for (const auto* entry : pinned) write_tensor(entry->second, entry->first, {});
    write_inputs();
    write_outputs();
    for (const Declaration& declaration : source_.value_info) write_value_info(declaration);
    if (writing_.declares_all_types || (!writing_.is_untouched && writing_.dialect.imports().size() > 1))
      declare_other_values();
    for (const std::string_view annotation : source_.annotations) {
      if (writing_.is_untouched || survivor(bytes_field(annotation, AnnotationField::tensor_name)))
        out_.add_bytes(GraphField::quantization_annotation, annotation);
    }
    out_.borrow(source_.other_fields);
    return std::move(out_);
  }

 private:
  using Pinned = std::pair<std::string, Tensor>;

  static const GraphSource& source_of(FuncGraph graph) {
    static const GraphSource none;
    const auto* source = graph.user_data().get<GraphSource>();
    return source != nullptr ? *source : none;
  }

  bool lists_weights() const { return writing_.dialect.ir_version() < first_ir_with_defaults; }

  /// Those that no value of the graph has.
  std::vector<const Pinned*> claim_pinned_names() {
    std::vector<const Pinned*> missing;
    for (const Pinned& entry : source_.pinned) {
      if (!lists_weights() && writing_.names.claim(entry.first, graph_.return_node()))
        missing.push_back(&entry);
    }
    return missing;
  }

  void write_nodes(std::span<const Node> producers, std::span<const OutputRoute> routes) {
    for (std::size_t i = 0; i < producers.size(); ++i) {
      if (i + lookahead < producers.size()) node_writer_.expect(producers[i + lookahead]);
      const Node node = producers[i];
      if (node.type().is_quantized())
        throw Error(to_string(node), cat("it is ", node.type(), ", and ONNX has no quantised types"));
      if (node.is<Parameter>()) {
        if (node.as<Parameter>().default_value()) initializers_.push_back(node);
      } else if (is_weight(node)) {
        initializers_.push_back(node);
      } else {
        out_.add_message(GraphField::node, node_writer_.encode(node));
      }
    }
    for (std::size_t i = 0; i < routes.size(); ++i) {
      if (routes[i] == OutputRoute::copied)
        out_.add_message(GraphField::node,
                         node_writer_.encode_identity(writing_.names.of(graph_.outputs()[i]), outputs_[i]));
    }
  }

  void write_tensor(const Tensor& tensor, std::string_view name, std::string_view original) {
    scratch_.clear();
    encode_tensor(scratch_, tensor, name, original, writing_.side);
    out_.add_message(GraphField::initializer, scratch_);
  }

  /// Into the file's order, with new ones last.
  void sort_initializers() {
    std::vector<std::pair<std::uintptr_t, std::size_t>> order;
    order.reserve(initializers_.size());
    for (const Node node : initializers_) {
      // Originals are views of one file, so their addresses compare as their offsets do.
      const std::string_view original = writing_.original_initializer(node);
      order.emplace_back(original.empty() ? UINTPTR_MAX : reinterpret_cast<std::uintptr_t>(original.data()),
                         order.size());
    }
    std::sort(order.begin(), order.end());
    const std::vector<Node> unsorted = initializers_;
    for (std::size_t i = 0; i < order.size(); ++i) initializers_[i] = unsorted[order[i].second];
  }

  void write_initializers() {
    sort_initializers();
    for (const Node node : initializers_) {
      const std::string_view name = writing_.names.of(node);
      if (const auto opaque = node.as<op::Opaque>()) {
        write_kept_initializer(opaque->encoded, name);
      } else {
        write_tensor(node.is<Constant>() ? *node.as<Constant>() : node.as<Parameter>().default_value(), name,
                     writing_.original_initializer(node));
      }
    }
  }

  void write_kept_initializer(std::string_view encoded, std::string_view name) {
    for (Field field(encoded); field.next();) {
      const bool sparse = field.number() == GraphField::sparse_initializer;
      Message tensor;
      tensor.borrow_except(sparse ? bytes_field(field.bytes(), SparseField::values) : field.bytes(),
                           {TensorField::name});
      tensor.add_bytes(TensorField::name, name);
      Message sparse_tensor;
      if (sparse) {
        sparse_tensor.add_message(SparseField::values, tensor);
        sparse_tensor.borrow_except(field.bytes(), {SparseField::values});
      }
      out_.add_message(field.number(), sparse ? sparse_tensor : tensor);
    }
  }

  /// Keeps the original's type, unless the model's inputs have changed, or the model has and inference
  /// contradicts it. ONNX's own inference may now get as far.
  void declare(std::uint32_t number, std::string_view name, std::string_view original, const Type& inferred) {
    const bool stands = !original.empty() && writing_.inputs == InputChange::none &&
                        !writing_.declares_all_types &&
                        (writing_.is_untouched || compatible(declared_type(original), inferred));
    const Type type = stands ? Type() : restated(declared_type(original), inferred, writing_.inputs);
    const bool is_news = !stands && type != declared_type(original);
    out_.add_message(number, encode_value_info(name, original, is_news ? &type : nullptr));
  }

  void write_inputs() {
    const std::vector<Parameter> parameters = graph_.parameters();
    std::size_t next = 0;
    NameTable<bool> listed;
    for (const Declaration& input : source_.inputs) {
      if (!input.is_weight) {
        if (next < parameters.size()) write_input(parameters[next++], input);
        continue;
      }
      const std::string_view name = value_name(input.message);
      const Node weight = survivor(name);
      if (lists_weights() && weight && is_weight(weight) && still_holds(input, weight) &&
          listed.insert(name, true).second)
        out_.add_bytes(GraphField::input, input.message);
    }
    for (; next < parameters.size(); ++next) write_input(parameters[next], {});
    if (!lists_weights()) return;
    for (const Node weight : initializers_) {
      const std::string_view name = writing_.names.of(weight);
      const bool is_original = writing_.is_untouched && !writing_.original_initializer(weight).empty();
      if (weight.is<Constant>() && !is_original && listed.insert(name, true).second)
        declare(GraphField::input, name, {}, weight.type());
    }
  }

  bool is_weight(Node node) const {
    return node.is<Constant>() ? !writing_.dialect.is_constant_node(node) : is_initializer_node(node);
  }

  void write_input(Parameter parameter, const Declaration& input) {
    if (input.is_trained) return;
    const std::string_view name = writing_.names.of(parameter);
    if (graph_.parent() && parameter.type() == input.type)
      return declare(GraphField::input, name, input.message, parameter.type());
    const bool stands = !input.message.empty() && parameter.type() == input.type;
    out_.add_message(GraphField::input,
                     encode_value_info(name, input.message, stands ? nullptr : &parameter.type()));
  }

  void write_outputs() {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const bool was_read =
          i < source_.outputs.size() && value_name(source_.outputs[i]) == graph_.output_names()[i];
      const Node value = graph_.outputs()[i];
      // A body's output may be declared without a type, but not once it is an initializer.
      const bool stands =
          was_read &&
          (!is_weight(value) || declared_type(source_.outputs[i]).element_type() != ElementType::unknown);
      declare(GraphField::output, outputs_[i], stands ? source_.outputs[i] : "", value.type());
    }
  }

  /// The value that had this name in the file and is written under it, if there is one.
  Node survivor(std::string_view name) const {
    const Node holder = writing_.names.holder(name);
    const bool visible = holder && Access::live(graph_).sees(Access::raw(holder)->graph);
    return visible && holder.name() == name ? holder : Node();
  }

  bool still_holds(const Declaration& declaration, Node value) const {
    return writing_.is_untouched || compatible(declared_type(declaration.message), value.type());
  }

  void write_value_info(const Declaration& declaration) {
    const std::string_view name = value_name(declaration.message);
    const Node value = survivor(name);
    if (writing_.is_untouched) {
      out_.add_bytes(GraphField::value_info, declaration.message);
    } else if (value) {
      declare(GraphField::value_info, name, declaration.message, value.type());
    }
  }

  void declare_other_values() {
    NameTable<bool> declared;
    for (const std::string_view name : outputs_) declared.insert(name, true);
    for (const Declaration& declaration : source_.value_info) {
      if (const std::string_view name = value_name(declaration.message); survivor(name))
        declared.insert(name, true);
    }
    for (const Node node : graph_.nodes()) {
      const bool is_result = node.kind() == NodeKind::call && !node.is<op::Return>() && !is_weight(node);
      if (!is_result || !(writing_.declares_all_types || writing_.dialect.is_custom_result(node)) ||
          node.element_type() == ElementType::unknown || node.user_data<HasDisputedSizes>() != nullptr)
        continue;
      const std::string_view name = writing_.names.of(node);
      if (!name.empty() && declared.insert(name, true).second)
        declare(GraphField::value_info, name, {}, node.type());
    }
  }

  Writing& writing_;
  FuncGraph graph_;
  const GraphSource& source_;
  NodeWriter node_writer_;
  std::vector<std::string_view> outputs_;
  std::vector<Node> initializers_;
  Message out_;
  Message scratch_;
};

inline Message encode_graph(Writing& writing, FuncGraph graph, int depth) {
  return GraphWriter(writing, graph, depth).write();
}

/// A ModelProto, which borrows from the model that it was made from.
class EncodedModel {
 public:
  /// Weights go to `side` if there is one.
  EncodedModel(const Model& model, const OperatorTable& table, SideFile* side) {
    Writing writing(model, table, side);
    graph_ = encode_graph(writing, model.graph(), 0);
    const ModelSource* source = writing.dialect.source();
    head_.add_integer(ModelField::ir_version, writing.dialect.ir_version());
    for (const Import& import : writing.dialect.imports())
      tail_.add_message(ModelField::opset_import, encode_import(import));
    if (source != nullptr) {
      add_source(*source);
    } else {
      head_.add_bytes(ModelField::producer_name, "graft");
    }
    head_.add_header(ModelField::graph, graph_.size());
  }

  std::size_t size() const { return head_.size() + graph_.size() + tail_.size(); }

  template <class Visit>
  void for_each_piece(Visit&& visit) const {
    for (const Message* part : {&head_, &graph_, &tail_}) part->for_each_piece(visit);
  }

 private:
  void add_source(const ModelSource& source) {
    for (const std::string_view bytes : source.file->other_fields) {
      Field field(bytes);
      (field.next() && field.number() < ModelField::graph ? head_ : tail_).borrow(bytes);
    }
    for (const std::string& step : source.training_info) tail_.add_bytes(ModelField::training_info, step);
    for (const std::string& function : source.functions) tail_.add_bytes(ModelField::functions, function);
  }

  Message head_;
  Message graph_;
  Message tail_;
};

}  // namespace graft::onnx::detail
