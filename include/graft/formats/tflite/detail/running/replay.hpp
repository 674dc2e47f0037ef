#pragma once

// A model's running form is a copy, made in the order of a run. Each Opaque is looked at again there, when
// its operands have their real types and each variable has a value.

#include <graft/formats/tflite/detail/running/control.hpp>
#include <graft/formats/tflite/detail/running/definitions.hpp>
#include <graft/formats/tflite/detail/running/layers.hpp>
#include <graft/formats/tflite/detail/running/small_weights.hpp>
#include <graft/formats/tflite/detail/running/spectra.hpp>
#include <graft/formats/tflite/detail/running/subgraph.hpp>
#include <graft/ir/clone.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ops/detail/made_constants.hpp>
#include <set>

namespace graft::tflite::detail::running {

class Replay {
 public:
  /// Gives the number of variables.
  static std::size_t adopt(Model& model, CustomRows custom_rows) {
    const auto* source = model.user_data().get<FileSource>();
    if (source == nullptr) return 0;
    Variables::Types types;
    for (;;) {
      Model copy = graft::detail::ir::without_nodes(model);
      const auto [count, wider] = Replay(*source, custom_rows, copy.graph(), types).copy_main(model);
      if (!wider) {
        model = std::move(copy);
        return count;
      }
      types = *wider;
    }
  }

 private:
  /// Loops are built several times, and so are those within them each time.
  static constexpr std::size_t most_nodes = 1 << 20, deepest_nesting = 16;

  Replay(const FileSource& source, CustomRows custom_rows, FuncGraph main, const Variables::Types& types)
      : scratch_{.file = source.file, .subgraph = source.subgraph},
        custom_rows_(custom_rows),
        main_(main),
        variables_(main, types) {}

  std::pair<std::size_t, std::optional<Variables::Types>> copy_main(const Model& model) {
    Subgraph first(scratch_, model, custom_rows_);
    main_.graph().set_name(first.graph.name());
    std::vector<Node> inputs;
    for (const Parameter input : first.graph.parameters())
      inputs.push_back(main_.parameter(input.name(), input.type(), input.default_value()));
    const std::vector<Node> values = copy(first, main_, inputs);
    std::vector<Output> outputs;
    for (std::size_t i = 0, next = 0; i < first.graph.outputs().size(); ++i) {
      if (!is_state_output(first.graph.outputs()[i]))
        outputs.emplace_back(values[next++], first.graph.output_names()[i]);
    }
    const std::size_t count = variables_.append_endings(outputs);
    main_.outputs(outputs);
    auto wider = variables_.wider_types();
    FuncGraphManager::manage(main_.graph()).drop_dead_nodes();
    return {count, std::move(wider)};
  }

  /// Gives the outputs that the file lists.
  std::vector<Node> copy(Subgraph& subgraph, Builder& b, const std::vector<Node>& arguments) {
    for (const Node argument : arguments) require(static_cast<bool>(argument), "with a tensor omitted");
    graft::detail::ir::Cloner cloner;
    std::vector<Node> outputs = cloner.copy_in_place(subgraph.graph, arguments, b, [&](Node node) {
      std::vector<Node> operands = node.inputs().to_vector();
      for (Node& one : operands) one = cloner.copy_of(one);
      if (node.is<op::TupleGetItem>() && operands[0].is<op::MakeTuple>())
        return named_after(node,
                           operands[0].input(static_cast<std::size_t>(node.as<op::TupleGetItem>()->index)));
      if (const Node layer = regrouped(b, node, operands)) return named_after(node, layer);
      const auto index = subgraph.operator_of(node);
      return index ? redefined(subgraph, *index, node.as<op::Opaque>(), operands, b) : Node();
    });
    cloner.link_interpreted_nodes();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (const auto tensor = subgraph.mutable_tensor_of(subgraph.graph.outputs()[i]))
        outputs[i] = current_value(subgraph, *tensor, outputs[i]);
    }
    std::erase_if(outputs, is_state_output);
    return outputs;
  }

