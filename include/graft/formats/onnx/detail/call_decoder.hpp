#pragma once

// From an operator of a given opset to a call of a node type.

#include <graft/formats/onnx/detail/lowering.hpp>
#include <graft/formats/onnx/detail/node_message.hpp>
#include <graft/ir/detail/value_text.hpp>

namespace graft::onnx::detail {

/// The operand that an attribute of an older opset stands for. No tensor if that would change its value.
inline Tensor attribute_as_operand(Kind kind, const AttributeValue& value, ElementType data_type) {
  if (kind == Kind::integers_became_operand) {
    const auto* integers = std::get_if<Extents>(&value);
    return integers != nullptr ? Tensor::list(*integers) : Tensor();
  }
  if (kind == Kind::floats_became_operand) {
    const auto* reals = std::get_if<std::vector<float>>(&value);
    return reals != nullptr ? Tensor::list(*reals) : Tensor();
  }
  if (kind == Kind::count_became_operand) {
    const auto* count = std::get_if<std::int64_t>(&value);
    return count != nullptr ? Tensor::list(Extents{*count}) : Tensor();
  }
  const auto* real = std::get_if<float>(&value);
  const ElementType type = kind == Kind::float_became_operand ? ElementType::f32 : data_type;
  if (real == nullptr || !is_floating(type)) return {};
  const Tensor scalar = Tensor::filled(type, {}, *real);
  return scalar.at<float>(0) == *real ? scalar : Tensor();
}

/// Works out a call without touching the graph, so that it can still decline.
class CallDecoder {
 public:
  /// An operand that an attribute stands for: a constant, or else a graph.
  struct Implied {
    std::size_t operand;
    std::string_view attribute;
    Tensor constant;
  };

  explicit CallDecoder(const TensorDecoder& tensors) : tensors_(tensors) {}

  /// False unless the node type holds the node exactly.
  bool decode(const Operator& op, int opset, const NodeMessage& node, std::span<const Node> inputs) {
    obstacle_.clear();
    if (opset < op.row->since || opset > op.row->until) return false;
    if (const std::size_t count = output_count(op, node); !op.row->outputs.allows(count))
      return decline("with ", count, count == 1 ? " result" : " results");
    if (op.row->beyond_type != nullptr) obstacle_ = op.row->beyond_type(inputs, opset);
    if (!obstacle_.empty()) return false;
    type_ = &op;
    opset_ = opset;
    data_ = inputs.empty() ? Node() : inputs[0];
    op_.reset(op);
    implied_.clear();
    seen_.clear();
    for (const std::string_view attribute : node.attributes) {
      if (!take(attribute)) return decline(with_attribute(attribute));
    }
    for (const Difference& difference : op.differences) {
      if (!complete(difference, node, inputs)) return false;
    }
    return place_inputs(inputs) || decline("with these ", inputs.size(), " operands");
  }

  /// After `decode` gave false: what stood in the way, such as "with 3 results". Empty if the opset did.
  const std::string& obstacle() const { return obstacle_; }

  /// A variadic output counts even if it has no name.
  static std::size_t output_count(const Operator& op, const NodeMessage& node) {
    return op.row->outputs.max == Arity::unlimited ? node.outputs.size() : node.output_count();
  }

  const void* op() const { return op_.get(); }
  /// The caller fills in the implied ones.
  std::span<Node> operands() { return operands_; }
  const std::vector<Implied>& implied() const { return implied_; }

 private:
  template <class... Parts>
  [[gnu::cold]] bool decline(const Parts&... parts) {
    obstacle_ = cat(parts...);
    return false;
  }

  [[gnu::cold]] std::string with_attribute(std::string_view attribute) const {
    const std::string value = graft::detail::ir::attribute_value_text(decode_attribute(attribute, tensors_));
    const std::string_view name = attribute_name(attribute);
    const auto needs_type = [&](const Difference& one) {
      return one.attribute == name && one.kind == Kind::element_became_operand && opset_ < one.opset;
    };
    const bool type_matters =
        data_ && std::any_of(type_->differences.begin(), type_->differences.end(), needs_type);
    return cat("with attribute ", quote(name), value.empty() ? "" : " = ", value,
               type_matters ? cat(" on elements of type ", data_.element_type()) : "");
  }

  const Attribute* seen(std::string_view name) const {
    for (const Attribute& attribute : seen_) {
      if (attribute.name == name) return &attribute;
    }
    return nullptr;
  }

  bool take(std::string_view attribute) {
    const std::string_view name = attribute_name(attribute);
    if (seen(name) != nullptr) return false;
    const AttributeValue& value =
        seen_.emplace_back(Attribute{name, decode_attribute(attribute, tensors_)}).value;
    for (const Difference& difference : type_->differences) {
      if (difference.attribute != name || opset_ >= difference.opset) continue;
      if (difference.kind == Kind::added_attribute || difference.kind == Kind::result_count) return false;
      if (difference.kind == Kind::fixed_attribute)
        return opset_ >= difference.from && value == AttributeValue(difference.value);
      if (difference.kind == Kind::graph_attribute) {
        implied_.push_back({difference.operand, attribute, {}});
        return repeated_field(attribute, AttributeField::graph).size() == 1;
      }
      if (became_operand(difference)) {
        const ElementType type = data_ ? data_.element_type() : ElementType::unknown;
        implied_.push_back(
            {difference.operand, attribute, attribute_as_operand(difference.kind, value, type)});
        return static_cast<bool>(implied_.back().constant);
      }
    }
    return value.index() != 0 && op_.set(name, value);
  }

