#pragma once

#include <graft/runtime/detail/arena_planner.hpp>
#include <graft/runtime/detail/derivation.hpp>
#include <graft/runtime/detail/routines/control.hpp>
#include <unordered_map>

namespace graft::detail::fast {

/// Computes what depends on sizes alone, and gives each other call a routine. It defers strings, sizes that
/// depend on the inputs' values, and whatever comes after those.
class Scheduler {
 public:
  /// There must be an input for each parameter.
  static Derivation derive(FuncGraph graph, std::span<const Value> inputs, const Machine& machine) {
    Scheduler scheduler(machine);
    scheduler.result_.is_main = true;
    scheduler.add_inputs(graph, inputs);
    return scheduler.finish(graph);
  }

 private:
  explicit Scheduler(const Machine& machine) : machine_(machine) { values_.push_back({{}, {}, {Placed()}}); }

  void add_inputs(FuncGraph graph, std::span<const Value> inputs) {
    const std::vector<Parameter> parameters = graph.parameters();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      add(has_fixed_size(inputs[i].type) ? Derived{parameters[i], Origin::given, {as_input(inputs[i], i)}}
                                         : Derived{parameters[i], Origin::deferred});
    }
  }

  Derivation finish(FuncGraph graph) {
    visit_all(graph);
    const std::vector<Node> outputs = graph.outputs().to_vector();
    result_.is_whole = std::all_of(outputs.begin(), outputs.end(), [&](Node x) { return can_hand_over(x); });
    for (const Node output : result_.is_whole ? outputs : border_of(graph)) add_output(output);
    ArenaPlanner::drop_unused_steps(schedule_);
    ArenaPlanner::place(schedule_);
    for (std::size_t i = 0; i < schedule_.steps.size(); ++i) values_[schedule_.steps[i].value].step = i;
    find_caches();
    find_twins();
    return std::move(result_);
  }

  ValueId id_of(Node node) const { return node && !node.is<Body>() ? ids_.at(node.id()) : 0; }
  Derived& derived(Node node) { return values_[id_of(node)]; }
  bool is_deferred(Node node) { return derived(node).origin == Origin::deferred; }

  bool can_hand_over(Node node) {
    return !is_deferred(node) && !node.type().is_tuple() &&
           has_fixed_size(derived(node).members[0].value.type);
  }

  /// A call's operands, and then what its bodies take from around them.
  static std::vector<Node> sources_of(Node call) {
    std::vector<Node> sources = call.inputs().to_vector();
    for (const Node operand : call.inputs()) {
      if (!operand.is<Body>()) continue;
      const std::vector<Node> captured = (*operand.as<Body>()).free_variables();
      sources.insert(sources.end(), captured.begin(), captured.end());
    }
    return sources;
  }

  /// The scheduled calls whose results are needed afterwards.
  std::vector<Node> border_of(FuncGraph graph) {
    std::vector<Node> border;
    std::vector<bool> is_listed(values_.size());
    for (const Node node : graph.nodes()) {
      if (!node.is<op::Return>() && !is_deferred(node)) continue;
      for (const Node source : sources_of(node)) {
        if (!source || source.kind() != NodeKind::call || is_listed[id_of(source)]) continue;
        is_listed[id_of(source)] = true;
        if (can_hand_over(source)) border.push_back(source);
      }
    }
    return border;
  }

  /// A branch may be visited again, and its nodes then get new values.
  void add(Derived value) {
    const auto id = static_cast<ValueId>(values_.size());
    for (const ValueId source : value.sources) values_[source].users.push_back(id);
    ids_[value.node.id()] = id;
    values_.push_back(std::move(value));
  }

  Placed as_input(const Value& value, std::size_t index) {
    if (value.constant) return {value};
    return {value, add(Buffer{Buffer::input, value.byte_count(), static_cast<Index>(index)})};
  }

  BufferId add(Buffer buffer) {
    check_buffer_size(buffer.size);
    schedule_.buffers.push_back(std::move(buffer));
    return static_cast<BufferId>(schedule_.buffers.size() - 1);
  }

