#pragma once

#include <graft/formats/tflite/detail/operator_writer.hpp>

namespace graft::tflite::detail {

/// Puts a graph in place of the source's subgraph, in a file that starts as a copy of the source's.
class GraphWriter {
 public:
  /// The graphs that it calls are added to `bodies`. One of those may hand an input on as an output.
  GraphWriter(FuncGraph graph, const FileSource& source, CustomRows custom_rows, File& file, Bodies& bodies,
              bool is_body = false)
      : graph_(graph),
        is_body_(is_body),
        source_(source),
        file_(file),
        number_(source.subgraph),
        before_(file.model.tables("subgraphs")[number_]),
        old_outputs_(source.output_tensors()),
        buffers_(taken(file.model, "buffers")),
        codes_(taken(file.model, "operator_codes")),
        slots_(source, before_, buffers_),
        operators_(source, before_, file.format, custom_rows, codes_, slots_, bodies) {
    if (buffers_.empty()) buffers_.emplace_back(schema::buffer);
  }

  /// Nothing if its tensors and operators are as they were.
  std::optional<Lineage> write() {
    if (!graph_.return_node()) fail("the graph has no outputs");
    const std::vector<Node> nodes = graph_.nodes();
    place_inputs();
    place_outputs();
    for (const Node node : nodes) claim_natural_slots(node);
    for (const Node node : nodes) write_node(node);
    for (const auto& [value, tensor] : copies_) operators_.copy(value, tensor);
    keep_signature_tensors();
    Lineage lineage = operators_.arrange(outputs_);
    finish();
    Table& subgraph = file_.model.put("subgraphs").tables[number_];
    const bool has_changed = !say_the_same(subgraph, before_);
    const bool is_renamed = graph_.name() != subgraph.bytes("name");
    if (is_renamed) subgraph.set_bytes("name", graph_.name());
    file_.is_changed = file_.is_changed || has_changed || is_renamed;
    return has_changed ? std::optional(std::move(lineage)) : std::nullopt;
  }

 private:
  static std::vector<Table> taken(Table& owner, std::string_view name) {
    return std::move(owner.put(name).tables);
  }

  void place_inputs() {
    inputs_ = before_.scalars("inputs");
    for (const Parameter parameter : graph_.parameters()) {
      if (parameter.default_value())
        fail(to_string(file_.format), " cannot hold the default value of input ", quote(parameter.name()));
      slots_.claim_natural_slot({parameter});
      const bool is_new = slots_.slot_of({parameter}) == no_tensor;
      const Bits tensor = slots_.use({parameter}, "input");
      if (is_new) inputs_.push_back(tensor);
    }
  }

  /// An output keeps its tensor, and with it its name, whatever has come to compute it.
  void place_outputs() {
    std::vector<Node> values;
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < graph_.outputs().size(); ++i) {
      if (is_state_output(graph_.outputs()[i]) && is_plumbing(graph_.outputs()[i])) continue;
      values.push_back(graph_.outputs()[i]);
      names.push_back(graph_.output_names().at(i));
    }
    outputs_ = old_outputs_;
    outputs_.resize(values.size(), no_tensor);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Result value = Result::of(values[i]);
      if (slots_.natural_slot(value) == outputs_[i]) slots_.claim_natural_slot(value);
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      outputs_[i] = slots_.keep(place_output(values[i], i, names[i]));
  }

  Bits place_output(Node output, std::size_t place, std::string_view name) {
    const Result value = Result::of(output);
    const Bits wanted = outputs_[place];
    if (wanted != no_tensor && slots_.slot_of(value) == wanted) return wanted;
    if (is_body_ && graph_.parameters().size() == outputs_.size() && output == graph_.parameters()[place])
      return slots_.slot_of(value);
    if (output.type().is_tuple()) fail("output ", place, " is a tuple");
    const Bits tensor = slots_.is_free(wanted) ? wanted : slots_.add(name.empty() ? "output" : name);
    if (const auto constant = value.node.as<Constant>()) {
      check_constant(constant.type());
      slots_.describe(tensor, constant.type(), *constant);
    } else if (slots_.slot_of(value) == no_tensor && !is_plumbing(value.node)) {
      slots_.claim(tensor, value);
    } else {
      slots_.describe(tensor, value.type(), {});
      copies_.emplace_back(output, tensor);
    }
    return tensor;
  }

