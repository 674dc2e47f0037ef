#pragma once

#include <functional>
#include <graft/gemm/matrix.hpp>

namespace graft::gemm {

/// Work to be called with a task's number. It refers to its function, so copying it allocates nothing.
class Task {
 public:
  template <class Function>
  explicit Task(const Function* function)
      : function_(function),
        call_([](const void* erased, Index task) { (*static_cast<const Function*>(erased))(task); }) {}

  void operator()(Index task) const { call_(function_, task); }

 private:
  const void* function_;
  void (*call_)(const void*, Index);
};

/// How products are spread over threads. The count does not change a result by one bit. It gains only
/// trailing fields with defaults.
///
/// A product is split by batch, rows or columns. An Engine's own threads help one caller at a time, and other
/// callers meanwhile work alone.
struct Threads {
  /// How many threads work on one product. Small products use fewer.
  int count = 1;
  /// Must call `task(0)` to `task(tasks - 1)`, on any threads, and return when all are done. If it is empty,
  /// an Engine or a Session starts threads of its own, which its copies share and which sleep when idle.
  std::function<void(Index tasks, Task task)> parallel_for{};
  /// Says that `parallel_for` hands tasks to threads as they become free, as graft's own do. Without it there
  /// are never more tasks than `count`; with it a large product has up to four times as many.
  bool balances_load = false;
};

}  // namespace graft::gemm
