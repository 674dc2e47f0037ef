#pragma once

// Builds a model again with tensors alone. It is no rule, because a list changes the interface of each body
// that it passes through.

#include <graft/ir/clone.hpp>
#include <graft/ir/detail/file_names.hpp>
#include <graft/ir/manager.hpp>
#include <graft/legalize/detail/sequences/operators.hpp>
#include <graft/ops/detail/declared_outputs.hpp>

namespace graft::legal::detail {

class SequenceExpansion {
 public:
  Model of(const Model& source) {
    Model model = without_nodes(source);
    Builder builder(model.graph());
    copy_graph(source.graph(), builder);
    FuncGraphManager::manage(model.graph()).drop_dead_nodes();
    for_each_node(model.graph(), label_by_scope);
    return model;
  }

 private:
  using Values = std::vector<ListedValue>;
  using Forms = std::vector<ValueForm>;

  /// Each Loop's body is built until the forms that it is given come back, so loops within loops could take
  /// exponential time. Beyond the first number no shapes are assumed, and beyond the second it is an error.
  static constexpr int most_hopeful_attempts = 256, most_attempts = 4096;

  /// Errors then name the call that a part came from: "SequenceAt row/Gather".
  static void label_by_scope(Node node) {
    if (node.scope().empty() || !node.label().empty() || !node.name().empty()) return;
    node.set_label(cat(node.scope(), "/", node.op().name));
    node.set_scope({});
  }

  /// With the same interface.
  void copy_graph(FuncGraph source, Builder& b) {
    b.graph().set_name(source.name());
    b.graph().user_data() = source.user_data();
    Values arguments;
    for (const Parameter old : source.parameters()) {
      const Node parameter = b.parameter({}, old.type(), old.default_value());
      cloner_.copy_annotations(old, parameter);
      arguments.push_back(tensor_value(parameter));
    }
    std::vector<Output> outputs;
    for (const ListedValue& value : outputs_of(source, arguments, b)) {
      const std::string& name = source.output_names()[outputs.size()];
      if (value.form.is_sequence)
        throw Error(cat("output ", quote(name)), "it is a sequence, and only tensors can be outputs");
      outputs.emplace_back(as_tensor(b, value), name);
    }
    b.outputs(outputs);
  }

  Values outputs_of(FuncGraph source, const Values& arguments, Builder& b) {
    const std::vector<Parameter> parameters = source.parameters();
    if (parameters.size() != arguments.size())
      fail("the body must have ", arguments.size(), " parameters, but has ", parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) values_[parameters[i]] = arguments[i];
    for (const Node node : source.nodes()) {
      try {
        if (!node.is<Parameter>() && !node.is<Body>() && !node.is<op::Return>()) visit(node, b);
      } catch (const Error& error) {
        throw error.within(as_in_file(node));
      }
    }
    return values_of(source.outputs());
  }

  Values values_of(Operands nodes) const {
    Values values;
    for (const Node node : nodes) values.push_back(value_of(node));
    return values;
  }

  ListedValue value_of(Node node) const {
    if (!node) return tensor_value({});
    const auto found = values_.find(node);
    if (found == values_.end()) fail(node, " is used as a tensor");
    return found->second;
  }

  void visit(Node node, Builder& b) {
    const auto item = node.as<op::TupleGetItem>();
    if (item && tuples_.contains(item.input(0))) {
      const Values& members = tuples_[item.input(0)];
      if (item->index >= std::ssize(members)) fail("there is no result ", item->index);
      values_[node] = members.begin()[item->index];
    } else if (node.is<op::Identity>() && !value_of(node.input(0)).form.is_tensor()) {
      values_[node] = value_of(node.input(0));
    } else if (node.is<op::If>()) {
      tuples_[node] = branch(node, b);
    } else if (node.is<op::Loop>()) {
      tuples_[node] = loop(node, b);
    } else if (const ListOperator* known = list_operator_of(node)) {
      expand(*known, node.as<op::Opaque>(), b);
    } else {
      copy(node, b, node.kind() == NodeKind::call ? Access::live(node).payload : nullptr);
    }
  }

