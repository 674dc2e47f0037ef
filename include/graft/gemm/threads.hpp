#pragma once

#include <exception>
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
struct Threads {
  /// The most tasks that one product is split into. Small products are split less.
  int count = 1;
  /// Must call `task(0)` to `task(tasks - 1)`, on any threads, and return when all are done. If it is empty,
  /// OpenMP runs the tasks; without OpenMP the calling thread does all the work.
  std::function<void(Index tasks, Task task)> parallel_for{};
};

namespace detail {

#if defined(_OPENMP)
inline Index usable_count(const Threads& threads) { return threads.count; }

inline void default_parallel_for(Index tasks, Task task) {
  std::exception_ptr failure;  // an exception may not leave a parallel region
#pragma omp parallel for num_threads(tasks) schedule(static)
  for (Index i = 0; i < tasks; ++i) {
    try {
      task(i);
    } catch (...) {
#pragma omp critical(graft_gemm_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}
#else
inline Index usable_count(const Threads& threads) { return threads.parallel_for ? threads.count : 1; }

inline void default_parallel_for(Index tasks, Task task) {
  for (Index i = 0; i < tasks; ++i) task(i);
}
#endif

inline void run_tasks(const Threads& threads, Index tasks, Task task) {
  if (threads.parallel_for) return threads.parallel_for(tasks, task);
  default_parallel_for(tasks, task);
}

}  // namespace detail
}  // namespace graft::gemm
