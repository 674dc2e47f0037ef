#pragma once

#include <graft/eval/detail/cast.hpp>
#include <graft/runtime/detail/arena_planner.hpp>
#include <graft/runtime/detail/routines/control.hpp>
#include <graft/runtime/detail/single_call.hpp>
#include <unordered_map>

namespace graft::detail::fast {

/// Computes what depends on sizes alone, and gives each other call a routine.
class Scheduler {
 public:
  /// Nothing if the graph has strings, or sizes that depend on the inputs' values.
  static std::optional<Schedule> schedule(FuncGraph graph, std::span<const Value> inputs,
                                          const Machine& machine) {
    return Scheduler(machine).finish(graph, inputs);
  }

 private:
  explicit Scheduler(const Machine& machine) : machine_(machine) {}

  std::optional<Schedule> finish(FuncGraph graph, std::span<const Value> inputs) {
    const std::vector<Parameter> parameters = graph.parameters();
    if (inputs.size() != parameters.size()) return {};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!has_fixed_size(inputs[i].type)) return {};
      placed(parameters[i]) = {as_input(inputs[i], i)};
    }
    if (!visit_all(graph)) return {};
    for (const Node output : graph.outputs()) {
      if (output.type().is_tuple() || !add_output(output)) return {};
    }
    ArenaPlanner::place(schedule_);
    return std::move(schedule_);
  }

  Placed as_input(const Value& value, std::size_t index) {
    if (value.constant) return {value};
    return {value, add({Buffer::input, value.byte_count(), static_cast<Index>(index)})};
  }

  /// One entry, or one for each member of a tuple.
  std::vector<Placed>& placed(Node node) { return placed_[node.id()]; }

  BufferId add(Buffer buffer) {
    constexpr Index most_bytes = Index{1} << 44;  // so that no place in the arena overflows
    if (buffer.size > most_bytes) fail("a value of ", buffer.size, " bytes is too large");
    schedule_.buffers.push_back(std::move(buffer));
    return static_cast<BufferId>(schedule_.buffers.size() - 1);
  }

  /// A constant gets its buffer when a step first needs it.
  BufferId buffer_of(Node node, bool must_be_aligned = true) {
    if (!node) return 0;
    Placed& entry = placed(node).front();
    if (entry.buffer == 0 && entry.value.constant)
      entry.buffer = add({Buffer::constant, entry.value.byte_count(), 0, entry.value.constant});
    Buffer& buffer = schedule_.buffers[entry.buffer];
    if (must_be_aligned) buffer.contents = buffer.contents.aligned();
    return entry.buffer;
  }

  bool add_output(Node output) {
    const Value value = placed(output).front().value;
    if (!has_fixed_size(value.type)) return false;
    const BufferId id = buffer_of(output);
    if (Buffer& buffer = schedule_.buffers[id]; buffer.home == Buffer::arena) {
      buffer.home = Buffer::output;
      buffer.place = std::ssize(schedule_.outputs);
    }
    schedule_.outputs.push_back({value, id});
    return true;
  }

  bool visit_all(FuncGraph graph) {
    const std::vector<Node> nodes = graph.nodes();
    return std::all_of(nodes.begin(), nodes.end(), [&](Node node) {
      return node.is<Parameter>() || node.is<op::Return>() || visit(node);
    });
  }

  bool visit(Node node) {
    if (node.is<op::MakeTuple>()) return false;
    placed(node).assign(node.is<Body>() ? 1 : 0, Placed());  // a branch may be visited again
    if (node.is<Body>()) return true;
    if (const auto constant = node.as<Constant>()) {
      placed(node) = {{value_of(*constant, node)}};
      return true;
    }
    if (const auto item = node.as<op::TupleGetItem>()) {
      const std::vector<Placed>& members = placed(item.input(0));
      if (item->index >= std::ssize(members)) return false;
      placed(node) = {members[static_cast<std::size_t>(item->index)]};
      return true;
    }
    Request request{node, machine_, {}};
    for (const Node operand : node.inputs())
      request.operands.push_back(operand ? placed(operand).front().value : Value());
    if (node.is<op::If>() && request[0].constant.size() == 1)
      return take_branch(node, node.input(request[0].constant.at<bool>(0) ? 1 : 2).as<Body>());
    return runs_bodies(node) ? add_control(request) : fold(request) || add_step(request);
  }

  /// The branch's calls become steps of this schedule.
  bool take_branch(Node call, Body branch) {
    if (!branch || !(*branch).parameters().empty() || !visit_all(*branch)) return false;
    for (const Node output : (*branch).outputs()) {
      if (output.type().is_tuple()) return false;
      const Placed result = placed(output).front();
      placed(call).push_back(result);
    }
    return true;
  }

  /// Each body gets a schedule of its own. The values that it takes from this one follow the call's operands.
  bool add_control(Request& request) {
    std::vector<BufferId> captured;
    const ScheduleBody schedule_body = [&](Node operand, std::span<const Value> inputs) -> BodySchedule {
      if (!operand.is<Body>()) return nullptr;
      const FuncGraph body = *operand.as<Body>();
      Scheduler inner(machine_);
      for (const Node variable : body.free_variables()) {
        if (variable.is<Body>()) return nullptr;
        for (const auto& [value, buffer] : placed(variable)) {
          inner.placed(variable).push_back(inner.as_input(value, inputs.size() + captured.size()));
          captured.push_back(value.constant ? 0 : buffer);
        }
      }
      std::optional<Schedule> schedule = inner.finish(body, inputs);
      return schedule ? std::make_shared<const Schedule>(std::move(*schedule)) : nullptr;
    };
    MaybeRoutine routine = prepare_control(request, schedule_body);
    if (!routine) return false;
    append(request, std::move(*routine));
    std::vector<BufferId>& operands = schedule_.steps.back().operands;
    operands.insert(operands.end(), captured.begin(), captured.end());
    return true;
  }

  /// Computes a call whose operands are all known.
  bool fold(const Request& request) {
    const Node call = request.call;
    if (call.is<Draw>() || (has(call.op().traits, Traits::unrepeatable) && as_lowered(call) == nullptr))
      return false;
    std::vector<Tensor> operands;
    for (const Value& operand : request.operands) {
      if (operand && !operand.constant) return false;
      operands.push_back(operand.constant);
    }
    MaybeRoutine used;
    for (const Tensor& result : run_call(call, operands, machine_, used)) {
      const Type& type = call.type().is_tuple() ? call.type().members().at(placed(call).size()) : call.type();
      placed(call).push_back(
          {result ? Value{Type::of(result).quantized(type.quantization()), result.extents(), result}
                  : Value()});
    }
    return true;
  }

  bool add_step(Request& request) {
    const Node call = request.call;
    const Type type = result_type_of(request);
    if (!set_results(request, type)) return false;
    if (const auto sizes = Shape(type.values()).extents();
        sizes && !sizes->empty() && is_integral(type.element_type())) {
      placed(call) = {
          {value_of(cast(Tensor::of(request.result().extents, *sizes), type.element_type()), call)}};
      return true;
    }
    MaybeRoutine routine = fast_routine(request);
    if (routine && !routine->run) {
      placed(call) = {{request.result(), buffer_of(call.input(0))}};
      return true;
    }
    append(request, routine ? std::move(*routine) : plain_routine(request));
    return true;
  }

  void append(const Request& request, Routine routine) {
    const Node call = request.call;
    ScheduledCall step{call, std::move(routine), {}, {}};
    for (const Node operand : call.inputs())
      step.operands.push_back(buffer_of(operand, !step.routine.reads_bytes || !step.operands.empty()));
    for (const Value& result : request.results) {
      step.results.push_back(add({Buffer::arena, result.byte_count()}));
      placed(call).push_back({result, step.results.back()});
      if (step.results.size() == step.routine.most_results) break;
    }
    schedule_.steps.push_back(std::move(step));
  }

  const Machine& machine_;
  Schedule schedule_;
  /// By node id.
  std::unordered_map<std::uint32_t, std::vector<Placed>> placed_;
};

}  // namespace graft::detail::fast
