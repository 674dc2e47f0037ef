#pragma once

#include <graft/runtime/detail/shared_run.hpp>

namespace graft::detail::fast {

/// The memory of one run at a time. It only grows.
class Workspace {
 public:
  /// The arguments and the outputs are all there, and fit the schedule.
  void run(const Schedule& schedule, const Machine& machine, const Stopwatch& stopwatch, Index cache_rows) {
    std::byte* const arena = arena_.reserve(schedule.arena_size);
    aligned_inputs_.resize(arguments.size());
    const auto run = [&](const Schedule&, std::byte* const* addresses, const Surroundings& in) {
      if (machine.device == nullptr) return run_steps(schedule, addresses, in);
      (shared_ ? *shared_ : shared_.emplace(*machine.device)).run(schedule, addresses, in, device_caches);
    };
    run_schedule(
        schedule, {arena, machine.threads, stopwatch, cache_rows},
        [&](std::size_t i) { return aligned_input(i); }, [&](std::size_t i) { return outputs[i]; }, run);
  }

  std::vector<const Tensor*> arguments;
  /// Those of the arguments, when a plan is being made for them.
  std::vector<Value> values;
  std::vector<std::byte*> outputs;
  /// For each input, the device's memory of a cache that grows there. Empty without a device.
  std::vector<void*> device_caches;

 private:
  const std::byte* aligned_input(std::size_t index) {
    const std::span bytes = arguments[index]->bytes();
    if (arguments[index]->is_aligned()) return bytes.data();
    std::byte* const copy = aligned_inputs_[index].reserve(std::ssize(bytes));
    std::copy(bytes.begin(), bytes.end(), copy);
    return copy;
  }

  GrowingBuffer arena_;
  std::vector<GrowingBuffer> aligned_inputs_;
  std::optional<SharedRun> shared_;
};

}  // namespace graft::detail::fast