  Inline called(Bits number) {
    return [this, number](Builder& b, const std::vector<Node>& arguments) {
      const auto index = static_cast<std::size_t>(number);
      Subgraph& subgraph = subgraphs_.try_emplace(index, scratch_, index, custom_rows_).first->second;
      copied_nodes_ += subgraph.graph.node_count();
      require(!subgraph.is_under_way, "with a subgraph that calls itself");
      require(depth_ < deepest_nesting && copied_nodes_ < most_nodes, "with subgraphs nested too deep");
      const Entered entered(subgraph, depth_);
      return copy(subgraph, b, arguments);
    };
  }

  class Entered {
   public:
    Entered(Subgraph& subgraph, std::size_t& depth) : subgraph_(subgraph), depth_(++depth) {
      subgraph.is_under_way = true;
    }
    Entered(const Entered&) = delete;
    Entered& operator=(const Entered&) = delete;
    ~Entered() {
      subgraph_.is_under_way = false;
      --depth_;
    }

   private:
    Subgraph& subgraph_;
    std::size_t& depth_;
  };

  static Node named_after(Node old, Node value) {
    if (value.kind() == NodeKind::call && value.name().empty()) value.set_name(old.name());
    return value;
  }

  static std::string key_of(const Subgraph& subgraph, Bits tensor) {
    return cat("tensor ", tensor, " of ", subgraph.number);
  }

  void declare(const std::string& key, const FileTensor& tensor, Node initial) {
    const std::string_view name = tensor.table->bytes("name");
    variables_.declare(key, name.empty() ? key : name, initial);
  }

  /// Of a mutable tensor. A variable starts as zeros, and an input as what is `given`.
  Node current_value(Subgraph& subgraph, Bits index, Node given) {
    const std::string key = key_of(subgraph, index);
    const FileTensor& tensor = subgraph.reader.file_graph().tensor(index);
    const Table& table = *tensor.table;
    require(subgraph.number == main_number_ || (!tensor.is_input && table.scalar("is_variable") != 0),
            "with a tensor that is written twice in a called subgraph");
    if (const Node value = variables_.value(key)) return value;
    if (tensor.is_input) return given;
    require(table.scalar("is_variable") != 0, "with a tensor that is read before it is written");
    const Extents sizes = table.scalars("shape");
    const Type type = type_of(table, Shape(sizes));
    require(is_computable(type.element_type()), "on a variable of ", type);
    // LiteRT minds the zero point of i8 alone.
    const bool has_zero_point = type.is_quantized() && type.element_type() == ElementType::i8;
    const auto zero = static_cast<double>(has_zero_point ? type.quantization().zero_points[0] : 0);
    const Tensor zeros = graft::detail::ops::filled_constant(type.element_type(), sizes, zero);
    declare(key, tensor, main_.constant(zeros, type.quantization()));
    return variables_.value(key);
  }

  /// A tuple, unless it has one result. What has no definition stays, for the Session to refuse with the
  /// rest.
  Node redefined(Subgraph& subgraph, std::size_t index, Call<op::Opaque> call, std::vector<Node> operands,
                 Builder& b) {
    const FileGraph& file = subgraph.reader.file_graph();
    const Table& operation = file.operators()[index];
    op::Opaque kept = *call;
    try {
      const std::uint32_t first_new_id = graft::detail::ir::Access::live(b.graph()).store->next_id;
      if (const auto results = run(subgraph, index, operands, b, kept)) {
        if (results->size() != 1) return b.call(op::MakeTuple{}, *results);
        return results->front().id() >= first_new_id ? named_after(call, results->front()) : results->front();
      }
    } catch (const Misfit& misfit) {
      kept.reason = misfit.cause();
    } catch (const Error& error) {
      kept.reason = cat("where ", error.cause());
    }
    // When a loop is built again, the unknown results of this failure may cause another.
    kept.reason = subgraph.first_reasons.try_emplace(index, kept.reason).first->second;
    // Nothing would keep it from being dropped.
    if (file.is_stateful(operation)) {
      fail("there is no evaluator for operator ", quote(operator_name(call)), kept.reason.empty() ? "" : " ",
           kept.reason, " (at ", quote(call.full_name()), ")");
    }
    return named_after(call, b.call(kept, operands));
  }

