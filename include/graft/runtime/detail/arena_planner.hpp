#pragma once

#include <graft/runtime/detail/schedule.hpp>
#include <map>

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
      scratch = std::max(scratch, schedule.steps[i].routine.scratch_bytes);
    }
    schedule.addresses_offset = schedule.scratch_offset + bytes_in_whole_lines(scratch);
    schedule.arena_size =
        schedule.addresses_offset + std::ssize(schedule.buffers) * Index{sizeof(std::byte*)};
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
    return buffer.place + bytes_in_whole_lines(std::max<Index>(buffer.size, 1));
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

}  // namespace graft::detail::fast
