#pragma once

// From a node to a NodeProto.

#include <graft/formats/onnx/detail/changes.hpp>
#include <graft/formats/onnx/detail/naming.hpp>
#include <graft/formats/onnx/detail/node_message.hpp>
#include <graft/formats/onnx/detail/sharding.hpp>

namespace graft::onnx::detail {

/// What the graphs of one model share while it is written.
struct Writing {
  Writing(const Model& model, const OperatorTable& table, SideFile* side_file)
      : dialect(model, table),
        side(side_file),
        inputs(input_change(model.graph())),
        is_untouched(is_as_read(model)),
        declares_all_types(model.user_data().has<DeclaresAllTypes>()),
        names(model.graph(), is_untouched) {}

  std::string_view original_node(Node node) const {
    const bool was_read = dialect.source() != nullptr && node.spelling().format == format_name;
    return was_read ? dialect.source()->file->nodes.of(node) : "";
  }

  std::string_view original_initializer(Node node) const {
    return dialect.source() != nullptr ? dialect.source()->file->initializers.of(node) : "";
  }

  Dialect dialect;
  SideFile* side;
  InputChange inputs;
  bool is_untouched;
  bool declares_all_types;
  Naming names;
};

/// Writes a body, whose nodes in turn need a NodeWriter.
using EncodeGraph = Message (*)(Writing& writing, FuncGraph graph, int depth);

/// Writes the nodes of one graph. Each message lasts until the next is asked for.
class NodeWriter {
 public:
  NodeWriter(Writing& writing, int depth, EncodeGraph encode_body)
      : writing_(writing), depth_(depth), encode_body_(encode_body) {}

  /// Prepares for a node that comes soon.
  void expect(Node node) const {
    if (!writing_.is_untouched) labels_.prefetch(node.label());
  }

  const Message& encode(Node node) {
    out_.clear();
    try {
      if (node.is<Constant>()) {
        encode_constant(node.as<Constant>());
      } else if (node.is<op::Opaque>()) {
        encode_opaque(node.as<op::Opaque>());
      } else {
        encode_call(node);
      }
    } catch (const Error& error) {
      throw error.within(to_string(node));
    }
    return out_;
  }

  const Message& encode_identity(std::string_view input, std::string_view output) {
    writing_.dialect.require_import("", 0);
    out_.clear();
    out_.add_bytes(NodeField::input, input);
    out_.add_bytes(NodeField::output, output);
    out_.add_bytes(NodeField::op_type, "Identity");
    return out_;
  }

 private:
  void add_label_and_operator(Node node, std::string_view op_type) {
    std::string_view label = node.label();
    // Runtimes refuse two nodes of one name, which rewrites can leave.
    if (!label.empty() && !writing_.is_untouched && !labels_.claim(label, node))
      label = labels_.invent(label, node);
    if (!label.empty()) out_.add_bytes(NodeField::name, label);
    out_.add_bytes(NodeField::op_type, op_type);
  }

  /// The node's notes, and the fields of its original that no Node holds.
  void add_remainder(Node node, std::string_view domain, std::string_view original) {
    const Metadata& notes = node.metadata();
    if (!notes.doc.empty()) out_.add_bytes(NodeField::doc_string, notes.doc);
    if (!domain.empty()) out_.add_bytes(NodeField::domain, domain);
    for (const auto& [key, value] : notes.properties) add_entry(out_, NodeField::metadata_props, key, value);
    for (Field field(original); field.next();) {
      bool keep = field.number() > NodeField::domain && field.number() != NodeField::metadata_props;
      if (field.number() == NodeField::name) keep = field.bytes().empty() && node.label().empty();
      if (field.number() == NodeField::doc_string) keep = field.bytes().empty() && notes.doc.empty();
      if (field.number() == NodeField::domain) keep = domain.empty() && is_standard(field.bytes());
      if (field.number() == device_configurations_field) {
        add_device_configuration(node, field.bytes());
      } else if (keep) {
        out_.borrow(field.whole());
      }
    }
  }

