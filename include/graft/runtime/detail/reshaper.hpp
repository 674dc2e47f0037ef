#pragma once

#include <graft/runtime/detail/arena_planner.hpp>
#include <graft/runtime/detail/derivation.hpp>
#include <graft/runtime/detail/routines/control.hpp>

namespace graft::detail::fast {

/// Brings a schedule to new input sizes. It prepares only the calls that they reach, and places the arena's
/// buffers again only if one has outgrown its room.
class Reshaper {
 public:
  /// False if the steps would be other ones. After that, or an Error, the derivation is of no use.
  static bool reshape(Derivation& derivation, std::span<const Value> inputs, const Machine& machine) {
    return Reshaper(derivation, machine).take(inputs);
  }

 private:
  Reshaper(Derivation& derivation, const Machine& machine)
      : derivation_(derivation), machine_(machine), is_stale_(derivation.values.size()) {}

  bool take(std::span<const Value> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Derived& input = values_[1 + i];
      if (input.origin != Origin::deferred && !update(input, 0, inputs[i])) return false;
    }
    for (std::size_t id = 0; id < values_.size(); ++id) {
      if (is_stale_[id] != 0 && !refresh(values_[id])) return false;
    }
    for (std::size_t i = 0; i < schedule_.outputs.size(); ++i)
      schedule_.outputs[i].value = values_[derivation_.outputs[i]].members[0].value;
    if (needs_places_) ArenaPlanner::place(schedule_);
    return true;
  }

  bool refresh(Derived& value) {
    if (value.origin == Origin::member) {
      const std::int64_t index = value.node.as<op::TupleGetItem>()->index;
      return update(value, 0, values_[value.sources[0]].members.begin()[index].value);
    }
    if (value.origin != Origin::branch)
      return !runs_bodies(value.node) && !value.node.is<op::TupleGetItem>() && prepare_again(value);
    for (std::size_t i = 0; i < value.sources.size(); ++i) {
      if (!update(value, i, values_[value.sources[i]].members[0].value)) return false;
    }
    return true;
  }

  static bool are_same(const Value& a, const Value& b) {
    return a.type == b.type && !a.constant == !b.constant && (!a.constant || a.constant == b.constant);
  }

  bool has_same_operands(const Derived& call, const Derived& twin) const {
    return std::equal(call.sources.begin(), call.sources.end(), twin.sources.begin(), twin.sources.end(),
                      [&](ValueId a, ValueId b) {
                        return are_same(values_[a].members[0].value, values_[b].members[0].value);
                      });
  }

  bool prepare_again(Derived& call) {
    if (const Derived& twin = values_[call.twin]; call.step && twin.step && has_same_operands(call, twin)) {
      for (std::size_t i = 0; i < call.members.size(); ++i) {
        if (!update(call, i, twin.members.at(i).value)) return false;
      }
      return replace(schedule_.steps[*call.step], schedule_.steps[*twin.step].routine);
    }
    Request request = derivation_.request_for(call, machine_);
    Outcome outcome = Outcome::of(request, derivation_.is_main);
    if (outcome.origin != call.origin || request.results.size() != call.members.size()) return false;
    for (std::size_t i = 0; i < call.members.size(); ++i) {
      if (!update(call, i, request.results[i])) return false;
    }
    return !call.step || replace(schedule_.steps[*call.step], std::move(outcome.routine));
  }

  bool replace(ScheduledCall& step, Routine routine) {
    if (routine.reads_bytes != step.routine.reads_bytes || routine.grows.size() != step.routine.grows.size())
      return false;
    step.routine = std::move(routine);
    const auto is_too_large = [&](BufferId id) {
      const Buffer& buffer = schedule_.buffers[id];
      return buffer.home == Buffer::arena && buffer.size > buffer.room;
    };
    needs_places_ = needs_places_ || step.overwritable != ArenaPlanner::overwritable(schedule_, step) ||
                    std::any_of(step.results.begin(), step.results.end(), is_too_large);
    if (const Index end = schedule_.scratch_offset + step.routine.scratch_bytes; end > schedule_.arena_size)
      schedule_.arena_size = with_slack(end);
    return true;
  }

  bool update(Derived& owner, std::size_t member, const Value& value) {
    auto& [old, id] = owner.members[member];
    if (are_same(old, value)) return true;
    if (!old.constant != !value.constant || old.type.element_type() != value.type.element_type())
      return false;
    old = value;
    for (const ValueId user : owner.users) is_stale_[user] = 1;
    if (id == 0) return true;
    Buffer& buffer = schedule_.buffers[id];
    const Index size = check_buffer_size(value.byte_count());
    buffer.has_grown = buffer.has_grown || size > buffer.size;
    buffer.size = size;
    if (value.constant) buffer.contents = value.constant.aligned();
    buffer.resident.reset();
    return true;
  }

  Derivation& derivation_;
  Schedule& schedule_ = derivation_.schedule;
  std::vector<Derived>& values_ = derivation_.values;
  const Machine& machine_;
  /// For each value.
  std::vector<std::uint8_t> is_stale_;
  bool needs_places_ = false;
};

}  // namespace graft::detail::fast
