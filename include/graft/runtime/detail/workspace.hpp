#pragma once

#include <chrono>
#include <graft/runtime/detail/schedule.hpp>
#include <graft/runtime/profile.hpp>

namespace graft::detail::fast {

/// Adds entries to a profile, if there is one.
class Stopwatch {
 public:
  explicit Stopwatch(Profile* profile) : profile_(profile) {}

  double now() const {
    return profile_ != nullptr ? std::chrono::duration<double>(Clock::now() - start_).count() : 0;
  }

  void record(Node call, const Routine& routine, double start) const {
    if (profile_ == nullptr) return;
    const double seconds = now() - start;
    profile_->push_back(
        {call, summary_of(call), routine.kernel, start, seconds, routine.flops, routine.fallback});
  }

 private:
  using Clock = std::chrono::steady_clock;

  Profile* profile_;
  Clock::time_point start_ = Clock::now();
};

/// The memory of one run at a time. It only grows.
class Workspace {
 public:
  /// The inputs are all given and fit the schedule, and so do the outputs.
  void run(const Schedule& schedule, std::span<const Tensor* const> inputs,
           std::span<const std::span<std::byte>> outputs, const gemm::Threads& threads, Profile* profile) {
    if (schedule.arena_size > capacity_) {
      arena_.reset();
      capacity_ = 0;
      arena_ = gemm::detail::allocate(schedule.arena_size);
      capacity_ = schedule.arena_size;
    }
    std::vector<Tensor> aligned_inputs;
    addresses_.clear();
    for (const Buffer& buffer : schedule.buffers)
      addresses_.push_back(locate(buffer, inputs, outputs, aligned_inputs));
    const Stopwatch stopwatch(profile);
    for (const ScheduledCall& step : schedule.steps) {
      const double start = stopwatch.now();
      run_step(step, {addresses_.data(), step.operands, step.results, arena_.get() + schedule.scratch_offset,
                      threads});
      stopwatch.record(step.call, step.routine, start);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::byte* result = addresses_[schedule.outputs[i].buffer];
      if (result != outputs[i].data()) std::copy_n(result, outputs[i].size(), outputs[i].data());
    }
  }

  /// Room for the caller's list of inputs.
  std::vector<const Tensor*> arguments;

 private:
  std::byte* locate(const Buffer& buffer, std::span<const Tensor* const> inputs,
                    std::span<const std::span<std::byte>> outputs,
                    std::vector<Tensor>& aligned_inputs) const {
    const auto index = static_cast<std::size_t>(buffer.place);
    if (buffer.home == Buffer::arena) return arena_.get() + buffer.place;
    if (buffer.home == Buffer::output) return outputs[index].data();
    if (buffer.home != Buffer::input) return address_of(buffer.contents);
    return address_of(inputs[index]->is_aligned() ? *inputs[index]
                                                  : aligned_inputs.emplace_back(inputs[index]->aligned()));
  }

  static void run_step(const ScheduledCall& step, const Frame& frame) {
    if (step.routine.kernel == "plain")
      return step.routine.run(frame);  // an evaluator's errors name the call
    as_call(step.call, [&] {
      step.routine.run(frame);
      return std::vector<Tensor>();
    });
  }

  gemm::detail::Buffer arena_;
  Index capacity_ = 0;
  std::vector<std::byte*> addresses_;
};

}  // namespace graft::detail::fast
