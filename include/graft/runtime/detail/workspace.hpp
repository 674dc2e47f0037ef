#pragma once

#include <graft/runtime/detail/schedule.hpp>

namespace graft::detail::fast {

/// The memory of one run at a time. It only grows.
class Workspace {
 public:
  /// The arguments and the outputs are all there, and fit the schedule.
  void run(const Schedule& schedule, const gemm::Threads& threads, const Stopwatch& stopwatch,
           Index cache_rows) {
    std::byte* const arena = arena_.reserve(schedule.arena_size);
    aligned_inputs_.resize(arguments.size());
    run_schedule(
        schedule, {arena, threads, stopwatch, cache_rows}, [&](std::size_t i) { return aligned_input(i); },
        [&](std::size_t i) { return outputs[i]; });
  }

  std::vector<const Tensor*> arguments;
  /// Those of the arguments, when a plan is being made for them.
  std::vector<Value> values;
  std::vector<std::byte*> outputs;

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
};

}  // namespace graft::detail::fast