  /// Nothing for an operator that stays as `kept`.
  std::optional<std::vector<Node>> run(Subgraph& subgraph, std::size_t index, std::vector<Node> operands,
                                       Builder& b, op::Opaque& kept) {
    FileGraph& file = subgraph.reader.file_graph();
    const Table& operation = file.operators()[index];
    require(!operation.is_partial(), "with fields from a newer schema");
    const std::vector<Bits> inputs = operation.scalars("inputs"), outputs = operation.scalars("outputs");
    operands.resize(inputs.size());
    for (std::size_t place = 0; place < inputs.size(); ++place) {
      if (inputs[place] == no_tensor) continue;
      if (file.tensor(inputs[place]).is_mutable)
        operands[place] = current_value(subgraph, inputs[place], operands[place]);
      bind(file.tensor(inputs[place]), operands[place]);
    }
    std::optional<Effects> effects = effects_of(subgraph, index, operands, b, kept);
    if (!effects) return {};
    std::vector<Node>& results = effects->results;
    require(results.size() == outputs.size(), "with ", outputs.size(), " outputs");
    for (const auto& [place, value] : effects->assigned) {
      if (file.tensor(inputs[place]).is_mutable)
        variables_.assigned()[key_of(subgraph, inputs[place])] = value;
    }
    for (std::size_t place = 0; place < outputs.size(); ++place) {
      if (outputs[place] == no_tensor) continue;
      const FileTensor& tensor = file.tensor(outputs[place]);
      results[place] = read_as(b, results[place], type_of(*tensor.table, results[place].shape()));
      if (!tensor.is_mutable) continue;
      const std::string key = key_of(subgraph, outputs[place]);
      // LiteRT dequantises a constant in the first run alone.
      const bool only_starts = depth_ == 0 && tensor.table->scalar("is_variable") != 0 &&
                               file.name_of(operation) == "DEQUANTIZE" && operands.at(0).is<Constant>();
      if (only_starts && !variables_.value(key)) {
        declare(key, tensor, results[place]);
      } else {
        variables_.assigned()[key] = results[place];
      }
    }
    return std::move(results);
  }

  static void bind(FileTensor& tensor, Node value) {
    tensor.value = value;
    tensor.type = value.type();
    tensor.constant = value.is<Constant>() ? *value.as<Constant>() : Tensor();
    if (!value.is<op::Opaque>()) tensor.data = {};
  }

