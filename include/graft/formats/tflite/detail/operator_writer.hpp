#pragma once

#include <graft/formats/tflite/detail/builtins.hpp>
#include <graft/formats/tflite/detail/encode_call.hpp>
#include <graft/formats/tflite/detail/lineage.hpp>
#include <graft/formats/tflite/detail/overwrites.hpp>
#include <graft/formats/tflite/detail/tensor_slots.hpp>

namespace graft::tflite::detail {

/// The activation that is written as an option of `call`, or no node.
inline Node fused_activation_of(Node call) {
  const Node user = call.use_count() == 1 ? call.users().front().user : Node();
  return user && is_fused(user) && can_be_fused(user) && user.input(0) == call ? user : Node();
}

inline Bits activation_code(Node activation) {
  if (!activation) return 0;
  const graft::detail::ops::ClipRange range = graft::detail::ops::clip_range(activation);
  return range.lowest < 0 ? unit_activation : range.highest == 6 ? relu6_activation : relu_activation;
}

/// Writes calls as operators: as they were read where that still holds, and else by their encoding.
class OperatorWriter {
 public:
  /// `codes` are the model's, and receive new ones.
  OperatorWriter(const FileSource& source, const Table& subgraph, Format format, CustomRows custom_rows,
                 std::vector<Table>& codes, TensorSlots& tensor_slots, Bodies& bodies)
      : source_(source),
        subgraph_(subgraph),
        format_(format),
        custom_rows_(custom_rows),
        codes_(codes),
        slots_(tensor_slots),
        bodies_(bodies) {}

  void write(Node call) {
    const Node activation = fused_activation_of(call);
    const NodeSource* read = source_.find(call);
    const bool is_as_read = read != nullptr && read->operator_index;
    Table operation = is_as_read ? subgraph_.tables("operators")[*read->operator_index] : Table(schema());
    std::vector<Bits> outputs = operation.scalars("outputs");
    outputs.resize(call.type().is_tuple() ? call.type().members().size() : 1);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      // An unknown operator's result may be omitted, or be a variable.
      const bool has_no_value = is_as_read && call.is<op::Opaque>() && read->tensors[i] == no_tensor;
      outputs[i] = has_no_value ? slots_.keep(outputs[i])
                                : slots_.use({activation ? activation : call, i}, call.op().name);
    }
    if (is_as_read) {
      rewire(operation, call, *read);
    } else if (has_bodies(call)) {
      operation = encoded_control(call, outputs);
    } else {
      operation = encoded(encode_call(call, format_, custom_rows_), outputs.at(0));
    }
    operation.set_scalars("outputs", outputs);
    const bool has_new_activation =
        !call.is<op::Opaque>() && set_activation(operation, activation_code(activation));
    written_.push_back({std::move(operation), is_as_read ? read->operator_index : std::nullopt,
                        !is_as_read || has_new_activation});
  }

  /// Has a tensor hold the same as a value that has another. The format has no operator for just that.
  void copy(Node value, Bits destination) {
    const auto sizes = encode::sizes_with_remainder(value.shape());
    Table operation =
        encoded(sizes ? encode::reshape_to(value, *sizes) : Encoding{"RESHAPE", {value}}, destination);
    if (!sizes) {
      const Bits shape = slots_.keep(slots_.add(cat(slots_.name_of(destination), "/shape")));
      const Dim rank = value.shape().has_rank() ? Dim(std::ssize(value.shape().dims())) : Dim();
      slots_.describe(shape, {ElementType::i32, {rank}}, {});
      add(encoded({"SHAPE", {value}, {{"out_type", options::int32_type}}}, shape), shape);
      operation.set_scalars("inputs", std::vector{operation.scalars("inputs")[0], shape});
    }
    add(std::move(operation), destination);
  }

  /// Puts the operators in their final order. `outputs` are the subgraph's.
  Lineage arrange(std::span<const Bits> outputs) {
    if (are_as_read()) {
      std::sort(written_.begin(), written_.end(), [](const WrittenOperator& a, const WrittenOperator& b) {
        return a.source_index < b.source_index;
      });
    } else {
      prevent_overwrites(outputs);
    }
    Lineage lineage = LineageTracer(subgraph_, written_).trace();
    for (std::size_t i = 0; i < written_.size(); ++i) {
      if (written_[i].source_index || lineage.origins[i].empty()) continue;
      const Table& origin = subgraph_.tables("operators")[lineage.origins[i].front()];
      written_[i].table.set("debug_metadata_index", origin.scalar("debug_metadata_index"));
    }
    return lineage;
  }