  void copy(Node node, Builder& b, const void* op) {
    const auto constant = node.as<Constant>();
    const Node made = constant ? b.constant(*constant, node.type().quantization()) : call_like(node, b, op);
    cloner_.copy_annotations(node, made);
    values_[node] = tensor_value(made);
    tuples_.erase(node);
  }

  Node call_like(Node node, Builder& b, const void* op) {
    std::vector<Node> operands;
    for (const Node input : node.inputs()) {
      if (const auto body = input.as<Body>()) {
        operands.push_back(b.body([&](Builder& inner) { copy_graph(*body, inner); }));
      } else if (const ListedValue value = value_of(input); node.is<op::Opaque>()) {
        append_tensors(b, value, value.form, operands);
      } else {
        operands.push_back(as_tensor(b, value));
      }
    }
    try {
      return b.call_erased(node.op(), op, operands);
    } catch (const Error&) {
      // A branch need fit only the shapes for which it is taken.
      if (!b.graph().parent()) throw;
      return b.call_erased(node.op(), op, operands, &node.type());
    }
  }

  /// A call that its definition does not cover stays, with the reason.
  void expand(const ListOperator& known, Call<op::Opaque> node, Builder& outer) try {
    Builder b = outer.scoped(cat(known.op_type, " ", node.label().empty() ? node.name() : node.label()));
    ListCall call(node, values_, b);
    const Values results = known.build != nullptr ? Values{known.build(b, call)} : map(call, b);
    call.check_all_taken();
    if (node.type().is_tuple()) {
      tuples_[node] = results;
    } else {
      if (results.empty()) undefined("without a result");
      values_[node] = results[0];
    }
  } catch (const Undefined& error) {
    op::Opaque noted = *node;
    noted.reason = error.what();
    copy(node, outer, &noted);
  }

  Values map(ListCall& call, Builder& b) {
    const std::size_t count = std::max<std::size_t>(call.operand_count(), 2) - 1;
    const Body body = call[count].as<Body>();
    if (call.find("body") == nullptr || !body) undefined("without a body");
    Values operands{call.sequence(0)};
    Node length = operands[0].length;
    for (std::size_t i = 1; i < count; ++i) {
      const ListedValue& other = operands.emplace_back(unwrapped(b, call.value(i)));
      if (other.form.is_sequence)
        length = plus(b, length, checked_zero(b, b.call<op::Sub>(other.length, operands[0].length)));
    }
    return generated_sequences(b, length, [&](Builder& inner, Node position) {
      Values arguments = operands;
      for (ListedValue& one : arguments) {
        if (one.form.is_sequence) one = tensor_value(one.item_at(inner, position));
      }
      std::vector<Node> items;
      for (const ListedValue& result : outputs_of(*body, arguments, inner))
        items.push_back(as_tensor(inner, result));
      return items;
    });
  }

  static FuncGraph body_at(Node call, std::size_t index) {
    if (!call.input(index).is<Body>()) fail("operand ", index, " is not a body");
    return *call.input(index).as<Body>();
  }

  static void finish_body(FuncGraph source, const Values& values, const Forms& forms, Builder& b) {
    const auto* old = source.user_data().get<DeclaredOutputs>();
    DeclaredOutputs declared;
    std::vector<Node> tensors;
    for (std::size_t i = 0; i < values.size(); ++i) {
      append_tensors(b, values[i], forms[i], tensors);
      declared.types.resize(tensors.size());
      if (forms[i].is_tensor() && old != nullptr && i < old->types.size())
        declared.types.back() = old->types[i];
    }
    b.outputs({tensors.begin(), tensors.end()});
    b.graph().set_name(source.name());
    b.graph().user_data().set(std::move(declared));
  }

