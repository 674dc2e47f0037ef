#pragma once

// A lowered graph for inputs of known sizes: a list of routines, and places for their values in one arena.

#include <chrono>
#include <graft/runtime/detail/resident_constant.hpp>
#include <graft/runtime/detail/routine.hpp>
#include <graft/runtime/profile.hpp>

namespace graft::detail::fast {

/// Adds entries to a profile, if there is one.
class Stopwatch {
 public:
  explicit Stopwatch(Profile* profile) : profile_(profile) {}

  bool is_running() const { return profile_ != nullptr; }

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

struct Buffer {
  enum Home : std::uint8_t { nowhere, constant, input, output, arena };

  Home home = nowhere;
  Index size = 0;
  /// Which input or output it is, or its offset in the arena.
  Index place = 0;
  Tensor contents = {};
  /// The last step that touches it.
  std::size_t last_step = 0;
  /// What it may grow to in its place in the arena.
  Index room = 0;
  bool has_grown = false;
  /// For an output that its step can write over an input, by adding rows.
  std::optional<Index> extended_input = {};
  /// For a constant, if there is a device. One that changes with the sizes is copied on each run instead.
  std::shared_ptr<ResidentConstant> resident = {};
};

/// So that no place in the arena overflows.
inline Index check_buffer_size(Index bytes) {
  if (bytes > Index{1} << 44) fail("a value of ", bytes, " bytes is too large");
  return bytes;
}

struct ScheduledCall {
  Node call;
  Routine routine;
  std::vector<BufferId> operands, results;
  /// Its place in the Derivation.
  std::uint32_t value = 0;
  /// The operand whose place the result was free to take, when the arena was laid out.
  BufferId overwritable = 0;
};

struct Placed {
  Value value;
  BufferId buffer = 0;
};

struct Schedule {
  std::vector<Buffer> buffers = std::vector<Buffer>(1);
  std::vector<ScheduledCall> steps;
  std::vector<Placed> outputs;
  /// The arena has the buffers, then the address of each, then the routines' scratch.
  Index addresses_offset = 0;
  Index scratch_offset = 0;
  Index arena_size = sizeof(std::byte*);
};

inline void run_step(const ScheduledCall& step, const Frame& frame) {
  if (step.routine.kernel == plain_kernel_name) return step.routine.run(frame);  // its errors name the call
  as_call(step.call, [&] {
    step.routine.run(frame);
    return std::vector<Tensor>();
  });
}

/// What a run of a schedule works with, other than its inputs and outputs.
struct Surroundings {
  std::byte* arena;
  const gemm::Threads& threads;
  const Stopwatch& stopwatch;
  Index cache_rows = 0;
};

inline void run_step(const Schedule& schedule, const ScheduledCall& step, std::byte* const* addresses,
                     const Surroundings& in, DevicePlaces* device = nullptr) {
  run_step(step, {addresses, step.operands, step.results, in.arena + schedule.scratch_offset, in.threads,
                  &in.stopwatch, in.cache_rows, device});
}

inline void run_steps(const Schedule& schedule, std::byte* const* addresses, const Surroundings& in) {
  for (const ScheduledCall& step : schedule.steps) {
    const double start = in.stopwatch.now();
    run_step(schedule, step, addresses, in);
    if (step.routine.bodies.empty()) in.stopwatch.record(step.call, step.routine, start);
  }
}

/// `input(i)` and `output(i)` say where those are. They must be aligned. `run` is like `run_steps`.
template <class Input, class Output, class Run = decltype(&run_steps)>
void run_schedule(const Schedule& schedule, const Surroundings& in, const Input& input, const Output& output,
                  const Run& run = &run_steps) {
  auto* const addresses = reinterpret_cast<std::byte**>(in.arena + schedule.addresses_offset);
  std::byte** next = addresses;
  for (const Buffer& buffer : schedule.buffers) {
    const auto index = static_cast<std::size_t>(buffer.place);
    *next++ = buffer.home == Buffer::arena    ? in.arena + buffer.place
              : buffer.home == Buffer::output ? output(index)
              : buffer.home == Buffer::input  ? const_cast<std::byte*>(input(index))
                                              : address_of(buffer.contents);
  }
  run(schedule, addresses, in);
  for (std::size_t i = 0; i < schedule.outputs.size(); ++i) {
    const auto& [value, buffer] = schedule.outputs[i];
    if (addresses[buffer] != output(i)) std::copy_n(addresses[buffer], value.byte_count(), output(i));
  }
}

}  // namespace graft::detail::fast