  /// The operators, with the tensors' final indices.
  std::vector<Table> finish() {
    std::vector<Table> operators;
    operators.reserve(written_.size());
    for (WrittenOperator& each : written_) {
      Table& operation = operators.emplace_back(std::move(each.table));
      for (const char* list : {"inputs", "outputs", "intermediates"}) {
        std::vector<Bits> indices = operation.scalars(list);
        for (Bits& index : indices) index = slots_.final_index(index);
        if (!indices.empty()) operation.set_scalars(list, indices);
      }
    }
    return operators;
  }

 private:
  /// Whether they are the source's operators, on the same tensors.
  bool are_as_read() const {
    const auto before = subgraph_.tables("operators");
    return written_.size() == before.size() &&
           std::all_of(written_.begin(), written_.end(), [&](const WrittenOperator& each) {
             return each.source_index &&
                    each.table.bytes("inputs") == before[*each.source_index].bytes("inputs") &&
                    each.table.bytes("outputs") == before[*each.source_index].bytes("outputs");
           });
  }

  Bits builtin_number(const Table& operation) const {
    return builtin_code(codes_[static_cast<std::size_t>(operation.scalar("opcode_index"))], format_);
  }

  /// Where LiteRT would work in place on a value that is still needed, it is given a copy.
  void prevent_overwrites(std::span<const Bits> outputs) {
    if (format_ != Format::tflite) return;
    std::vector<PlannedStep> steps;
    steps.reserve(written_.size());
    for (const WrittenOperator& each : written_) {
      const std::vector<Bits> results = each.table.scalars("outputs");
      steps.push_back({operator_name(builtin_number(each.table)), each.table.scalars("inputs"),
                       results.empty() ? no_tensor : results[0]});
    }
    const OverwriteFinder finder(steps, outputs);
    std::vector<WrittenOperator> operators = std::exchange(written_, {});
    for (std::size_t number = 0; number < steps.size(); ++number) {
      std::vector<Bits> inputs = steps[number].inputs;
      for (std::size_t place = 0; place < inputs.size(); ++place) {
        if (!finder.endangers(number, place)) continue;
        inputs[place] = copy_apart(inputs[place]);
        operators[number].table.set_scalars("inputs", inputs);
      }
      written_.push_back(std::move(operators[number]));
    }
  }

  /// A new tensor with the same value in other memory: a CONCATENATION of it alone.
  Bits copy_apart(Bits tensor) {
    const Type type = slots_.declared_type(tensor);
    const int version = find_builtin("CONCATENATION")->version_for(type.element_type(), type.is_quantized());
    // LiteRT does not work in place on a scalar of four bytes.
    if (version == 0 || type.shape().has_rank(0)) return tensor;
    const Bits copy = slots_.keep(slots_.add_copy_of(tensor));
    Table operation = encoded({"CONCATENATION", {}, {}, version}, copy);
    operation.set_scalars("inputs", std::vector{tensor});
    add(std::move(operation), copy);
    return copy;
  }

  const Schema& schema() const { return subgraph_.field("operators").tables.front(); }

  void add(Table operation, Bits output) {
    operation.set_scalars("outputs", std::vector{output});
    written_.push_back({std::move(operation)});
  }

  /// An unnamed constant is named after the result that it serves.
  Bits tensor_for(const EncodedInput& input, Bits served, std::size_t place) {
    const bool has_tensor = input.value && slots_.slot_of(Result::of(input.value)) != no_tensor;
    const std::string name =
        has_tensor || served == no_tensor ? "input" : cat(slots_.name_of(served), "/input", place);
    if (input.value.is<Constant>() && !has_tensor) check_constant(input.value.type());
    if (input.value) return slots_.use(Result::of(input.value), name);
    if (!input.made) return no_tensor;
    const Bits index = slots_.keep(slots_.add(name));
    slots_.describe(index, Type::of(input.made).quantized(input.quantization), input.made);
    return index;
  }