  /// Another format's Opaque may have any domain.
  bool is_plumbing(Node node) const {
    const auto opaque = node.as<op::Opaque>();
    return opaque ? opaque->domain == plumbing_domain && source_.find(node) != nullptr
                  : node.is<op::MakeTuple>() || node.is<op::TupleGetItem>() || node.is<op::Return>();
  }

  void claim_natural_slots(Node node) {
    const std::size_t count = node.type().is_tuple() ? node.type().members().size() : 1;
    for (std::size_t i = 0; i < count; ++i) slots_.claim_natural_slot({node, i});
  }

  void write_node(Node node) try {
    if (node.is<Constant>() && node.use_count() == 0) slots_.keep(slots_.slot_of({node}));
    if (node.kind() != NodeKind::call || is_plumbing(node)) return;
    const bool is_option = is_fused(node) && node.input(0) && fused_activation_of(node.input(0)) == node;
    if (!is_option) operators_.write(node);
  } catch (const Error& error) {
    throw error.within(to_string(node));
  }

  /// Calls `visit(entry, is_output)` for each tensor that a signature of this subgraph names.
  template <class Visit>
  void for_each_signature_entry(const Visit& visit) {
    if (!file_.model.has("signature_defs")) return;
    for (Table& signature : file_.model.put("signature_defs").tables) {
      if (signature.scalar("subgraph_index") != static_cast<Bits>(number_)) continue;
      for (Table& entry : signature.put("inputs").tables) visit(entry, false);
      for (Table& entry : signature.put("outputs").tables) visit(entry, true);
    }
  }

  void keep_signature_tensors() {
    for_each_signature_entry([&](Table& entry, bool is_output) {
      const Bits tensor = entry.scalar("tensor_index");
      const auto place = std::find(old_outputs_.begin(), old_outputs_.end(), tensor);
      if (is_output && place != old_outputs_.end()) {
        const auto position = static_cast<std::size_t>(place - old_outputs_.begin());
        if (position >= outputs_.size())
          fail("the graph has lost ", quote(entry.bytes("name")), ", which is an output of a signature");
        entry.set("tensor_index", outputs_[position]);
      } else if (tensor < std::ssize(before_.tables("tensors"))) {
        slots_.keep(tensor);
      }
    });
  }

  void finish() {
    Table subgraph = before_;
    subgraph.put("tensors").tables = slots_.finish();
    subgraph.put("operators").tables = operators_.finish();
    for (std::vector<Bits>* list : {&inputs_, &outputs_}) {
      for (Bits& index : *list) index = slots_.final_index(index);
    }
    // Those that only a signature names stay so.
    if (const auto listed = std::ssize(before_.scalars("outputs")); listed < std::ssize(old_outputs_))
      outputs_.erase(outputs_.begin() + listed, outputs_.begin() + std::ssize(old_outputs_));
    subgraph.set_scalars("inputs", inputs_);
    subgraph.set_scalars("outputs", outputs_);
    for_each_signature_entry([&](Table& entry, bool) {
      entry.set("tensor_index", slots_.final_index(entry.scalar("tensor_index")));
    });
    file_.model.put("subgraphs").tables[number_] = std::move(subgraph);
    file_.model.put("buffers").tables = std::move(buffers_);
    file_.model.put("operator_codes").tables = std::move(codes_);
  }

  FuncGraph graph_;
  bool is_body_;
  const FileSource& source_;
  File& file_;
  std::size_t number_;
  const Table before_;
  const std::vector<Bits> old_outputs_;
  std::vector<Table> buffers_;
  std::vector<Table> codes_;
  TensorSlots slots_;
  OperatorWriter operators_;
  std::vector<Bits> inputs_;
  std::vector<Bits> outputs_;
  /// Outputs whose values lie in another tensor.
  std::vector<std::pair<Node, Bits>> copies_;
};

}  // namespace graft::tflite::detail
