#pragma once

#include <graft/runtime/detail/single_call.hpp>
#include <mutex>

namespace graft::detail::fast {

/// The memory of large outputs comes back here when the caller lets go of it, and serves the next run. Fresh
/// pages would cost more than copying a cache into them.
class OutputPool : public std::enable_shared_from_this<OutputPool> {
 public:
  explicit OutputPool(std::size_t most_blocks) { idle_.reserve(most_blocks); }

  Tensor tensor_for(const Value& value) {
    const Index size = value.byte_count();
    if (size < least_size) return unset_tensor(value);
    Block block = take(size);
    const std::span bytes(block.memory.get(), static_cast<std::size_t>(size));
    return Tensor::share(value.type.element_type(), value.extents, bytes,
                         std::make_shared<const Lease>(std::move(block), weak_from_this()));
  }

  /// Frees what a run has found no use for.
  void clear() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

 private:
  static constexpr Index least_size = 1 << 16;

  struct Block {
    gemm::detail::Buffer memory;
    Index size;
  };

  class Lease {
   public:
    Lease(Block block, std::weak_ptr<OutputPool> pool) : block_(std::move(block)), pool_(std::move(pool)) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      if (const auto pool = pool_.lock()) pool->give_back(std::move(block_));
    }

   private:
    Block block_;
    std::weak_ptr<OutputPool> pool_;
  };

  Block take(Index size) {
    const std::lock_guard lock(mutex_);
    const auto fit = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Block& block) {
      return block.size >= size && block.size <= 2 * size;
    });
    if (fit == idle_.rend()) {
      Block block{gemm::detail::allocate(with_slack(size)), with_slack(size)};
      os::prefault({block.memory.get(), static_cast<std::size_t>(size)});
      return block;
    }
    std::swap(*fit, idle_.back());
    Block block = std::move(idle_.back());
    idle_.pop_back();
    return block;
  }

  void give_back(Block block) {
    const std::lock_guard lock(mutex_);
    if (idle_.size() < idle_.capacity()) idle_.push_back(std::move(block));
  }

  std::mutex mutex_;
  std::vector<Block> idle_;
};

}  // namespace graft::detail::fast
