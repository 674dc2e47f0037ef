#pragma once

#include <graft/formats/tflite/detail/source.hpp>
#include <graft/formats/tflite/detail/tensors.hpp>
#include <graft/ops/detail/posing.hpp>
#include <unordered_map>

namespace graft::tflite::detail {

/// One result of a call, or a parameter or constant.
struct Result {
  Node node;
  std::size_t index = 0;

  /// Looks through tuples.
  static Result of(Node value) {
    const auto member = value.as<op::TupleGetItem>();
    if (!member) return {value};
    const Node tuple = value.input(0);
    const auto index = static_cast<std::size_t>(member->index);
    return tuple.is<op::MakeTuple>() ? of(tuple.input(index)) : Result{tuple, index};
  }

  const Type& part_of(const Type& whole) const {
    return whole.is_tuple() ? whole.members().at(index) : whole;
  }
  const Type& type() const { return part_of(node.type()); }
  std::uint64_t key() const { return std::uint64_t{node.id()} << 32 | index; }
};

/// The tensors of the subgraph being written. Those of the source keep their order, and new ones follow.
class TensorSlots {
 public:
  /// `buffers` are the model's, and receive new constants.
  TensorSlots(const FileSource& source, const Table& subgraph, std::vector<Table>& buffers)
      : source_(source), schema_(subgraph.field("tensors").tables.front()), buffers_(buffers) {
    for (const Table& tensor : subgraph.tables("tensors")) {
      slots_.push_back({tensor});
      notes_ranks_ = notes_ranks_ || tensor.scalar("has_rank") != 0;
    }
    source_count_ = std::ssize(slots_);
    for (const Table& operation : subgraph.tables("operators")) {
      for (const Bits index : operation.scalars("outputs")) {
        if (index != no_tensor && !name_of(index).empty() && !holds_variable(index))
          results_by_name_.emplace(name_of(index), index);
      }
    }
    for (const Bits index : source.loose_tensors) keep(index);
  }

  /// The tensor that the value was read from, if any.
  Bits natural_slot(const Result& value) const {
    const NodeSource* read = source_.find(value.node);
    return read != nullptr && value.index < read->tensors.size() ? read->tensors[value.index] : no_tensor;
  }

  /// Where the value has been put so far, if anywhere.
  Bits slot_of(const Result& value) const {
    const auto found = assigned_.find(value.key());
    return found != assigned_.end() ? found->second : no_tensor;
  }

  bool is_free(Bits index) const { return index != no_tensor && !slot(index).is_taken; }

  /// Has the value go back to the tensor that it was read from, if that is still to be had.
  void claim_natural_slot(const Result& value) {
    const Bits index = natural_slot(value);
    if (!is_free(index) || slot_of(value) != no_tensor) return;
    slot(index).is_taken = true;
    assigned_[value.key()] = index;
    const Type& as_read = value.part_of(source_.find(value.node)->type);
    if (as_read.without_values() != value.type().without_values()) set_type(slot(index).table, value.type());
  }

  /// Has a tensor that stood for something else stand for the value.
  void claim(Bits index, const Result& value) {
    // A custom kernel may take the shape of its result from the file.
    if (const Bits own = natural_slot(value); own != no_tensor && value.node.is<op::Opaque>())
      set_shape(slot(index).table, declared_type(own).shape());
    describe(index, value.type(), value.node.is<Constant>() ? *value.node.as<Constant>() : Tensor());
    assigned_[value.key()] = index;
  }

  /// Makes a tensor hold `constant`, or without one be computed.
  void describe(Bits index, const Type& type, const Tensor& constant) {
    slot(index).is_taken = true;
    Table& tensor = slot(index).table;
    set_type(tensor, type);
    if (notes_ranks_) tensor.set("has_rank", type.shape().has_rank() ? 1 : tensor.scalar("has_rank"));
    tensor.set("buffer", constant ? std::ssize(buffers_) : 0);
    if (constant) buffers_.emplace_back(schema::buffer).put("data").bytes = bytes_viewing(constant);
  }

  /// A new tensor, whose name `finish` makes unique.
  Bits add(std::string_view name) {
    slots_.push_back({Table(schema_)});
    slots_.back().table.set_bytes("name", std::string(name));
    return std::ssize(slots_) - 1;
  }

  /// A new tensor of the same type as a computed one.
  Bits add_copy_of(Bits index) {
    Table tensor = slot(index).table;
    tensor.set_bytes("name", cat(name_of(index), "/copy"));
    slots_.push_back({std::move(tensor), true});
    return std::ssize(slots_) - 1;
  }

  Type declared_type(Bits index) const { return type_of(slot(index).table, shape_of(slot(index).table)); }

