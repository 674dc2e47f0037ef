#pragma once

// Ending the process on a signal without leaving hidden files or a change half made. A signal handler can
// take no lock, so it acts at once only while no thread is `Uninterrupted`. Otherwise the last one out does.

#include <atomic>
#include <chrono>
#include <graft/core/detail/system/files.hpp>
#include <graft/core/detail/system/process.hpp>
#include <mutex>
#include <thread>

namespace graft::detail {

/// A file to remove if the process is interrupted.
struct Litter {
  const std::filesystem::path* path = nullptr;
  /// A child of `fork` leaves its parent's files alone.
  int process = 0;
  Litter* next = nullptr;
};

class Interrupts {
 public:
  /// One for all shared libraries, since a signal has one handler.
  [[gnu::visibility("default")]] static Interrupts& of_process() {
    static Interrupts interrupts;
    return interrupts;
  }

  /// Safe in a signal handler.
  void receive(int signal) {
    int state = state_.load();
    do {
      if (state % one_hold != 0) return;
    } while (!state_.compare_exchange_weak(state, state + signal));
    end_if_due(state + signal);
  }

  void hold() {
    int state = state_.load();
    do {
      // Another thread is ending the process.
      while (is_due(state)) std::this_thread::sleep_for(std::chrono::seconds(1));
    } while (!state_.compare_exchange_weak(state, state + one_hold));
  }

  void release() { end_if_due(state_ -= one_hold); }

  /// Only during a hold, as is `forget`.
  void remember(Litter& litter, const std::filesystem::path& path) {
    const std::lock_guard lock(mutex_);
    litter = {&path, os::process_id(), first_};
    first_ = &litter;
  }

  void forget(const Litter& litter) {
    const std::lock_guard lock(mutex_);
    Litter** link = &first_;
    while (*link != &litter) link = &(*link)->next;
    *link = litter.next;
  }

 private:
  static constexpr int one_hold = 256;

  static bool is_due(int state) { return state > 0 && state < one_hold; }

  void end_if_due(int state) const {
    if (is_due(state)) end(state);
  }

  [[noreturn, gnu::cold]] void end(int signal) const {
    for (const Litter* litter = first_; litter != nullptr; litter = litter->next) {
      if (litter->process == os::process_id()) os::remove_file(*litter->path);
    }
    os::end_by(signal);
  }

  /// `one_hold` for each hold, plus the signal once one has come.
  std::atomic<int> state_ = 0;
  std::mutex mutex_;
  Litter* first_ = nullptr;
};

/// While one lives, an interrupt waits. For short steps.
class Uninterrupted {
 public:
  Uninterrupted() { Interrupts::of_process().hold(); }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { Interrupts::of_process().release(); }
};

}  // namespace graft::detail
