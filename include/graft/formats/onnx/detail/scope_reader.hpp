#pragma once

// The part of reading a graph that concerns its interface and its names.

#include <graft/formats/onnx/detail/body_inputs.hpp>
#include <graft/formats/onnx/detail/node_message.hpp>
#include <graft/formats/onnx/detail/source.hpp>
#include <graft/formats/onnx/detail/training.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ir/detail/pins.hpp>
#include <graft/ops/detail/declared_outputs.hpp>

namespace graft::onnx::detail {

/// What the graphs of one file share while it is read.
struct Reading {
  const ModelSource& source;
  FileRecord& file;
  ExternalData external;
  TensorDecoder tensors{file.owner, &external};
  int opset = imported_version(source.imports, "");
  /// For each operator, its place among the model's spellings once it has one.
  std::vector<std::uint16_t> spellings = std::vector<std::uint16_t>(source.table->size());
  /// How much may still be read twice. Loops within loops would otherwise take exponential time.
  std::size_t spare_bytes = 0;
};

class ScopeReader {
 public:
  ScopeReader(Reading& reading, Builder& builder, const ScopeReader* outer, std::string_view graph)
      : reading_(reading),
        builder_(builder),
        outer_(outer),
        depth_(outer != nullptr ? outer->depth_ + 1 : 0) {
    check_nesting(depth_);
    for (Field field(graph); field.next();) take(field);
    values_.reserve(nodes_.size() + initializers_.size() + source_.inputs.size());
  }

  int depth() const { return depth_; }
  const std::vector<std::string_view>& nodes() const { return nodes_; }
  const std::vector<std::string_view>& outputs() const { return source_.outputs; }

  /// Empty if there is no such value yet.
  Node find(std::string_view name) const {
    for (const ScopeReader* scope = this; scope != nullptr; scope = scope->outer_) {
      if (const Node* found = scope->values_.find(name)) return *found;
    }
    return {};
  }

  /// Prepares for the outputs of the node at this index, if there is one.
  void expect(std::size_t index) const {
    for (Field field(index < nodes_.size() ? nodes_[index] : ""); field.next();) {
      if (field.number() == NodeField::output) return values_.prefetch(field.bytes());
    }
  }

  void bind(std::string_view name, Node value) {
    if (!values_.insert(name, value).second) fail(quote(name), " is defined twice");
  }

  void define(std::string_view name, Node value) {
    bind(name, value);
    value.set_name(name);
  }

  /// What the graph declares of a value.
  Type claim_about(std::string_view name) {
    if (!has_declarations_) {
      for (const std::string_view output : source_.outputs) declarations_.insert(value_name(output), output);
      for (const Declaration& one : source_.value_info)
        declarations_.insert(value_name(one.message), one.message);
      has_declarations_ = true;
    }
    const std::string_view* found = name.empty() ? nullptr : declarations_.find(name);
    return found != nullptr ? declared_type(*found) : Type();
  }

  /// A body's parameters have the ranks of what it is `given`.
  void read_inputs_and_initializers(std::span<const BodyInput> given) {
    const NameTable<bool> trained =
        outer_ == nullptr ? trained_names(reading_.source.training_info) : NameTable<bool>();
    NameTable<std::size_t> inputs;
    for (std::size_t i = 0; i < source_.inputs.size(); ++i)
      inputs.insert(value_name(source_.inputs[i].message), i);
    std::vector<std::string_view> defaults(source_.inputs.size());
    for (const Field& initializer : initializers_) {
      const std::string_view name = initializer_name(initializer);
      try {
        if (trained.find(name) != nullptr && inputs.find(name) == nullptr && decode(initializer)) {
          inputs.insert(name, source_.inputs.size());
          source_.inputs.push_back({.message = {}, .type = {}, .is_trained = true});
          defaults.emplace_back();
        }
        const std::size_t* input = inputs.find(name);
        if (input == nullptr ||
            (reading_.source.ir_version < first_ir_with_defaults && !source_.inputs[*input].is_trained)) {
          read_initializer(initializer, name);
          if (input != nullptr) source_.inputs[*input].is_weight = true;
        } else if (decode(initializer)) {
          defaults[*input] = initializer.bytes();
        } else {
          source_.other_fields += kept_whole(initializer);
        }
      } catch (const Error& error) {
        throw error.within("initializer " + quote(name));
      }
    }
    for (std::size_t i = 0, next = 0; i < defaults.size(); ++i) {
      if (source_.inputs[i].is_weight) continue;
      read_input(source_.inputs[i], defaults[i], next < given.size() ? given[next] : BodyInput());
      ++next;
    }
  }

