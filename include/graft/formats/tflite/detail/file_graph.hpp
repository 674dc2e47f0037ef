#pragma once

// What can be told of a subgraph before any node is made: its tensors, its state and its order.

#include <graft/formats/tflite/detail/file_operator.hpp>
#include <graft/formats/tflite/detail/frozen.hpp>
#include <graft/formats/tflite/detail/result_shapes.hpp>
#include <graft/ops/inference.hpp>

namespace graft::tflite::detail {

inline bool holds_state(const Table& tensor) {
  const Bits type = tensor.scalar("type");
  return tensor.scalar("is_variable") != 0 || type == resource_type || type == variant_type;
}

class FileGraph {
 public:
  FileGraph(const File& file, std::size_t number)
      : file_(file),
        number_(number),
        why_frozen_(detail::why_frozen(file.model)),
        is_called_(number != 0 && is_called(file.model, number)) {
    if (number >= file.model.tables("subgraphs").size()) fail("the model has no subgraph ", number);
    for (const Table& subgraph : file.model.tables("subgraphs")) {
      for (const Table& tensor : subgraph.tables("tensors")) {
        has_state_ = has_state_ || holds_state(tensor);
        notes_ranks_ = notes_ranks_ || tensor.scalar("has_rank") != 0;
      }
    }
    for (const Table& tensor : table().tables("tensors")) tensors_.push_back({&tensor});
    note_interface();
    for (std::size_t i = 0; i < operators().size(); ++i) note_operator(i);
    for (std::size_t i = 0; i < tensors_.size(); ++i) describe_tensor(i);
  }

  const Table& table() const { return file_.model.tables("subgraphs")[number_]; }
  std::span<const Table> operators() const { return table().tables("operators"); }
  std::span<FileTensor> tensors() { return tensors_; }
  FileTensor& tensor(Bits index) { return tensors_[static_cast<std::size_t>(index)]; }
  const FileTensor& tensor(Bits index) const { return tensors_[static_cast<std::size_t>(index)]; }

  /// Empty unless the graph must stay as it is. It then has no constants, and every operator is stateful.
  const std::string& why_frozen() const { return why_frozen_; }

  const Table& code_of(const Table& operation) const { return detail::code_of(operation, file_.model); }
  std::string name_of(const Table& operation) const {
    return operator_name(builtin_code(code_of(operation), file_.format));
  }

  /// Whether the operator may do more than compute its results.
  bool is_stateful(const Table& operation) const {
    if (!why_frozen_.empty()) return true;
    bool has_used_result = false;
    for (const char* list : {"inputs", "outputs"}) {
      for (const Bits index : operation.scalars(list)) {
        if (index == no_tensor) continue;
        if (tensor(index).is_mutable || holds_state(*tensor(index).table)) return true;
        has_used_result = has_used_result || (list[0] == 'o' && tensor(index).is_read);
      }
    }
    const std::string name = name_of(operation);
    const bool runs_subgraph =
        is_among(name, {"IF", "WHILE", "CALL", "STABLEHLO_WHILE", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE"});
    return operation.bytes("outputs").empty() || (runs_subgraph && has_state_) ||
           (!has_used_result && (runs_subgraph || is_among(name, {"CUSTOM", "STABLEHLO_CUSTOM_CALL"})));
  }

  /// The file's order, but with each operator after those whose results it reads.
  std::vector<std::size_t> operator_order() const {
    enum class State : std::uint8_t { unseen, waiting, placed };
    std::vector<State> states(operators().size());
    std::vector<std::size_t> order;
    std::vector<std::size_t> stack;
    for (std::size_t i = states.size(); i-- > 0;) stack.push_back(i);
    while (!stack.empty()) {
      const std::size_t index = stack.back();
      if (states[index] != State::unseen) {
        if (std::exchange(states[index], State::placed) == State::waiting) order.push_back(index);
        stack.pop_back();
        continue;
      }
      states[index] = State::waiting;
      for (const Bits input : operators()[index].scalars("inputs")) {
        const auto producer = input != no_tensor ? tensor(input).producer : std::nullopt;
        if (producer && states[*producer] == State::waiting)
          fail("operator ", index, " depends on its own result");
        if (producer && states[*producer] == State::unseen) stack.push_back(*producer);
      }
    }
    return order;
  }

 private:
  void note_interface() {
    for (const char* list : {"inputs", "outputs"}) {
      for (const Bits index : table().scalars(list)) {
        if (index == no_tensor) fail("one of the ", list, " of subgraph ", number_, " is no tensor");
        tensor(index).is_mentioned = true;
        (list[0] == 'i' ? tensor(index).is_input : tensor(index).is_read) = true;
      }
    }
  }

  void note_operator(std::size_t number) {
    const Table& operation = operators()[number];
    for (const char* list : {"inputs", "intermediates"}) {
      for (const Bits index : operation.scalars(list)) {
        if (index != no_tensor) tensor(index).is_mentioned = tensor(index).is_read = true;
      }
    }
    const std::vector<Bits> outputs = operation.scalars("outputs");
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      if (outputs[place] == no_tensor) continue;
      FileTensor& result = tensor(outputs[place]);
      result.is_mutable = result.is_mutable || result.producer || result.is_input;
      result.is_mentioned = true;
      result.producer = number;
      result.result = place;
    }
  }

  void describe_tensor(std::size_t index) {
    FileTensor& tensor = tensors_[index];
    const Table& table = *tensor.table;
    const std::string_view name = table.bytes("name");
    const bool is_written_twice = tensor.is_mutable;
    tensor.is_mutable = tensor.is_mutable || table.scalar("is_variable") != 0;
    if (tensor.is_mutable) tensor.producer.reset();
    const bool declares_no_rank =
        notes_ranks_ && table.scalar("has_rank") == 0 && table.bytes("shape").empty();
    const bool lacks_rank = is_written_twice || (tensor.is_input && (is_called_ || declares_no_rank));
    const std::string stem = !tensor.is_input ? "" : name.empty() ? cat("input", index) : std::string(name);
    tensor.data = data_of(table, file_.model);
    try {
      tensor.type = type_of(table, lacks_rank ? Shape::unranked() : shape_of(table, stem));
      if (!tensor.is_input && !tensor.is_mutable && !tensor.producer) tensor.constant = constant_of(tensor);
    } catch (const Error& error) {
      throw error.within(cat("tensor ", index, " ", quote(name)));
    }
  }

  /// No tensor unless the data is plainly the elements in their order.
  Tensor constant_of(const FileTensor& tensor) const {
    const ElementType type = tensor.type.element_type();
    const auto extents = tensor.type.shape().extents();
    if (!extents || bit_width(type) == 0 || tensor.table->has("sparsity") ||
        is_stored_otherwise(*tensor.table) || !why_frozen_.empty())
      return {};
    const std::size_t needed = (element_count(*extents) * static_cast<std::size_t>(bit_width(type)) + 7) / 8;
    const std::size_t present = tensor.data.view.size();
    if (present != needed && (present == 0 || present > needed)) return {};
    return tensor_viewing(type, *extents, tensor.data);
  }

  const File& file_;
  std::size_t number_;
  std::string why_frozen_;
  bool is_called_;
  std::vector<FileTensor> tensors_;
  bool has_state_ = false;
  /// Whether the file tells a scalar from a tensor of unknown rank.
  bool notes_ranks_ = false;
};

}  // namespace graft::tflite::detail
