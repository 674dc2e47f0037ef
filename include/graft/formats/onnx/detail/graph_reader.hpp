#pragma once

// The nodes of a graph, read in an order that has each after its inputs.

#include <graft/formats/onnx/detail/call_decoder.hpp>
#include <graft/formats/onnx/detail/scope_reader.hpp>
#include <graft/formats/onnx/detail/sharding.hpp>
#include <graft/ir/claimed_type.hpp>
#include <graft/ir/detail/opaque_settings.hpp>

namespace graft::onnx::detail {

class GraphReader {
 public:
  GraphReader(Reading& reading, Builder& builder, const ScopeReader* outer, std::string_view graph)
      : reading_(reading),
        builder_(builder),
        scope_(reading, builder, outer, graph),
        decoder_(reading.tensors) {
    if (outer == nullptr) reading.spare_bytes = 8 * graph.size();
  }

  void read(std::span<const BodyInput> given = {}) {
    scope_.read_inputs_and_initializers(given);
    read_nodes();
    scope_.finish();
  }

  /// Adds the nodes to a graph that is there already, with `arguments` for `inputs`, and gives the `outputs`.
  std::vector<Node> read_function(std::span<const std::string_view> inputs, Operands arguments,
                                  std::span<const std::string_view> outputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (arguments[i]) scope_.bind(inputs[i], arguments[i]);
    }
    read_nodes();
    std::vector<Node> results;
    for (const std::string_view output : outputs) results.push_back(require(output));
    return results;
  }

 private:
  enum class State : std::uint8_t { unread, waiting, read };

  void read_nodes() {
    states_.resize(scope_.nodes().size());
    for (std::size_t index = 0; index < states_.size(); ++index) {
      scope_.expect(index + lookahead);
      for (stack_.push_back(index); !stack_.empty();) advance(stack_.back());
    }
  }

  /// Reads the node on top of the stack, or stacks the nodes that it waits for.
  void advance(std::size_t index) {
    if (states_[index] == State::read) return stack_.pop_back();
    node_.parse(scope_.nodes()[index]);
    states_[index] = State::waiting;
    try {
      if (!find_inputs()) return;
      read_node();
    } catch (const Error& error) {
      throw error.within(node_.place());
    }
    states_[index] = State::read;
  }

  bool find_inputs() {
    const std::size_t stacked = stack_.size();
    inputs_.clear();
    for (const std::string_view name : node_.inputs) inputs_.push_back(name.empty() ? Node() : require(name));
    for (const std::string_view name : free_names(node_)) require(name);
    std::reverse(stack_.begin() + static_cast<std::ptrdiff_t>(stacked), stack_.end());
    return stack_.size() == stacked;
  }

  std::vector<std::string_view> free_names(const NodeMessage& node) const {
    std::vector<std::string_view> names;
    for (const std::string_view graph : node.graphs) append_free_names(graph, names, scope_.depth() + 1);
    return names;
  }

  Node require(std::string_view name) {
    if (const Node value = scope_.find(name)) return value;
    const std::size_t* producer = cross_reference().producers.find(name);
    if (producer == nullptr) fail("it uses ", quote(name), ", which nothing defines");
    if (states_[*producer] != State::unread) fail("it is part of a cycle through ", quote(name));
    stack_.push_back(*producer);
    return {};
  }

  struct CrossReference {
    NameTable<std::size_t> producers;
    NameTable<bool> used;
  };

  /// Made on demand, since an ordinary file needs none.
  const CrossReference& cross_reference() {
    if (cross_reference_) return *cross_reference_;
    CrossReference& names = cross_reference_.emplace();
    NodeMessage node;
    for (std::size_t index = 0; index < states_.size(); ++index) {
      node.parse(scope_.nodes()[index]);
      for (const std::string_view name : node.outputs) names.producers.insert(name, index);
      for (const std::string_view name : node.inputs) names.used.insert(name, true);
      for (const std::string_view name : free_names(node)) names.used.insert(name, true);
    }
    for (const std::string_view output : scope_.outputs()) names.used.insert(value_name(output), true);
    return names;
  }

