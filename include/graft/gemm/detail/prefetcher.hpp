#pragma once

#include <graft/gemm/detail/blocking.hpp>

namespace graft::gemm::detail {

/// Fetches memory that is needed soon into the second-level cache, a little between one tile and the next.
class Prefetcher {
 public:
  Prefetcher() = default;

  /// Spreads `runs` runs of `run_size` bytes over `turns` turns.
  Prefetcher(Bytes start, Index runs, Index run_size, Index run_stride, Index turns)
      : run_(start), runs_left_(runs), run_size_(run_size), run_stride_(run_stride) {
    lines_per_turn_ = std::min<Index>(divide_up(runs * divide_up(run_size, cache_line_bytes), turns), 32);
  }

  bool is_busy() const { return runs_left_ > 0; }

  void take_turn() {
    for (Index lines = lines_per_turn_; lines > 0 && runs_left_ > 0;) {
      const Index end = std::min(run_size_, offset_ + lines * cache_line_bytes);
      for (; offset_ < end; offset_ += cache_line_bytes, --lines) __builtin_prefetch(run_ + offset_, 0, 2);
      if (offset_ < run_size_) return;
      offset_ = 0;
      if (--runs_left_ > 0) run_ += run_stride_;
    }
  }

 private:
  Bytes run_ = nullptr;
  Index runs_left_ = 0;
  Index run_size_ = 0;
  Index run_stride_ = 0;
  Index lines_per_turn_ = 0;
  Index offset_ = 0;
};

}  // namespace graft::gemm::detail
