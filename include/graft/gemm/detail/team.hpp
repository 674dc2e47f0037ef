#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <graft/core/error.hpp>
#include <graft/gemm/threads.hpp>
#include <memory>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace graft::gemm::detail {

/// Threads that help a caller with its tasks. Each starts with the same task every time, so its cache holds
/// that data, and further tasks go to whoever is free. The caller takes back what has not been started, so a
/// helper that is asleep or has no core holds nothing up.
class Team {
 public:
  explicit Team(int helpers) : helpers_(static_cast<std::size_t>(helpers)) {
    try {
      for (std::size_t i = 0; i < helpers_.size(); ++i)
        helpers_[i].thread = std::thread([this, i] { help(i); });
    } catch (const std::system_error&) {
      return;  // callers do the tasks of the helpers that are missing
    }
  }

  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    for (Helper& helper : helpers_) tell(helper, dismissed);
    for (Helper& helper : helpers_) {
      if (helper.thread.joinable()) helper.thread.join();
    }
  }

  /// While one caller has the helpers, others work alone.
  void run(Index tasks, Task task) {
    if (is_busy_.exchange(true, std::memory_order_acquire)) {
      for (Index i = 0; i < tasks; ++i) task(i);
      return;
    }
    const std::span helpers =
        std::span(helpers_).first(std::min(helpers_.size(), static_cast<std::size_t>(tasks - 1)));
    end_ = static_cast<std::size_t>(tasks);
    has_further_ = end_ > helpers.size() + 1;
    if (has_further_) next_.store(helpers.size() + 1, std::memory_order_relaxed);
    for (Helper& helper : helpers) {
      helper.task = &task;
      tell(helper, offered);
    }
    std::exception_ptr failure;
    attempt(task, 0, failure);
    for (std::size_t i = 0; i < helpers.size(); ++i) {
      if (change(helpers[i], offered, idle)) attempt(task, i + 1, failure);
    }
    for (Helper& helper : helpers) {
      for (int turn = 0; helper.state.load(std::memory_order_acquire) == working;
           turn = (turn + 1) % patience)
        relax(turn);
      if (helper.failure) failure = std::exchange(helper.failure, nullptr);
    }
    is_busy_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  enum State : int { idle, asleep, offered, working, dismissed };

  struct alignas(128) Helper {
    std::atomic<State> state = idle;
    const Task* task = nullptr;
    std::exception_ptr failure;
    std::mutex mutex;
    std::condition_variable alarm;
    std::thread thread;
  };

  /// The turns that a helper waits for work before it sleeps: about a millisecond.
  static constexpr int patience = 1 << 15;

  static void relax(int turn) {
    if (turn % 256 == 255) std::this_thread::yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }

  static bool change(Helper& helper, State from, State to) {
    return helper.state.load(std::memory_order_relaxed) == from &&
           helper.state.compare_exchange_strong(from, to);
  }

  static void tell(Helper& helper, State news) {
    if (helper.state.exchange(news) != asleep) return;
    const std::lock_guard lock(helper.mutex);
    helper.alarm.notify_one();
  }

  /// That task, and then any that nobody has taken.
  void attempt(const Task& task, std::size_t index, std::exception_ptr& failure) {
    try {
      do {
        task(static_cast<Index>(index));
      } while (has_further_ && (index = next_.fetch_add(1, std::memory_order_relaxed)) < end_);
    } catch (...) {
      failure = std::current_exception();
    }
  }

  void help(std::size_t index) {
    Helper& self = helpers_[index];
    for (int turn = 0; self.state.load(std::memory_order_relaxed) != dismissed; ++turn) {
      if (change(self, offered, working)) {
        attempt(*self.task, index + 1, self.failure);
        self.state.store(idle, std::memory_order_release);
        turn = 0;
      } else if (turn < patience) {
        relax(turn);
      } else {
        std::unique_lock lock(self.mutex);
        if (change(self, idle, asleep)) self.alarm.wait(lock, [&] { return self.state != asleep; });
        turn = 0;
      }
    }
  }

  std::vector<Helper> helpers_;
  std::atomic<bool> is_busy_ = false;
  bool has_further_ = false;
  std::size_t end_ = 0;
  std::atomic<std::size_t> next_ = 0;
};

/// With a team of their own, unless they have a `parallel_for` or need none.
inline Threads started(Threads threads) {
  if (threads.count < 1) graft::detail::fail("the thread count must be at least 1, not ", threads.count);
  if (threads.count == 1 || threads.parallel_for) return threads;
  threads.parallel_for = [team = std::make_shared<Team>(threads.count - 1)](Index tasks, Task task) {
    team->run(tasks, task);
  };
  threads.balances_load = true;
  return threads;
}

}  // namespace graft::gemm::detail