  void read_node() {
    if (node_.op_type.empty()) fail("it has no operator");
    Node node = read_constant();
    if (!node) node = read_call();
    if (!node) node = read_opaque();
    if (!node_.is_plain && !node.is<op::Opaque>()) reading_.file.nodes.set(node, node_.whole);
    node.set_label(node_.name);
    if (!node_.doc.empty() || !node_.properties.empty()) node.set_metadata(node_.metadata());
    if (node_.is_sharded) {
      pin(node);
      node.set_user_data(ShardedValues::of(node_));
    }
    for (std::size_t i = 0; i < node_.outputs.size(); ++i) {
      if (node_.outputs[i].empty()) continue;
      const Node value = node.type().is_tuple() ? builder_.element(node, i) : node;
      scope_.define(node_.outputs[i], value);
      if (node_.is_sharded) pin(value);
    }
  }

  Node read_constant() {
    if (node_.op_type != "Constant" || !is_standard(node_.domain) || !is_known_opset(reading_.opset) ||
        node_.is_overload || !inputs_.empty() || node_.outputs.size() != 1 || node_.attributes.size() != 1)
      return {};
    const Tensor tensor = constant_from(node_.attributes[0], reading_.tensors);
    if (!tensor) return {};
    const Node constant = builder_.constant(tensor);
    constant.set_spelling(constant_spelling);
    return constant;
  }

  Node read_call() {
    const bool standard = is_standard(node_.domain);
    if (node_.is_overload || (standard && !is_known_opset(reading_.opset))) return {};
    const int opset = standard ? reading_.opset : imported_version(reading_.source.imports, node_.domain);
    for (const Operator* op = reading_.source.table->find(node_.op_type); op != nullptr; op = op->namesake) {
      if (op->row->domain != (standard ? "" : node_.domain)) continue;
      if (!decoder_.decode(*op, opset, node_, inputs_) || uses_added_result(*op, opset)) continue;
      for (const CallDecoder::Implied& implied : decoder_.implied())
        decoder_.operands()[implied.operand] = read_implied(*op, implied);
      return spell(add_call(*op), *op, opset);
    }
    return {};
  }

  bool uses_added_result(const Operator& op, int opset) {
    return std::any_of(op.differences.begin(), op.differences.end(), [&](const Difference& one) {
      return one.kind == Kind::added_result && opset < one.opset && one.operand < node_.output_count() &&
             cross_reference().used.find(node_.outputs[one.operand]) != nullptr;
    });
  }

  Node read_implied(const Operator& op, const CallDecoder::Implied& implied) {
    if (!implied.constant) {
      return read_body(bytes_field(implied.attribute, AttributeField::graph),
                       body_inputs(*op.info, decoder_.op(), decoder_.operands()));
    }
    if (implied.constant.element_type() != ElementType::i64) return builder_.constant(implied.constant);
    // The same few lists of axes recur throughout a model.
    Node& shared = *implied_lists_.insert(implied.attribute, {}).first;
    return shared ? shared : shared = builder_.constant(implied.constant);
  }

  /// Reading rests on ranks, so a body is read again for as long as it refutes one that it was given.
  Node read_body(std::string_view graph, std::vector<BodyInput> inputs = {}) {
    for (;;) {
      for (BodyInput& input : inputs) {
        if (reading_.spare_bytes == 0 && input.back_edge) forget_rank(input);
      }
      const Body body =
          builder_.body([&](Builder& inner) { GraphReader(reading_, inner, &scope_, graph).read(inputs); });
      if (!forget_unproven_ranks(inputs, *body)) return body;
      unmake(Access::live(body));
      reading_.spare_bytes -= std::min(reading_.spare_bytes, graph.size());
    }
  }