  /// A constant gets its buffer when a step first needs it.
  BufferId buffer_of(Node node, bool must_be_aligned = true) {
    Placed& entry = derived(node).members.front();
    if (entry.buffer == 0 && entry.value.constant) {
      Buffer constant{Buffer::constant, entry.value.byte_count(), 0, entry.value.constant};
      if (machine_.device != nullptr) {
        const auto* shared = node.user_data<std::shared_ptr<ResidentConstant>>();
        constant.resident = shared != nullptr ? *shared : std::make_shared<ResidentConstant>();
      }
      entry.buffer = add(std::move(constant));
    }
    Buffer& buffer = schedule_.buffers[entry.buffer];
    if (must_be_aligned) buffer.contents = buffer.contents.aligned();
    return entry.buffer;
  }

  void add_output(Node output) {
    const BufferId id = buffer_of(output);
    if (Buffer& buffer = schedule_.buffers[id]; buffer.home == Buffer::arena) {
      buffer.home = Buffer::output;
      buffer.place = std::ssize(schedule_.outputs);
    }
    schedule_.outputs.push_back(derived(output).members.front());
    result_.outputs.push_back(id_of(output));
  }

  /// A cache can grow in place if one step takes it as an input and gives it as an output, and nothing else
  /// reads either.
  void find_caches() {
    std::vector<int> uses(schedule_.buffers.size());
    for (const Placed& output : schedule_.outputs) ++uses[output.buffer];
    for (const Derived& value : values_) {
      if (value.origin == Origin::view) ++uses[value.members[0].buffer];
    }
    for (const ScheduledCall& step : schedule_.steps) {
      for (const BufferId id : step.operands) ++uses[id];
    }
    for (const ScheduledCall& step : schedule_.steps) {
      for (const auto [operand, result] : step.routine.grows) {
        const BufferId past = step.operands[operand], present = step.results[result];
        const Buffer &from = schedule_.buffers[past], &to = schedule_.buffers[present];
        if (from.home == Buffer::input && to.home == Buffer::output && uses[past] == 1 && uses[present] == 1)
          schedule_.buffers[present].extended_input = from.place;
      }
    }
  }

  /// Each token reaches the attention of each layer, and those are mostly alike.
  void find_twins() {
    std::vector<ValueId> kinds;
    for (const ScheduledCall& step : schedule_.steps) {
      if (step.routine.grows.empty()) continue;
      const std::vector<Attribute> attributes = step.call.attributes();
      const auto twin = std::find_if(kinds.begin(), kinds.end(), [&](ValueId id) {
        const Node other = values_[id].node;
        return other.op().id == step.call.op().id && other.attributes() == attributes;
      });
      if (twin != kinds.end()) {
        values_[step.value].twin = *twin;
      } else if (constexpr std::size_t most_kinds = 8; kinds.size() < most_kinds) {
        kinds.push_back(step.value);
      }
    }
  }

  void visit_all(FuncGraph graph) {
    for (const Node node : graph.nodes()) {
      if (const auto constant = node.as<Constant>()) {
        add({node, Origin::given, {{value_of(*constant, node)}}});
      } else if (node.kind() == NodeKind::call && !node.is<op::Return>()) {
        visit(node);
      }
    }
  }

  void visit(Node node) {
    const std::vector<Node> sources = sources_of(node);
    Derived call{node, Origin::deferred};
    if (node.is<op::MakeTuple>() ||
        std::any_of(sources.begin(), sources.end(), [&](Node source) { return is_deferred(source); }))
      return add(std::move(call));
    call.sources.reserve(sources.size());
    for (const Node source : sources) call.sources.push_back(id_of(source));
    if (node.is<op::TupleGetItem>()) {
      take_member(call);
    } else if (node.is<op::If>() && derived(node.input(0)).members[0].value.constant.size() == 1) {
      take_branch(call);
    } else if (runs_bodies(node)) {
      plan_bodies(call);
    } else {
      plan_call(call);
    }
    add(std::move(call));
  }