  Values branch(Node node, Builder& b) {
    const Node condition = as_tensor(b, value_of(node.input(0)));
    if (const auto known = known_position(condition))
      return outputs_of(body_at(node, *known != 0 ? 1 : 2), {}, b);
    Forms forms;
    Body otherwise;
    // Neither branch can end before the forms of both are known.
    const Body then = b.body([&](Builder& first) {
      const Values firsts = outputs_of(body_at(node, 1), {}, first);
      otherwise = b.body([&](Builder& second) {
        const Values seconds = outputs_of(body_at(node, 2), {}, second);
        if (firsts.size() != seconds.size()) fail("the branches have different numbers of outputs");
        for (std::size_t i = 0; i < firsts.size(); ++i)
          forms.push_back(either_form(firsts[i].form, seconds[i].form));
        finish_body(body_at(node, 2), seconds, forms, second);
      });
      finish_body(body_at(node, 1), firsts, forms, first);
    });
    const Node call = b.call<op::If>(condition, then, otherwise);
    cloner_.copy_annotations(node, call);
    return values_in_tuple(b, call, forms);
  }

  Values loop(Node node, Builder& b) {
    const Values starts = values_of(node.inputs().after(3));
    Forms carried;
    for (const ListedValue& start : starts) carried.push_back(start.form.without_sizes());
    Body body;
    for (Forms assumed; !body || assumed != carried;) {
      if (body && ++attempts_ > most_attempts) fail("its loops nest too deeply for sequences");
      for (ValueForm& form : carried) {
        if (attempts_ > most_hopeful_attempts) form = either_form(form, {form.is_sequence});
      }
      assumed = carried;
      body = b.body([&](Builder& inner) { fill_loop_body(body_at(node, 0), carried, inner); });
    }
    std::vector<Node> operands{body, as_tensor(b, value_of(node.input(1))),
                               as_tensor(b, value_of(node.input(2)))};
    for (std::size_t i = 0; i < starts.size(); ++i) append_tensors(b, starts[i], carried[i], operands);
    const Node call = b.call(op::Loop{}, operands);
    cloner_.copy_annotations(node, call);
    carried.resize(body_at(node, 0).outputs().size() - 1);
    return values_in_tuple(b, call, carried);
  }

  /// Widens `carried` to fit what the body gives back.
  void fill_loop_body(FuncGraph source, Forms& carried, Builder& b) {
    const std::vector<Parameter> old = source.parameters();
    if (old.size() < 2 || source.outputs().size() <= carried.size())
      fail("its body does not fit its operands");
    Values arguments;
    for (std::size_t i = 0; i < 2; ++i) {
      const Shape shape = old[i].shape().has_rank() ? old[i].shape() : Shape::of_rank(0);
      arguments.push_back(tensor_value(
          b.parameter(old[i].name(), {i == 0 ? ElementType::i64 : ElementType::boolean, shape})));
    }
    for (const ValueForm& form : carried) {
      arguments.push_back(form.is_tensor()
                              ? tensor_value(b.parameter({}, form.type))
                              : packed_value(b, form, PackedList::parameters(b, form.type.element_type())));
    }
    Values results = outputs_of(source, arguments, b);
    Forms forms(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (i > 0 && i <= carried.size()) {
        forms[i] = carried[i - 1] = either_form(carried[i - 1], results[i].form).without_sizes();
      } else {
        results[i] = tensor_value(as_tensor(b, results[i]));
      }
    }
    finish_body(source, results, forms, b);
  }

  ListedValues values_;
  std::unordered_map<Node, Values> tuples_;
  Cloner cloner_;
  int attempts_ = 0;
};

/// False if the model has no operator on sequences or optionals. Throws if a sequence is among its outputs.
inline bool expand_sequences(Model& model) {
  bool has_lists = false;
  for_each_node(model.graph(),
                [&](Node node) { has_lists = has_lists || list_operator_of(node) != nullptr; });
  if (has_lists) model = SequenceExpansion().of(model);
  return has_lists;
}

}  // namespace graft::legal::detail