  std::optional<Effects> effects_of(Subgraph& subgraph, std::size_t index, const std::vector<Node>& operands,
                                    Builder& b, op::Opaque& kept) {
    FileGraph& file = subgraph.reader.file_graph();
    const Table& operation = file.operators()[index];
    const std::string name = file.name_of(operation);
    const auto view = [&](Bits options_tag) { return FileOperator(operation, options_tag, file.tensors()); };
    if (name == "IF") {
      const FileOperator x = view(92);
      return Effects{ControlFlow(b, variables_)
                         .branch(operands, called(x.option("then_subgraph_index")),
                                 called(x.option("else_subgraph_index")))};
    }
    if (name == "WHILE") {
      const FileOperator x = view(93);
      return Effects{ControlFlow(b, variables_)
                         .loop(operands, called(x.option("cond_subgraph_index")),
                               called(x.option("body_subgraph_index")))};
    }
    if (name == "CALL_ONCE") return initialize(view(103).option("init_subgraph_index"));
    if (name == "VAR_HANDLE") return Effects{{handle(operation, b)}};
    if (name == "READ_VARIABLE") return read_variable(view(0));
    if (name == "ASSIGN_VARIABLE") return assign_variable(view(0), b);
    if (name == "CUSTOM" && file.code_of(operation).bytes("custom_code") == "TFLite_Detection_PostProcess")
      return DetectionPostProcess(b, view(0), custom_options(operation)).build();
    if (is_among(name, {"CONV_2D", "DEPTHWISE_CONV_2D", "EMBEDDING_LOOKUP", "FULLY_CONNECTED"})) {
      const FileOperator x = view(0);
      const bool gives_floats = x.output(0).type.element_type() == ElementType::f32;
      if (const auto weights = gives_floats ? SmallWeights::of(x.input(1), file, model()) : std::nullopt) {
        if (name == "EMBEDDING_LOOKUP") return Effects{{weights->rows(b, shaped(x, 0, {Dim()}))}};
        bind(file.tensor(operation.scalars("inputs")[1]), weights->reals(b));
      }
    }
    if (!operands.empty() && is_spectrum(operands[0]) && moves_spectra(name))
      return moved_spectrum(b, view(find_builtin(name)->options_tag), *find_builtin(name));
    if (const Node call = subgraph.reader.read_again(index, b, operands, kept))
      return Effects{members_of(b, call)};
    if (const Definition* definition = find_definition(name))
      return definition->build(b, view(definition->options_tag));
    return {};
  }

  static std::vector<Node> members_of(Builder& b, Node call) {
    std::vector<Node> results(call.type().is_tuple() ? call.type().members().size() : 1, call);
    for (std::size_t i = 0; call.type().is_tuple() && i < results.size(); ++i)
      results[i] = b.element(call, i);
    return results;
  }

  const Table& model() const { return scratch_.file.model; }

  /// The variables that the subgraph assigns are those that last.
  Effects initialize(Bits number) {
    require(depth_ == 0, "in a called subgraph");
    if (!initializers_.insert(number).second) return {};
    const Variables::Values before = std::exchange(variables_.assigned(), {});
    called(number)(main_, {});
    for (const auto& [key, value] : std::exchange(variables_.assigned(), before)) {
      require(!variables_.value(key) && resource_names_.contains(key), "for a variable that has a value");
      variables_.declare(key, resource_names_[key], value);
    }
    return {};
  }

  /// A constant that only stands for the variable.
  Node handle(const Table& operation, Builder& b) {
    const Table* options = operation.child("builtin_options");
    require(options != nullptr && options->schema().name == "VarHandleOptions", "without a name");
    const std::string_view container = options->bytes("container"), name = options->bytes("shared_name");
    const std::string key = cat("resource ", container.size(), " ", container, name);
    resource_names_[key] = cat(container, container.empty() ? "" : "/", name.empty() ? "variable" : name);
    const Node node = b.scalar(ElementType::i32, 0);
    handles_[node] = key;
    return node;
  }

  const std::string& resource_key(X x) const {
    const auto found = handles_.find(operand(x, 0));
    require(found != handles_.end(), "on a variable that only the run can tell");
    return found->second;
  }

  Effects read_variable(X x) const {
    const Node value = variables_.value(resource_key(x));
    require(static_cast<bool>(value), "on a variable that may have no value yet");
    return {{value}};
  }

  Effects assign_variable(X x, Builder& b) {
    const std::string& key = resource_key(x);
    const Node before = variables_.value(key), value = operand(x, 1);
    variables_.assigned()[key] = before ? read_as(b, value, before.type()) : value;
    return {};
  }

  FileSource scratch_;
  std::size_t main_number_ = scratch_.subgraph;
  CustomRows custom_rows_;
  Builder main_;
  Variables variables_;
  std::map<std::size_t, Subgraph> subgraphs_;
  std::unordered_map<Node, std::string> handles_;
  std::map<std::string, std::string> resource_names_;
  std::set<Bits> initializers_;
  std::size_t depth_ = 0, copied_nodes_ = 0;
};

}  // namespace graft::tflite::detail::running
