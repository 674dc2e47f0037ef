#pragma once

// The part of reading a graph that concerns its interface and its names.

#include <graft/formats/onnx/detail/node_message.hpp>
#include <graft/formats/onnx/detail/source.hpp>
#include <graft/ir/builder.hpp>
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

  /// Sizes in declarations are often stale, so only the element type and the rank are taken.
  Type trusted_type(std::string_view name) {
    if (!has_declarations_) {
      for (const std::string_view output : source_.outputs) declarations_.insert(value_name(output), output);
      for (const Declaration& one : source_.value_info)
        declarations_.insert(value_name(one.message), one.message);
      has_declarations_ = true;
    }
    const std::string_view* found = name.empty() ? nullptr : declarations_.find(name);
    return found != nullptr ? without_sizes(declared_type(*found)) : Type();
  }

  void read_inputs_and_initializers() {
    NameTable<std::size_t> inputs;
    for (std::size_t i = 0; i < source_.inputs.size(); ++i)
      inputs.insert(value_name(source_.inputs[i].message), i);
    std::vector<std::string_view> defaults(source_.inputs.size());
    for (const Field& initializer : initializers_) {
      const std::string_view name = initializer_name(initializer);
      try {
        const std::size_t* input = inputs.find(name);
        if (input == nullptr || reading_.source.ir_version < first_ir_with_defaults) {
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
    for (std::size_t i = 0; i < defaults.size(); ++i) read_input(source_.inputs[i], defaults[i]);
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
    for (Declaration& declaration : source_.value_info) {
      if (const Node value = find(value_name(declaration.message))) declaration.type = value.type();
    }
    pin_named_initializers();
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
    builder_.graph().user_data().set(graft::detail::DeclaredOutputs{std::move(types)});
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
      node = builder_.call(
          op::Opaque{std::string(initializer_domain), "Initializer", {}, kept_whole(initializer)});
    }
    // Some exporters repeat an initializer, and runtimes take the last.
    if (const auto [known, is_new] = values_.insert(name, node); !is_new)
      drop_if_dead(Access::live(std::exchange(*known, node)));
    node.set_name(name);
  }

  void read_input(Declaration& input, std::string_view default_value) {
    if (input.is_weight) return;
    const std::string_view name = value_name(input.message);
    try {
      input.type =
          outer_ == nullptr ? declared_type(input.message) : without_sizes(declared_type(input.message));
    } catch (const Error& error) {
      throw error.within("input " + quote(name));
    }
    const Node parameter = builder_.parameter({}, input.type, reading_.tensors(default_value));
    if (!default_value.empty()) reading_.file.initializers.set(parameter, default_value);
    define(name, parameter);
  }

  void pin_named_initializers() {
    const auto pin = [&](std::string_view message, std::uint32_t entries, std::uint32_t part) {
      for (const std::string_view entry : repeated_field(message, entries)) {
        const std::string_view name = bytes_field(entry, part);
        const Node* value = values_.find(name);
        if (value != nullptr && value->is<Constant>())
          source_.pinned.emplace_back(name, *value->as<Constant>());
      }
    };
    for (const std::string_view annotation : source_.annotations)
      pin(annotation, AnnotationField::parameters, EntryField::value);
    if (outer_ != nullptr) return;
    for (const std::string& step : reading_.source.training_info) {
      pin(step, TrainingField::initialization_binding, EntryField::key);
      pin(step, TrainingField::update_binding, EntryField::key);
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