  void finish() {
    std::vector<Output> results;
    for (const std::string_view output : source_.outputs) {
      const std::string_view name = value_name(output);
      if (!find(name)) throw Error("output " + quote(name), "nothing defines it");
      results.emplace_back(find(name), std::string(name));
    }
    builder_.outputs(results);
    if (outer_ != nullptr) record_declared_outputs();
    pin_annotated_values();
    if (outer_ == nullptr) pin_values_for_training();
    source_.owner = reading_.file.owner;
    builder_.graph().user_data().set(std::move(source_));
  }

 private:
  void take(const Field& field) {
    switch (field.number()) {
      case GraphField::node: return nodes_.push_back(field.bytes());
      case GraphField::initializer:
      case GraphField::sparse_initializer: return initializers_.push_back(field);
      case GraphField::input: return source_.inputs.push_back({field.bytes(), {}});
      case GraphField::output: return source_.outputs.push_back(field.bytes());
      case GraphField::value_info: return source_.value_info.push_back({field.bytes(), {}});
      case GraphField::quantization_annotation: return source_.annotations.push_back(field.bytes());
      case GraphField::name: return builder_.graph().set_name(std::string(field.bytes()));
      default: source_.other_fields += field.whole();
    }
  }

  void record_declared_outputs() {
    std::vector<Type> types(source_.outputs.size());
    std::transform(source_.outputs.begin(), source_.outputs.end(), types.begin(), declared_type);
    builder_.graph().user_data().set(graft::detail::ops::DeclaredOutputs{std::move(types)});
  }

  Tensor decode(const Field& initializer) const {
    return initializer.number() == GraphField::initializer ? reading_.tensors(initializer.bytes()) : Tensor();
  }

  std::string kept_whole(const Field& initializer) const {
    Message field;
    field.add_message(initializer.number(), self_contained(holder_at(Holder::graph, initializer),
                                                           initializer.bytes(), reading_.external));
    return field.flattened();
  }

  void read_initializer(const Field& initializer, std::string_view name) {
    Node node;
    if (const Tensor tensor = decode(initializer)) {
      node = builder_.constant(tensor);
      reading_.file.initializers.set(node, initializer.bytes());
    } else {
      const bool is_sparse = initializer.number() == GraphField::sparse_initializer;
      node = builder_.call(op::Opaque{std::string(initializer_domain),
                                      "Initializer",
                                      {},
                                      kept_whole(initializer),
                                      is_sparse ? "that is sparse" : "with an unknown element type"});
      node.set_spelling({.format = format_name});
    }
    // Some exporters repeat an initializer, and runtimes take the last.
    if (const auto [known, is_new] = values_.insert(name, node); !is_new)
      drop_if_dead(Access::live(std::exchange(*known, node)));
    node.set_name(name);
  }

  void read_input(Declaration& input, std::string_view default_value, const BodyInput& given) {
    const std::string_view name =
        input.is_trained ? bytes_field(default_value, TensorField::name) : value_name(input.message);
    const Tensor tensor = reading_.tensors(default_value);
    try {
      input.type = input.is_trained ? Type::of(tensor) : declared_type(input.message);
    } catch (const Error& error) {
      throw error.within("input " + quote(name));
    }
    if (outer_ != nullptr) input.type = parameter_type(given, input.type);
    const Node parameter = builder_.parameter({}, input.type, tensor);
    if (!default_value.empty()) reading_.file.initializers.set(parameter, default_value);
    define(name, parameter);
  }

  void pin_annotated_values() {
    for (const std::string_view annotation : source_.annotations) {
      if (const Node value = find(bytes_field(annotation, AnnotationField::tensor_name))) pin(value);
      for (const std::string_view entry : repeated_field(annotation, AnnotationField::parameters)) {
        const std::string_view name = bytes_field(entry, EntryField::value);
        const Node value = find(name);
        if (value) pin(value);
        if (value.is<Constant>() && value.graph() == builder_.graph())
          source_.pinned.emplace_back(name, *value.as<Constant>());
      }
    }
  }

  void pin_values_for_training() {
    for (const std::string& step : reading_.source.training_info) {
      for (const std::string_view name : names_in_step(step)) {
        if (const Node value = find(name)) {
          pin(value);
        } else {
          source_.reserved_names.emplace_back(name);
        }
      }
    }
  }

  Reading& reading_;
  Builder& builder_;
  const ScopeReader* outer_;
  int depth_;
  GraphSource source_;
  std::vector<std::string_view> nodes_;
  std::vector<Field> initializers_;
  NameTable<Node> values_;
  NameTable<std::string_view> declarations_;
  bool has_declarations_ = false;
};

}  // namespace graft::onnx::detail
