#pragma once

// A lowered graph for inputs of known sizes: what depends on sizes alone is computed, and each other call
// gets a routine and places in one arena.

#include <graft/eval/detail/cast.hpp>
#include <graft/runtime/detail/single_call.hpp>
#include <map>
#include <unordered_map>

namespace graft::detail::fast {

struct Buffer {
  enum Home : std::uint8_t { nowhere, constant, input, output, arena };

  Home home = nowhere;
  Index size = 0;
  /// Which input or output it is, or its offset in the arena.
  Index place = 0;
  Tensor contents = {};
  /// The last step that touches it.
  std::size_t last_step = 0;
};

struct ScheduledCall {
  Node call;
  Routine routine;
  std::vector<BufferId> operands, results;
};

struct Placed {
  Value value;
  BufferId buffer = 0;
};

struct Schedule {
  std::vector<Buffer> buffers = std::vector<Buffer>(1);
  std::vector<ScheduledCall> steps;
  std::vector<Placed> outputs;
  /// The routines' scratch comes after the buffers.
  Index scratch_offset = 0;
  Index arena_size = 0;
};

/// Gives each buffer the lowest free place when its step comes, so that a run touches little memory.
class ArenaPlanner {
 public:
  static void place(Schedule& schedule) {
    ArenaPlanner planner(schedule);
    planner.drop_unused_steps();
    planner.find_last_steps();
    Index scratch = 0;
    for (std::size_t i = 0; i < schedule.steps.size(); ++i) {
      planner.place_results(i);
      scratch = std::max(scratch, schedule.steps[i].routine.scratch_bytes);
    }
    schedule.arena_size = schedule.scratch_offset + scratch;
  }

 private:
  explicit ArenaPlanner(Schedule& schedule) : schedule_(schedule) {}

  /// Some values are needed only for their sizes.
  void drop_unused_steps() {
    std::vector<bool> is_needed(schedule_.buffers.size());
    for (const Placed& output : schedule_.outputs) is_needed[output.buffer] = true;
    std::vector<ScheduledCall> kept;
    for (auto step = schedule_.steps.rbegin(); step != schedule_.steps.rend(); ++step) {
      if (std::none_of(step->results.begin(), step->results.end(),
                       [&](BufferId id) { return is_needed[id]; }))
        continue;
      for (const BufferId id : step->operands) is_needed[id] = true;
      kept.push_back(std::move(*step));
    }
    std::reverse(kept.begin(), kept.end());
    schedule_.steps = std::move(kept);
    for (std::size_t id = 0; id < is_needed.size(); ++id) {
      if (!is_needed[id]) schedule_.buffers[id].contents = {};
    }
  }

  void find_last_steps() {
    for (std::size_t i = 0; i < schedule_.steps.size(); ++i) {
      for (const BufferId id : schedule_.steps[i].operands) schedule_.buffers[id].last_step = i;
      for (const BufferId id : schedule_.steps[i].results) schedule_.buffers[id].last_step = i;
    }
  }

  Index end_of(BufferId id) const {
    const Buffer& buffer = schedule_.buffers[id];
    return buffer.place + round_up(std::max<Index>(buffer.size, 1), gemm::detail::cache_line_bytes);
  }

  void place_results(std::size_t index) {
    const ScheduledCall& step = schedule_.steps[index];
    std::erase_if(live_,
                  [&](const auto& entry) { return schedule_.buffers[entry.second].last_step < index; });
    for (const BufferId id : step.results) {
      Buffer& buffer = schedule_.buffers[id];
      if (buffer.home != Buffer::arena) continue;
      if (const Buffer* old = overwritten(index, buffer)) {
        buffer.place = old->place;
      } else {
        for (auto next = live_.begin(); next != live_.end() && next->first < end_of(id); ++next)
          buffer.place = end_of(next->second);
      }
      live_[buffer.place] = id;
      schedule_.scratch_offset = std::max(schedule_.scratch_offset, end_of(id));
    }
  }

  /// Null unless the step may overwrite an operand that nothing else needs.
  const Buffer* overwritten(std::size_t index, const Buffer& result) const {
    const ScheduledCall& step = schedule_.steps[index];
    if (!step.routine.may_overwrite) return nullptr;
    const BufferId id = step.operands[*step.routine.may_overwrite];
    const Buffer& old = schedule_.buffers[id];
    const bool is_free = old.home == Buffer::arena && old.last_step == index &&
                         std::count(step.operands.begin(), step.operands.end(), id) == 1;
    return is_free && old.size == result.size ? &old : nullptr;
  }

  Schedule& schedule_;
  /// By their places.
  std::map<Index, BufferId> live_;
};

class Scheduler {
 public:
  /// Nothing if the graph has bodies or strings, or sizes that depend on the inputs' values.
  static std::optional<Schedule> schedule(FuncGraph graph, std::span<const Type> inputs,
                                          const Machine& machine) {
    Scheduler scheduler(machine);
    const std::vector<Parameter> parameters = graph.parameters();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!has_fixed_size(inputs[i])) return {};
      const Value value = Value::of(inputs[i]);
      scheduler.placed(parameters[i]) = {
          {value, scheduler.add({Buffer::input, value.byte_count(), static_cast<Index>(i)})}};
    }
    for (const Node node : graph.nodes()) {
      if (!node.is<Parameter>() && !node.is<op::Return>() && !scheduler.visit(node)) return {};
    }
    for (const Node output : graph.outputs()) {
      if (output.type().is_tuple() || !scheduler.add_output(output)) return {};
    }
    ArenaPlanner::place(scheduler.schedule_);
    return std::move(scheduler.schedule_);
  }

 private:
  explicit Scheduler(const Machine& machine) : machine_(machine) {}

  /// One entry, or one for each member of a tuple.
  std::vector<Placed>& placed(Node node) { return placed_[node.id()]; }

  BufferId add(Buffer buffer) {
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

  bool visit(Node node) {
    if (node.is<Body>() || node.is<op::MakeTuple>()) return false;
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
    return fold(request) || add_step(request);
  }

  /// Computes a call whose operands are all known.
  bool fold(const Request& request) {
    const Node call = request.call;
    if (has(call.op().traits, Traits::unrepeatable) && as_lowered(call) == nullptr) return false;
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
    ScheduledCall step{call, routine ? std::move(*routine) : plain_routine(request), {}, {}};
    for (const Node operand : call.inputs())
      step.operands.push_back(buffer_of(operand, !step.routine.reads_bytes || !step.operands.empty()));
    for (const Value& result : request.results) {
      step.results.push_back(add({Buffer::arena, result.byte_count()}));
      placed(call).push_back({result, step.results.back()});
      if (step.routine.only_first_result) break;
    }
    schedule_.steps.push_back(std::move(step));
    return true;
  }

  const Machine& machine_;
  Schedule schedule_;
  /// By node id.
  std::unordered_map<std::uint32_t, std::vector<Placed>> placed_;
};

}  // namespace graft::detail::fast