  /// Passes leave such a node in place, but may give it equal operands of other names.
  void add_device_configuration(Node node, std::string_view configuration) {
    const std::string written = out_.flattened();
    NodeMessage message;
    message.parse(written);
    const ShardedValues now = ShardedValues::of(message);
    const auto* before = node.user_data<ShardedValues>();
    out_.add_message(device_configurations_field,
                     renamed_configuration(configuration, before != nullptr ? *before : now, now));
  }

  static bool has_output(Node call, const Row& row, std::size_t index) {
    return index < row.outputs.min || row.outputs.max == Arity::unlimited || !call.type().is_tuple() ||
           is_taken(call, index) || (row.needs_output != nullptr && row.needs_output(call, index));
  }

  void add_outputs(Node call, const Row& row, std::string_view original) {
    std::size_t written = result_count(call);
    while (written > 1 && !has_output(call, row, written - 1)) --written;
    for (std::size_t i = 0; i < written; ++i) {
      const bool is_named = i + 1 == written || has_output(call, row, i);
      out_.add_bytes(NodeField::output, is_named ? writing_.names.of({call, i}) : "");
    }
    std::size_t seen = 0;
    for (Field field(original); field.next();) {
      if (field.number() == NodeField::output && seen++ >= written && field.bytes().empty())
        out_.append(field.whole());
    }
  }

  void encode_constant(Constant constant) {
    writing_.dialect.require_import("", 0);
    const std::string_view original = writing_.original_node(constant);
    const std::string_view old = bytes_field(original, NodeField::attribute);
    out_.add_bytes(NodeField::output, writing_.names.of(constant));
    add_label_and_operator(constant, "Constant");
    if (!goes_outside(*constant, writing_.side) && constant_from(old, TensorDecoder()) == *constant) {
      out_.add_header(NodeField::attribute, old.size());
      out_.borrow(old);
    } else {
      add_attribute(out_, "value", *constant, writing_.side);
    }
    add_remainder(constant, {}, original);
  }

  void encode_opaque(Call<op::Opaque> call) {
    if (const std::string_view format = call.spelling().format; !format.empty() && format != format_name)
      fail("it is an operator of ", format, " that graft cannot write as ONNX");
    // If a file did not say which opset its operators are of, a guess could change their meaning.
    if (!is_standard(call->domain) || call->encoded.empty()) writing_.dialect.require_import(call->domain, 1);
    std::vector<Body> bodies;
    for (const Node operand : call.inputs()) {
      if (operand.is<Body>()) {
        bodies.push_back(operand.as<Body>());
      } else {
        out_.add_bytes(NodeField::input, writing_.names.of(operand));
      }
    }
    const auto old_outputs = repeated_field(call->encoded, NodeField::output);
    for (std::size_t i = 0; i < result_count(call); ++i) {
      const bool omitted = i < old_outputs.size() && old_outputs[i].empty() &&
                           (call.type().is_tuple() ? !is_taken(call, i) : call.use_count() == 0);
      out_.add_bytes(NodeField::output, omitted ? "" : writing_.names.of({call, i}));
    }
    add_label_and_operator(call, call->op_type);
    std::span<const Body> left = bodies;
    for (const std::string_view attribute : repeated_field(call->encoded, NodeField::attribute))
      add_with_bodies(attribute, left);
    if (!left.empty()) fail("it has a body that none of its attributes holds");
    add_remainder(call, call->domain, call->encoded);
  }

  /// Copies an attribute, with the next of `bodies` in place of each of its graphs.
  void add_with_bodies(std::string_view attribute, std::span<const Body>& bodies) {
    Message out;
    for (Field field(attribute); field.next();) {
      if (is_graph_field(field)) {
        if (bodies.empty()) fail("it has no body for its attribute ", quote(attribute_name(attribute)));
        out.add_message(field.number(), encode_body_(writing_, *bodies.front(), depth_ + 1));
        bodies = bodies.subspan(1);
      } else {
        out.borrow(field.whole());
      }
    }
    out_.add_message(NodeField::attribute, out);
  }