  void take_member(Derived& item) {
    const std::vector<Placed>& members = values_[item.sources[0]].members;
    const std::int64_t index = item.node.as<op::TupleGetItem>()->index;
    if (index >= std::ssize(members)) return;
    item.origin = Origin::member;
    item.members = {members.begin()[index]};
  }

  /// The branch's calls become steps of this schedule.
  void take_branch(Derived& call) {
    const ValueId condition = call.sources[0];
    const Body branch =
        call.node.input(values_[condition].members[0].value.constant.at<bool>(0) ? 1 : 2).as<Body>();
    if (!branch || !(*branch).parameters().empty()) return;
    add({call.node, Origin::control, {}, {condition}});
    visit_all(*branch);
    const Operands outputs = (*branch).outputs();
    if (std::any_of(outputs.begin(), outputs.end(),
                    [&](Node x) { return is_deferred(x) || x.type().is_tuple(); }))
      return;
    call = {call.node, Origin::branch};
    for (const Node output : outputs) {
      call.sources.push_back(id_of(output));
      call.members.push_back(derived(output).members[0]);
    }
  }

  /// Each body gets a schedule of its own. The values that it takes from this one follow the call's operands.
  void plan_bodies(Derived& call) {
    std::vector<BufferId> captured;
    const ScheduleBody schedule_body = [&](Node operand, std::span<const Value> inputs) -> BodySchedule {
      if (!operand.is<Body>()) return nullptr;
      const FuncGraph body = *operand.as<Body>();
      if (body.parameters().size() != inputs.size()) return nullptr;
      Scheduler inner(machine_);
      inner.add_inputs(body, inputs);
      for (const Node variable : body.free_variables()) {
        if (variable.is<Body>()) return nullptr;
        Derived given{variable};
        for (const auto& [value, buffer] : derived(variable).members) {
          given.members.push_back(inner.as_input(value, inputs.size() + captured.size()));
          captured.push_back(value.constant ? 0 : buffer);
        }
        inner.add(std::move(given));
      }
      Derivation derivation = inner.finish(body);
      return derivation.is_whole ? std::make_shared<const Schedule>(std::move(derivation.schedule)) : nullptr;
    };
    Request request = result_.request_for(call, machine_);
    MaybeRoutine routine = prepare_control(request, schedule_body);
    if (!routine) return;
    call.origin = Origin::control;
    add_step(call, request, std::move(*routine));
    std::vector<BufferId>& operands = schedule_.steps.back().operands;
    operands.insert(operands.end(), captured.begin(), captured.end());
  }

  void plan_call(Derived& call) {
    Request request = result_.request_for(call, machine_);
    Outcome outcome = Outcome::of(request, result_.is_main);
    call.origin = outcome.origin;
    if (call.origin == Origin::step) return add_step(call, request, std::move(outcome.routine));
    for (Value& result : request.results)
      call.members.push_back(
          {std::move(result), call.origin == Origin::view ? buffer_of(call.node.input(0)) : 0});
  }

  void add_step(Derived& call, Request& request, Routine routine) {
    ScheduledCall step{call.node, std::move(routine), {}, {}, static_cast<ValueId>(values_.size())};
    step.operands.reserve(request.operands.size());
    for (const Node operand : call.node.inputs())
      step.operands.push_back(buffer_of(operand, !step.routine.reads_bytes || !step.operands.empty()));
    for (Value& result : request.results) {
      step.results.push_back(add(Buffer{Buffer::arena, result.byte_count()}));
      call.members.push_back({std::move(result), step.results.back()});
    }
    schedule_.steps.push_back(std::move(step));
  }

  const Machine& machine_;
  Derivation result_;
  Schedule& schedule_ = result_.schedule;
  std::vector<Derived>& values_ = result_.values;
  /// By node id.
  std::unordered_map<std::uint32_t, ValueId> ids_;
};

}  // namespace graft::detail::fast