  bool complete(const Difference& difference, const NodeMessage& node, std::span<const Node> inputs) {
    const Attribute* given = seen(difference.attribute);
    switch (difference.kind) {
      case Kind::required_attribute:
      case Kind::graph_attribute:
        return given != nullptr || decline("without attribute ", quote(difference.attribute));
      case Kind::result_count: {
        const AttributeValue count = std::ssize(node.outputs);
        const bool has_operand = difference.operand < inputs.size() && inputs[difference.operand];
        if (given != nullptr && (given->value != count || has_operand))
          return decline("with attribute ", quote(difference.attribute), " at odds with the rest");
        return op_.set(difference.attribute, count);
      }
      case Kind::last_axis_only: {
        if (opset_ >= difference.opset) return true;
        const std::int64_t axis = given != nullptr ? std::get<std::int64_t>(given->value) : difference.value;
        if (!data_ || !is_last_axis(axis, data_.shape()))
          return decline("at opset ", opset_, " with an axis that may not be the last");
        return op_.set(difference.attribute, axis);
      }
      default: return true;
    }
  }

  bool is_implied(std::size_t operand) const {
    return std::any_of(implied_.begin(), implied_.end(),
                       [&](const Implied& one) { return one.operand == operand; });
  }

  bool place_inputs(std::span<const Node> inputs) {
    operands_.clear();
    for (const Node input : inputs) {
      while (!type_->has_input_for(operands_.size(), opset_)) operands_.emplace_back();
      operands_.push_back(input);
    }
    for (const Implied& one : implied_) operands_.resize(std::max(operands_.size(), one.operand + 1));
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const bool variadic = type_->info->arity.max == Arity::unlimited && i > type_->row->min_inputs;
      if (!operands_[i] && (i < type_->info->arity.min || variadic) && !is_implied(i)) return false;
    }
    return type_->info->arity.allows(operands_.size());
  }

  const TensorDecoder& tensors_;
  const Operator* type_ = nullptr;
  int opset_ = 0;
  Node data_;
  ErasedOp op_;
  std::vector<Attribute> seen_;
  std::vector<Implied> implied_;
  std::vector<Node> operands_;
  std::string obstacle_;
};

/// An Opaque's `reason`, for a node at this version of its domain. Empty if no node type has its operator.
[[gnu::cold]] inline std::string why_opaque(const OperatorTable& table, int opset, const NodeMessage& node,
                                            std::span<const Node> inputs) {
  if (node.is_overload) return {};
  const bool standard = is_standard(node.domain), is_readable = !standard || is_known_opset(opset);
  std::string at_opset = cat("at opset ", opset);
  if (standard && node.op_type == "Constant") {
    if (!is_readable) return at_opset;
    return node.attributes.empty() ? "" : "with attribute " + quote(attribute_name(node.attributes[0]));
  }
  const TensorDecoder tensors;
  CallDecoder decoder(tensors);
  std::string reason;
  for (const Operator* op = table.find(node.op_type); op != nullptr; op = op->namesake) {
    if (op->row->domain != (standard ? "" : node.domain)) continue;
    if (reason.empty()) reason = at_opset;
    if (!is_readable) break;
    // All that the reader adds to the decoder's conditions is that a result which came later is unused.
    if (decoder.decode(*op, opset, node, inputs)) return at_opset + " with a further result";
    if (decoder.obstacle().empty()) continue;
    reason = decoder.obstacle();
    // Of several namesakes, the one that has these results tells most.
    if (op->row->outputs.allows(CallDecoder::output_count(*op, node))) break;
  }
  return reason;
}

/// An Opaque's `encoded`: its NodeProto without inputs and notes, and with its graphs left empty.
inline std::string encode_opaque(const NodeMessage& node, ExternalData& external) {
  Message out;
  for (Field field(node.whole); field.next();) {
    if (field.is_any_of({NodeField::input, NodeField::op_type, NodeField::metadata_props})) continue;
    if (field.is_any_of({NodeField::name, NodeField::doc_string}) && !field.bytes().empty()) continue;
    if (field.number() != NodeField::attribute) {
      out.borrow(field.whole());
      continue;
    }
    Message attribute;
    for (Field part(field.bytes()); part.next();) {
      if (is_graph_field(part)) {
        attribute.add_bytes(part.number(), {});
      } else if (const Holder holder = holder_at(Holder::attribute, part); holder != Holder::none) {
        attribute.add_message(part.number(), self_contained(holder, part.bytes(), external));
      } else {
        attribute.borrow(part.whole());
      }
    }
    out.add_message(NodeField::attribute, attribute);
  }
  return out.flattened();
}

}  // namespace graft::onnx::detail
