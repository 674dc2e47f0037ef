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
    planner.drop_unused_steps();
    planner.find_last_steps();
    Index scratch = 0;
    for (std::size_t i = 0; i < schedule.steps.size(); ++i) {
      planner.place_results(i);
      planner.free_after(i);
      scratch = std::max(scratch, schedule.steps[i].routine.scratch_bytes);
    }
    schedule.addresses_offset = schedule.scratch_offset + bytes_in_whole_lines(scratch);
    schedule.arena_size =
        schedule.addresses_offset + std::ssize(schedule.buffers) * Index{sizeof(std::byte*)};
  }

 private:
  explicit ArenaPlanner(Schedule& schedule) : schedule_(schedule), holds_place_(schedule.buffers.size()) {}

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

  static Index room_for(const Buffer& buffer) {
    return bytes_in_whole_lines(std::max<Index>(buffer.size, 1));
  }

  void place_results(std::size_t index) {
    for (const BufferId id : schedule_.steps[index].results) {
      Buffer& buffer = schedule_.buffers[id];
      if (buffer.home != Buffer::arena) continue;
      if (const BufferId old = overwritten(index, buffer); old != 0) {
        buffer.place = schedule_.buffers[old].place;
        holds_place_[old] = false;
      } else {
        buffer.place = free_.take(room_for(buffer));
      }
      holds_place_[id] = true;
      schedule_.scratch_offset = std::max(schedule_.scratch_offset, buffer.place + room_for(buffer));
    }
  }

  void free_after(std::size_t index) {
    const auto free_if_last = [&](BufferId id) {
      const Buffer& buffer = schedule_.buffers[id];
      if (!holds_place_[id] || buffer.last_step != index) return;
      holds_place_[id] = false;
      free_.give_back(buffer.place, room_for(buffer));
    };
    for (const BufferId id : schedule_.steps[index].operands) free_if_last(id);
    for (const BufferId id : schedule_.steps[index].results) free_if_last(id);
  }

  /// Zero unless the step may overwrite an operand that nothing else needs.
  BufferId overwritten(std::size_t index, const Buffer& result) const {
    const ScheduledCall& step = schedule_.steps[index];
    if (!step.routine.may_overwrite) return 0;
    const BufferId id = step.operands[*step.routine.may_overwrite];
    const Buffer& old = schedule_.buffers[id];
    const bool is_free = holds_place_[id] && old.last_step == index &&
                         std::count(step.operands.begin(), step.operands.end(), id) == 1;
    return is_free && old.size == result.size ? id : 0;
  }

  Schedule& schedule_;
  FreeSpace free_;
  /// For each buffer.
  std::vector<bool> holds_place_;
};

}  // namespace graft::detail::fast
