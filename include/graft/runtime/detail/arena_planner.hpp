#pragma once

#include <graft/runtime/detail/free_space.hpp>
#include <graft/runtime/detail/schedule.hpp>
#include <vector>

namespace graft::detail::fast {

/// Gives each buffer the lowest free place when its step comes, so that a run touches little memory.
class ArenaPlanner {
 public:
  static void place(Schedule& schedule) {
    ArenaPlanner planner(schedule);
    planner.find_last_steps();
    Index scratch = 0;
    schedule.addresses_offset = 0;
    for (std::size_t i = 0; i < schedule.steps.size(); ++i) {
      planner.place_results(i);
      planner.free_after(i);
      scratch = std::max(scratch, schedule.steps[i].routine.scratch_bytes);
    }
    schedule.scratch_offset = schedule.addresses_offset +
                              bytes_in_whole_lines(std::ssize(schedule.buffers) * Index{sizeof(std::byte*)});
    schedule.arena_size = schedule.scratch_offset + bytes_in_whole_lines(scratch);
  }

  /// Some values are needed only for their sizes.
  static void drop_unused_steps(Schedule& schedule) {
    std::vector<bool> is_needed(schedule.buffers.size());
    for (const Placed& output : schedule.outputs) is_needed[output.buffer] = true;
    std::vector<ScheduledCall> kept;
    for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step) {
      if (std::none_of(step->results.begin(), step->results.end(),
                       [&](BufferId id) { return is_needed[id]; }))
        continue;
      for (const BufferId id : step->operands) is_needed[id] = true;
      kept.push_back(std::move(*step));
    }
    std::reverse(kept.begin(), kept.end());
    schedule.steps = std::move(kept);
    for (std::size_t id = 0; id < is_needed.size(); ++id) {
      if (!is_needed[id]) schedule.buffers[id].contents = {};
    }
  }

  /// The operand that the step's first result may be written over, if nothing else needs it. Otherwise zero.
  static BufferId overwritable(const Schedule& schedule, const ScheduledCall& step) {
    if (!step.routine.may_overwrite) return 0;
    const BufferId id = step.operands.at(*step.routine.may_overwrite);
    const bool is_used_once = std::count(step.operands.begin(), step.operands.end(), id) == 1;
    return is_used_once && schedule.buffers[id].size == schedule.buffers[step.results[0]].size ? id : 0;
  }

 private:
  explicit ArenaPlanner(Schedule& schedule) : schedule_(schedule), holds_place_(schedule.buffers.size()) {}

  void find_last_steps() {
    for (std::size_t i = 0; i < schedule_.steps.size(); ++i) {
      for (const BufferId id : schedule_.steps[i].operands) schedule_.buffers[id].last_step = i;
      for (const BufferId id : schedule_.steps[i].results) schedule_.buffers[id].last_step = i;
    }
  }

  void place_results(std::size_t index) {
    ScheduledCall& step = schedule_.steps[index];
    const BufferId old = step.overwritable = overwritable(schedule_, step);
    for (const BufferId id : step.results) {
      Buffer& buffer = schedule_.buffers[id];
      if (buffer.home != Buffer::arena) continue;
      if (id == step.results[0] && holds_place_[old] && schedule_.buffers[old].last_step == index) {
        buffer.place = schedule_.buffers[old].place;
        buffer.room = schedule_.buffers[old].room;
        holds_place_[old] = false;
      } else {
        buffer.room = bytes_in_whole_lines(
            std::max<Index>(buffer.has_grown ? with_slack(buffer.size) : buffer.size, 1));
        buffer.place = free_.take(buffer.room);
      }
      holds_place_[id] = true;
      schedule_.addresses_offset = std::max(schedule_.addresses_offset, buffer.place + buffer.room);
    }
  }

  void free_after(std::size_t index) {
    const auto free_if_last = [&](BufferId id) {
      const Buffer& buffer = schedule_.buffers[id];
      if (!holds_place_[id] || buffer.last_step != index) return;
      holds_place_[id] = false;
      free_.give_back(buffer.place, buffer.room);
    };
    for (const BufferId id : schedule_.steps[index].operands) free_if_last(id);
    for (const BufferId id : schedule_.steps[index].results) free_if_last(id);
  }

  Schedule& schedule_;
  FreeSpace free_;
  /// For each buffer.
  std::vector<bool> holds_place_;
};

}  // namespace graft::detail::fast