  Node add_call(const Operator& op) {
    const std::size_t outputs = CallDecoder::output_count(op, node_);
    Node call;
    try {
      call = builder_.call_erased(*op.info, decoder_.op(), decoder_.operands());
    } catch (const Error&) {
      // Exporters write branches that fit only the shapes for which they are taken.
      if (scope_.depth() == 0) throw;
      const std::size_t members = op.row->outputs.max == Arity::unlimited ? outputs : op.row->outputs.max;
      const Type unknown = op.gives_tuple() ? Type::tuple(std::vector<Type>(members)) : Type();
      call = builder_.call_erased(*op.info, decoder_.op(), decoder_.operands(), &unknown);
    }
    const std::size_t results = call.type().is_tuple() ? call.type().members().size() : 1;
    if (outputs > results) fail("it has ", outputs, " outputs, but gives ", results);
    return call;
  }

  Node spell(Node call, const Operator& op, int opset) {
    std::uint16_t& known = reading_.spellings[op.index];
    if (known == 0) {
      call.set_spelling({format_name, op.row->name, opset});
      known = Access::raw(call)->spelling;
    }
    Access::raw(call)->spelling = known;
    return call;
  }

  Node read_opaque() {
    const bool standard = is_standard(node_.domain);
    const int opset = standard ? reading_.opset : imported_version(reading_.source.imports, node_.domain);
    std::string reason = why_opaque(*reading_.source.table, opset, node_, inputs_);
    for (const std::string_view graph : node_.graphs) inputs_.push_back(read_body(graph));
    const Type claim = claimed_result();
    const op::Opaque opaque{std::string(standard ? "" : node_.domain),
                            std::string(node_.op_type),
                            without_shapes(claim),
                            encode_opaque(node_, reading_.external),
                            std::move(reason),
                            node_.is_overload ? 0 : opset,
                            plain_attributes()};
    const Node call = builder_.call(opaque, std::span<const Node>(inputs_));
    call.set_spelling({.format = format_name});
    if (claim != call.type()) call.set_user_data(ClaimedType{claim});
    OpaqueSettings settings;
    for (const std::string_view attribute : repeated_field(opaque.encoded, NodeField::attribute))
      settings.add(attribute_name(attribute), attribute);
    call.set_user_data(settings);
    return call;
  }

  std::vector<std::pair<std::string, AttributeValue>> plain_attributes() const {
    std::vector<std::pair<std::string, AttributeValue>> all;
    all.reserve(node_.attributes.size());
    for (const std::string_view attribute : node_.attributes)
      all.emplace_back(attribute_name(attribute), plain_value(attribute));
    return all;
  }

  /// A damaged one is kept whole, and is an error only once something needs it.
  AttributeValue plain_value(std::string_view attribute) const try {
    const auto kind = integer_field(attribute, AttributeField::type);
    if (kind == AttributeKind::tensor) return {};
    if (kind == AttributeKind::type_proto)
      return type_as_integers(bytes_field(attribute, AttributeField::type_proto));
    return decode_attribute(attribute, reading_.tensors);
  } catch (const Error&) {
    return {};
  } catch (const protozero::exception&) {
    return {};
  }

  Type claimed_result() {
    std::vector<Type> claims;
    claims.reserve(node_.outputs.size());
    for (const std::string_view output : node_.outputs) claims.push_back(scope_.claim_about(output));
    return claims.size() == 1 ? claims[0] : Type::tuple(std::move(claims));
  }

  /// Runtimes hold an operator to its declared element types, but not to its shapes, which are often stale.
  static Type without_shapes(const Type& type) {
    if (!type.is_tuple()) return {type.element_type(), Shape::unranked()};
    std::vector<Type> members = type.members();
    for (Type& member : members) member = without_shapes(member);
    return Type::tuple(std::move(members));
  }

  Reading& reading_;
  Builder& builder_;
  ScopeReader scope_;
  CallDecoder decoder_;
  NodeMessage node_;
  std::vector<Node> inputs_;
  std::vector<State> states_;
  std::vector<std::size_t> stack_;
  std::optional<CrossReference> cross_reference_;
  NameTable<Node> implied_lists_;
};

}  // namespace graft::onnx::detail
