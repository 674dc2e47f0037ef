#pragma once

#include <graft/runtime/detail/routine.hpp>
#include <mutex>

namespace graft::detail::fast {

/// For tensors outside the arena: outputs, and the values of calls that have no plan. The memory of a large
/// one comes back here, since fresh pages would cost more than most kernels that fill them.
class TensorPool : public std::enable_shared_from_this<TensorPool> {
 public:
  /// Before the first use.
  void make_room_for(std::size_t outputs) { idle_.reserve(outputs + most_values); }

  /// Its elements are not set.
  Tensor tensor_for(const Value& value) {
    const Index size = value.byte_count();
    if (size < least_size)
      return Tensor::generate_bytes(value.type.element_type(), value.extents, [](std::span<std::byte>) {});
    Block block = take(size);
    const std::span bytes(block.memory.get(), static_cast<std::size_t>(size));
    return Tensor::share(value.type.element_type(), value.extents, bytes,
                         std::make_shared<const Lease>(std::move(block), weak_from_this()));
  }

  /// Frees what has been idle since the last call.
  void trim() {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [](const Block& block) { return block.is_stale; });
    for (Block& block : idle_) block.is_stale = true;
  }

 private:
  static constexpr Index least_size = 1 << 16;
  static constexpr std::size_t most_values = 16;

  struct Block {
    gemm::detail::Buffer memory;
    Index size;
    bool is_stale = false;
  };

  class Lease {
   public:
    Lease(Block block, std::weak_ptr<TensorPool> pool) : block_(std::move(block)), pool_(std::move(pool)) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      if (const auto pool = pool_.lock()) pool->give_back(std::move(block_));
    }

   private:
    Block block_;
    std::weak_ptr<TensorPool> pool_;
  };

  Block take(Index size) {
    if (std::optional<Block> idle = take_idle(size)) return std::move(*idle);
    Block block{gemm::detail::allocate(with_slack(size)), with_slack(size)};
    os::prefault({block.memory.get(), static_cast<std::size_t>(size)});
    return block;
  }

  /// The latest that fits, which is the likeliest to be in a cache.
  std::optional<Block> take_idle(Index size) {
    const std::lock_guard lock(mutex_);
    const auto fit = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Block& block) {
      return block.size >= size && block.size <= 4 * size;
    });
    if (fit == idle_.rend()) return {};
    Block block{std::move(fit->memory), fit->size};
    idle_.erase(fit.base() - 1);
    return block;
  }

  /// It allocates nothing.
  void give_back(Block block) {
    const std::lock_guard lock(mutex_);
    if (idle_.capacity() == 0) return;
    if (idle_.size() == idle_.capacity()) idle_.erase(idle_.begin());
    idle_.push_back(std::move(block));
  }

  std::mutex mutex_;
  /// The latest last.
  std::vector<Block> idle_;
};

}  // namespace graft::detail::fast
