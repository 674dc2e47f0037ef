#pragma once

// Makes node types of the Opaques that are earlier forms of them, by the steps that raise an opset. It is for
// a copy that is run and never written, so it takes each call that it can and leaves the rest.

#include <graft/formats/onnx/detail/earliest_opsets.hpp>
#include <graft/formats/onnx/detail/retired_operators.hpp>
#include <graft/formats/onnx/detail/source.hpp>
#include <graft/ir/detail/file_names.hpp>
#include <graft/ir/manager.hpp>

namespace graft::onnx::detail {

/// One Opaque of the standard domain.
class Renewer {
 public:
  Renewer(Call<op::Opaque> old, const OperatorTable& table, int opset)
      : old_(old), table_(table), opset_(opset), builder_(old.graph()) {
    message_.parse(old->encoded);
  }

  /// False if it stays.
  bool renew() {
    const Node made = message_.is_overload ? Node() : typed();
    if (!made) return false;
    made.set_label(old_.label());
    const auto manager = FuncGraphManager::manage(old_.graph());
    if (old_.type().is_tuple() == made.type().is_tuple()) {
      made.set_name(old_.name());
      manager.replace(old_, made);
    } else if (made.type().is_tuple()) {
      const Node first = builder_.element(made, 0);
      first.set_name(old_.name());
      manager.replace(old_, first);
    } else {
      manager.replace(old_, builder_.call<op::MakeTuple>(made));
    }
    return true;
  }

 private:
  Node typed() {
    if (old_->op_type == "Constant") return constant();
    std::vector<Node> inputs;
    for (const Node input : old_.inputs()) (input.is<Body>() ? bodies_ : inputs).push_back(input);
    Draft draft(message_, old_->op_type, inputs, newest_opset);
    if (const auto form = opset_ <= last_experimental_opset ? as_scaled_curve(draft) : std::nullopt) {
      if (is_integral(inputs[0].element_type())) return {};
      const std::array terms = spell_out(*form, inputs[0], ElementType::unknown, builder_);
      return form->bias ? Node(builder_.call(op::Add{}, terms)) : builder_.call(op::Mul{}, terms);
    }
    if (!advance_to_oldest(draft, opset_)) return {};
    const int from = std::max(opset_, oldest_opset);
    if (const Node call = decoded(draft, from)) return call;
    draft.is_changed = false;
    try {
      advance(draft, from);
    } catch (const Error&) {
      return {};
    }
    // What no step changed was declined for a reason that still holds, unless only its default has a new
    // name.
    return draft.is_changed || draft.op_type == "GridSample" ? decoded(draft, newest_opset) : Node();
  }

  Node constant() {
    if (opset_ >= oldest_opset || message_.attributes.size() != 1) return {};
    const auto bytes = std::make_shared<const std::string>(message_.attributes[0]);
    const Tensor tensor = constant_from(*bytes, TensorDecoder(bytes));
    return tensor ? builder_.constant(tensor) : Node();
  }

  Node decoded(const Draft& draft, int opset) {
    std::vector<Node> inputs;
    for (const Draft::Operand& operand : draft.operands) {
      const Node node = operand.constant ? builder_.constant(operand.constant) : operand.node;
      if (operand.needs_cast && (!inputs.at(0) || is_integral(inputs[0].element_type()))) return {};
      inputs.push_back(operand.needs_cast ? builder_.call<op::CastLike>(node, inputs[0]) : node);
    }
    const auto bytes = std::make_shared<const std::string>(draft.encoded(old_->encoded));
    NodeMessage node;
    node.parse(*bytes);
    const TensorDecoder tensors(bytes);
    CallDecoder decoder(tensors);
    for (const Operator* op = table_.find(draft.op_type); op != nullptr; op = op->namesake) {
      if (!op->row->domain.empty() || !decoder.decode(*op, opset, node, inputs) || uses_added_result(*op))
        continue;
      std::size_t body = 0;
      for (const CallDecoder::Implied& one : decoder.implied())
        decoder.operands()[one.operand] = one.constant ? builder_.constant(one.constant) : bodies_.at(body++);
      const Node call = builder_.call_erased(*op->info, decoder.op(), decoder.operands());
      call.set_spelling({format_name, op->row->name, opset});
      return call;
    }
    return {};
  }

  bool uses_added_result(const Operator& op) const {
    for (const Use& use : old_.users()) {
      const auto item = use.user.as<op::TupleGetItem>();
      for (const Difference& one : op.differences) {
        if (one.kind == Kind::added_result && opset_ < one.opset && item && item.use_count() != 0 &&
            std::cmp_equal(item->index, one.operand))
          return true;
      }
    }
    return false;
  }

  Call<op::Opaque> old_;
  const OperatorTable& table_;
  int opset_;
  Builder builder_;
  NodeMessage message_;
  std::vector<Node> bodies_;
};

/// Throws if a call of the main graph then does not fit its operands.
inline bool renew_operators(Model& model) try {
  const auto* source = model.user_data().get<ModelSource>();
  const int opset = model.format().version();
  if (source == nullptr || model.format().format() != format_name || opset > newest_opset) return false;
  bool has_tried = false, has_renewed = false;
  for_each_node(model.graph(), [&](Node node) {
    const auto old = node.as<op::Opaque>();
    if (!old || !is_standard(old->domain)) return;
    has_tried = true;
    try {
      has_renewed = Renewer(old, *source->table, opset).renew() || has_renewed;
    } catch (const Error& error) {
      if (node.graph() == model.graph()) throw error.within(graft::detail::ir::as_in_file(node));
    }
  });
  if (has_tried) FuncGraphManager::manage(model.graph()).drop_dead_nodes();
  return has_renewed;
} catch (const protozero::exception&) {
  fail_damaged();
}

}  // namespace graft::onnx::detail
