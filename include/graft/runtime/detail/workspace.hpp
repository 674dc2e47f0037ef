#pragma once

#include <graft/runtime/detail/schedule.hpp>

namespace graft::detail::fast {

/// The memory of one run at a time. It only grows.
class Workspace {
 public:
  /// `arguments` are all there and fit the schedule, and so do the outputs.
  void run(const Schedule& schedule, std::span<const std::span<std::byte>> outputs,
           const gemm::Threads& threads, Profile* profile) {
    std::byte* const arena = arena_.reserve(schedule.arena_size);
    aligned_inputs_.resize(arguments.size());
    run_schedule(
        schedule, {arena, threads, Stopwatch(profile)}, [&](std::size_t i) { return aligned_input(i); },
        [&](std::size_t i) { return outputs[i].data(); });
  }

  /// Room for the caller's list of inputs.
  std::vector<const Tensor*> arguments;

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
