#pragma once

// A schedule whose steps the host and a device share. The device has an arena of the same layout, and a value
// is copied when a step on the other side needs it.

#include <graft/runtime/detail/schedule.hpp>

namespace graft::detail::fast {

/// The device's memory for one run at a time. It only grows.
class SharedRun final : DevicePlaces {
 public:
  explicit SharedRun(const runtime::DeviceMemory& device) : device_(&device) {}

  /// `caches` has the device's memory of each input that lives there and grows in place, and else null.
  void run(const Schedule& schedule, std::byte* const* addresses, const Surroundings& in,
           std::span<void* const> caches) {
    schedule_ = &schedule;
    addresses_ = addresses;
    try {
      lay_out(caches);
      for (step = 0; step < std::ssize(schedule.steps); ++step) run_one(schedule.steps.begin()[step], in);
      for (const Placed& output : schedule.outputs) bring_home(output.buffer);
      if (is_busy_) wait();
    } catch (...) {
      abandon();
      throw;
    }
  }

 private:
  struct Copies {
    runtime::Place place;
    bool is_on_host, is_on_device;
  };

  void lay_out(std::span<void* const> caches) {
    const auto cache_of = [&](const Buffer& buffer) {
      const auto input = buffer.home == Buffer::input ? buffer.place : buffer.extended_input;
      return input && *input < std::ssize(caches) ? caches.begin()[*input] : nullptr;
    };
    Index end = bytes_in_whole_lines(schedule_->arena_size);
    copies_.clear();
    for (const Buffer& buffer : schedule_->buffers) {
      if (void* const cache = cache_of(buffer)) {
        copies_.push_back({{cache}, true, true});
      } else if (buffer.home == Buffer::arena || buffer.home == Buffer::nowhere || buffer.resident) {
        copies_.push_back({{nullptr, buffer.place}, true, false});
      } else {
        copies_.push_back({{nullptr, end}, true, false});
        end += bytes_in_whole_lines(std::max<Index>(buffer.size, 1));  // equal places mean one value
      }
    }
    if (!arena_ || end > capacity_) {
      const Index capacity = arena_ ? std::max(end, with_slack(capacity_)) : end;
      arena_.reset();
      arena_ = device_->allocate(capacity);
      capacity_ = capacity;
    }
    scratch = {arena_.get(), schedule_->scratch_offset};
    if (!faults_) start_faults();
  }

  void start_faults() {
    std::shared_ptr<void> memory = device_->allocate(sizeof fault_);
    fault_ = {};
    device_->upload(std::as_bytes(std::span(fault_)), {memory.get()});
    device_->wait();
    faults_ = std::move(memory);
    fault = {faults_.get()};
  }

  void run_one(const ScheduledCall& call, const Surroundings& in) {
    const bool is_on_device = call.routine.is_on_device;
    if (!is_on_device) {
      for (const BufferId id : call.operands) bring_home(id);
      if (uses_host_memory_ || may_have_fault_) wait();
    }
    const double start = in.stopwatch.now();
    is_busy_ = is_busy_ || is_on_device;
    may_have_fault_ = may_have_fault_ || (is_on_device && call.routine.describe_fault);
    run_step(*schedule_, call, addresses_, in, this);
    if (is_on_device && in.stopwatch.is_running()) wait();
    if (call.routine.bodies.empty()) in.stopwatch.record(call.call, call.routine, start);
  }

  runtime::Place place_of(BufferId id) const {
    const runtime::Place place = copies_[id].place;
    return {place.memory != nullptr ? place.memory : arena_.get(), place.offset};
  }

  std::span<std::byte> on_host(BufferId id) const {
    return {addresses_[id], static_cast<std::size_t>(schedule_->buffers[id].size)};
  }

  runtime::Place to_read(BufferId id) override {
    const Buffer& buffer = schedule_->buffers[id];
    if (buffer.resident) return buffer.resident->place(buffer.contents, *device_);
    if (!std::exchange(copies_[id].is_on_device, true) && buffer.size > 0) {
      device_->upload(on_host(id), place_of(id));
      uses_host_memory_ = uses_host_memory_ || buffer.home == Buffer::arena;
    }
    return place_of(id);
  }

  runtime::Place to_write(BufferId id) override {
    // A cache stays on the device.
    copies_[id].is_on_host = copies_[id].place.memory != nullptr;
    copies_[id].is_on_device = true;
    return place_of(id);
  }

  void bring_home(BufferId id) {
    if (std::exchange(copies_[id].is_on_host, true) || on_host(id).empty()) return;
    is_busy_ = uses_host_memory_ = true;
    device_->download(place_of(id), on_host(id));
  }

  void wait() {
    if (std::exchange(may_have_fault_, false))
      device_->download(fault, std::as_writable_bytes(std::span(fault_)));
    device_->wait();
    is_busy_ = uses_host_memory_ = false;
    if (fault_[0] == 0) return;
    const ScheduledCall& failed = schedule_->steps.at(static_cast<std::size_t>(fault_[0] - 1));
    as_call(failed.call, [&]() -> std::vector<Tensor> { fail(failed.routine.describe_fault(fault_[1])); });
  }

  /// No copy may touch the caller's memory after the run. The first failure is the one to report.
  void abandon() noexcept {
    try {
      device_->wait();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
    faults_.reset();
    is_busy_ = uses_host_memory_ = may_have_fault_ = false;
  }

  const runtime::DeviceMemory* device_;
  std::shared_ptr<void> arena_, faults_;
  Index capacity_ = 0;
  std::array<std::int64_t, 2> fault_{};

  const Schedule* schedule_ = nullptr;
  std::byte* const* addresses_ = nullptr;
  /// For each buffer. A place without memory is in the arena.
  std::vector<Copies> copies_;
  /// Of what has been asked of the device since it was last waited for.
  bool is_busy_ = false, uses_host_memory_ = false, may_have_fault_ = false;
};

/// A device's routine as one of the host, for calls outside the main schedule. It copies all on each run.
inline Routine through_host(Routine routine, const Request& request) {
  auto schedule = std::make_shared<Schedule>();
  ScheduledCall step{request.call, routine, {}, {}};
  const auto add = [&](Buffer::Home home, const Value& value) {
    schedule->buffers.push_back({home, value ? value.byte_count() : 0});
    return static_cast<BufferId>(schedule->buffers.size() - 1);
  };
  for (const Value& operand : request.operands) step.operands.push_back(add(Buffer::input, operand));
  for (const Value& result :
       std::span(request.results).first(std::min(request.results.size(), routine.most_results))) {
    step.results.push_back(add(Buffer::output, result));
    schedule->outputs.push_back({result, step.results.back()});
  }
  schedule->arena_size = routine.scratch_bytes;
  schedule->steps.push_back(std::move(step));
  routine.is_on_device = false;
  routine.scratch_bytes = 0;
  routine.grows = {};
  routine.run = [schedule, device = request.machine.device](const Frame& frame) {
    std::vector<std::byte*> addresses(1);
    for (const std::span<const BufferId> ids : {frame.operands, frame.results}) {
      for (const BufferId id : ids) addresses.push_back(frame.addresses[id]);
    }
    SharedRun(*device).run(*schedule, addresses.data(), {frame.scratch, frame.threads, Stopwatch(nullptr)},
                           {});
  };
  return routine;
}

}  // namespace graft::detail::fast