  static bool is_taken(Node tuple, std::size_t index) {
    return any_element(tuple, index, [](Node /*item*/) { return true; });
  }

  void encode_call(Node call) {
    const Operator& op = writing_.dialect.operator_of(call);
    const Row& row = *op.row;
    Lowering lowering(op, call);
    // What a file had may be written again, even where the letter of its opset forbids it.
    const int first =
        call.spelling().format == format_name ? lowering.first_encodable() : lowering.first_allowed();
    const int opset = writing_.dialect.require_import(row.domain, row.since);
    check_opset(row, first, opset);
    const std::string_view original = writing_.original_node(call);

    std::size_t inputs = 0;
    for (std::size_t i = 0; i < call.inputs().size() || inputs < row.min_inputs; ++i) {
      if (!op.has_input_for(i, opset)) continue;
      out_.add_bytes(NodeField::input, writing_.names.of(call.input(i)));
      ++inputs;
    }
    add_outputs(call, row, original);
    add_label_and_operator(call, row.name);
    lowering.lower_attributes(opset, attributes_);
    add_attributes(call, op, original);
    add_remainder(call, row.domain, original);
  }

  static void check_opset(const Row& row, int first, int opset) {
    if (first == no_opset) fail("no ONNX opset has it with these operands and attributes");
    if (opset < first) fail("it needs opset ", first, ", but the model has opset ", opset);
    if (opset > row.until) fail("no opset after ", row.until, " has it, and the model has opset ", opset);
    if (row.domain.empty() && !is_known_opset(opset))
      fail("graft writes it in opsets ", oldest_opset, " to ", newest_opset, ", but the model has opset ",
           opset);
  }

  /// Those that the original spelled out come first, in its order and its encoding.
  void add_attributes(Node call, const Operator& op, std::string_view original) {
    std::vector<const Difference*> graphs;
    for (const Difference& difference : op.differences) {
      if (difference.kind == Kind::graph_attribute) graphs.push_back(&difference);
    }
    for (Field field(original); field.next();) {
      if (field.number() != NodeField::attribute) continue;
      const std::string_view name = attribute_name(field.bytes());
      const auto graph =
          std::find_if(graphs.begin(), graphs.end(), [&](auto* one) { return one->attribute == name; });
      if (graph != graphs.end()) {
        add_body(field.bytes(), call.input((*graph)->operand));
        graphs.erase(graph);
      }
      for (LoweredAttribute& attribute : attributes_) {
        if (attribute.name != name || decode_attribute(field.bytes(), TensorDecoder()) != attribute.value)
          continue;
        out_.borrow(field.whole());
        attribute.is_needed = false;
      }
    }
    for (const LoweredAttribute& attribute : attributes_) {
      if (attribute.is_needed) add_attribute(out_, attribute.name, attribute.value);
    }
    for (const Difference* graph : graphs)
      add_body(empty_graph_attribute(graph->attribute), call.input(graph->operand));
  }

  static std::string empty_graph_attribute(std::string_view name) {
    Message attribute;
    attribute.add_bytes(AttributeField::name, name);
    attribute.add_bytes(AttributeField::graph, {});
    attribute.add_integer(AttributeField::type, AttributeKind::graph);
    return attribute.flattened();
  }

  void add_body(std::string_view attribute, Node operand) {
    if (!operand.is<Body>()) fail("its ", quote(attribute_name(attribute)), " is not a body");
    Message out;
    for (Field field(attribute); field.next();) {
      if (field.number() == AttributeField::graph) {
        out.add_message(field.number(), encode_body_(writing_, *operand.as<Body>(), depth_ + 1));
      } else {
        out.append(field.whole());
      }
    }
    out_.add_message(NodeField::attribute, out);
  }

  Writing& writing_;
  int depth_;
  EncodeGraph encode_body_;
  Message out_;
  UniqueNames labels_;
  std::vector<LoweredAttribute> attributes_;
};

}  // namespace graft::onnx::detail