  /// The value's tensor, which stays. A replacement takes that of the value whose name it has.
  Bits use(const Result& value, std::string_view name_otherwise) {
    if (slot_of(value) == no_tensor) {
      if (value.type().element_type() == ElementType::unknown)
        fail("the type of ", value.node, " is not known");
      const std::string_view name = name_in_graph(value);
      const auto namesake = results_by_name_.find(name);
      const bool inherits = namesake != results_by_name_.end() && is_free(namesake->second);
      const Bits index = inherits ? namesake->second : add(name.empty() ? name_otherwise : name);
      if (!inherits) set_shape(slot(index).table, implied_type(value).shape());
      claim(index, value);
    }
    return keep(slot_of(value));
  }

  Bits keep(Bits index) {
    if (index != no_tensor) slot(index).is_kept = true;
    return index;
  }

  std::string_view name_of(Bits index) const { return slot(index).table.bytes("name"); }

  /// The tensors that stay. After this, `final_index` says where each went.
  std::vector<Table> finish() {
    name_new_tensors();
    Bits count = 0;
    for (Slot& each : slots_) each.final_index = each.is_kept ? count++ : no_tensor;
    std::vector<Table> tensors;
    for (Slot& each : slots_) {
      if (each.is_kept) tensors.push_back(with_final_indices(std::move(each.table)));
    }
    return tensors;
  }

  Bits final_index(Bits index) const {
    return index >= 0 && index < std::ssize(slots_) ? slot(index).final_index : index;
  }

 private:
  std::string_view name_in_graph(const Result& value) {
    if (!value.node.type().is_tuple()) return value.node.name();
    if (!member_names_.contains(value.key())) {
      for (const Use& use : value.node.users()) {
        if (use.user.is<op::TupleGetItem>())
          member_names_.emplace(Result::of(use.user).key(), use.user.name());
      }
      for (Result member{value.node, 0}; member.index < value.node.type().members().size(); ++member.index)
        member_names_.try_emplace(member.key());
    }
    return member_names_[value.key()];
  }

  struct Slot {
    Table table;
    bool is_taken = false;
    bool is_kept = false;
    Bits final_index = no_tensor;
  };

  Slot& slot(Bits index) { return slots_[static_cast<std::size_t>(index)]; }
  const Slot& slot(Bits index) const { return slots_[static_cast<std::size_t>(index)]; }
  bool holds_variable(Bits index) const { return slot(index).table.scalar("is_variable") != 0; }

  /// What the declared shapes of its operands make of a value. They prove nothing, but runtimes for
  /// microcontrollers allocate by them.
  Type implied_type(const Result& value) const try {
    if (slot_of(value) != no_tensor) return declared_type(slot_of(value));
    const Node call = value.node;
    if (call.kind() != NodeKind::call || value.type().shape().is_static()) return value.type();
    graft::detail::ops::PosingOperands posing(call.inputs());
    for (std::size_t i = 0; i < call.inputs().size(); ++i) {
      const Node operand = call.input(i);
      if (operand && !operand.shape().is_static()) posing.pose(i, implied_type(Result::of(operand)));
    }
    return value.part_of(call.op().infer(graft::detail::ir::Access::live(call).payload, posing.operands()));
  } catch (const Error&) {
    return value.type();
  }

  void name_new_tensors() {
    if (std::ssize(slots_) == source_count_) return;
    // Each name that is taken, with the last suffix tried on it.
    std::unordered_map<std::string, std::size_t> names;
    for (Bits index = 0; index < std::ssize(slots_); ++index) {
      if (!slot(index).is_kept) continue;
      const std::string wanted(name_of(index));
      std::string name = wanted;
      while (!names.emplace(name, 0).second && index >= source_count_)
        name = cat(wanted, "_", ++names[wanted]);
      if (name != wanted) slot(index).table.set_bytes("name", name);
    }
  }

  Table with_final_indices(Table tensor) const {
    if (details_with_tensors(tensor) == nullptr) return tensor;
    Table& details = tensor.put("quantization").tables.front().put("details").tables.front();
    for (const std::string_view field : scale_tensor_fields)
      details.set(field, final_index(details.scalar(field)));
    return tensor;
  }

  const FileSource& source_;
  const Schema& schema_;
  std::vector<Table>& buffers_;
  std::vector<Slot> slots_;
  Bits source_count_ = 0;
  bool notes_ranks_ = false;
  std::unordered_map<std::uint64_t, Bits> assigned_;
  std::unordered_map<std::string_view, Bits> results_by_name_;
  /// By `Result::key`, for all the members of each tuple that has been asked about.
  std::unordered_map<std::uint64_t, std::string_view> member_names_;
};

}  // namespace graft::tflite::detail