  /// Inputs that became attributes stay as they are.
  void rewire(Table& operation, Node call, const NodeSource& read) {
    std::vector<Bits> inputs = operation.scalars("inputs");
    const Bits served = slots_.slot_of({call});
    for (std::size_t i = 0; i < read.operands.size(); ++i) {
      if (const auto place = read.operands[i].place)
        inputs[*place] = tensor_for(call.input(i), served, *place);
    }
    operation.set_scalars("inputs", inputs);
    for (const char* list : {"inputs", "intermediates"}) {
      for (const Bits index : operation.scalars(list)) slots_.keep(index);
    }
  }

  static constexpr Bits if_tag = 92, while_tag = 93;

  /// A WHILE gets further outputs, which nothing reads.
  Table encoded_control(Node call, std::vector<Bits>& outputs) {
    Encoding encoding = encode_control(call);
    encoding.options = bodies_.add(call);
    for (std::size_t i = 0, carried = outputs.size(); call.is<op::Loop>() && i < encoding.inputs.size();
         ++i) {
      if (i > 0 && i <= carried) continue;
      const Bits unread = slots_.keep(slots_.add("while"));
      slots_.describe(unread, encoding.inputs[i].value.type(), {});
      outputs.insert(i == 0 ? outputs.begin() : outputs.end(), unread);
    }
    return encoded(encoding, no_tensor);
  }

  Table encoded(const Encoding& encoding, Bits served) {
    Table operation(schema());
    std::vector<Bits> inputs;
    inputs.reserve(encoding.inputs.size());
    for (const EncodedInput& input : encoding.inputs)
      inputs.push_back(tensor_for(input, served, inputs.size()));
    operation.set_scalars("inputs", inputs);
    if (encoding.custom_options) {
      operation.set("opcode_index", code_index(custom_operator_code, encoding.version, encoding.name));
      operation.set_bytes("custom_options", *encoding.custom_options);
      return operation;
    }
    operation.set("opcode_index", code_index(*operator_code_named(encoding.name), encoding.version));
    const Bits tag = encoding.name == "IF"      ? if_tag
                     : encoding.name == "WHILE" ? while_tag
                                                : find_builtin(encoding.name)->options_tag;
    if (tag == 0) return operation;
    Table& options = operation.choose("builtin_options", tag);
    for (const EncodedOption& option : encoding.options) options.set(option.name, option.value);
    if (!encoding.list_name.empty()) options.set_scalars(encoding.list_name, encoding.list);
    return operation;
  }

  /// Whether it had another.
  bool set_activation(Table& operation, Bits activation) {
    const Bits number = builtin_number(operation);
    const Builtin* builtin = find_builtin(operator_name(number));
    if (builtin == nullptr) return false;
    const bool has_options =
        operation.scalar("builtin_options_type") == builtin->options_tag && operation.has("builtin_options");
    if (activation == (has_options ? activation_in(*operation.child("builtin_options")) : 0)) return false;
    if (!has_options) operation.choose("builtin_options", builtin->options_tag);
    operation.put("builtin_options").tables.front().set(activation_option, activation);
    constexpr Bits first_with_activation = 4;
    const Table& code = codes_[static_cast<std::size_t>(operation.scalar("opcode_index"))];
    if (builtin->name == "TRANSPOSE_CONV" && code.scalar("version") < first_with_activation)
      operation.set("opcode_index", code_index(number, first_with_activation));
    return true;
  }

  Bits code_index(Bits builtin, Bits version, std::string_view custom_name = {}) {
    const auto found = std::find_if(codes_.begin(), codes_.end(), [&](const Table& code) {
      return builtin_code(code, format_) == builtin && code.scalar("version") == version &&
             code.bytes("custom_code") == custom_name;
    });
    if (found != codes_.end()) return found - codes_.begin();
    Table& code = codes_.emplace_back(schema::operator_code);
    set_builtin_code(code, builtin);
    code.set("version", version);
    if (!custom_name.empty()) code.set_bytes("custom_code", std::string(custom_name));
    return std::ssize(codes_) - 1;
  }

  const FileSource& source_;
  const Table& subgraph_;
  Format format_;
  CustomRows custom_rows_;
  std::vector<Table>& codes_;
  TensorSlots& slots_;
  Bodies& bodies_;
  std::vector<WrittenOperator> written_;
};

}  // namespace graft::tflite::detail
