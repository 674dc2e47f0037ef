#pragma once

#include <cstddef>
#include <utility>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace graft::detail {

/// An immutable T with shared ownership, like a shared_ptr in half the space. Every node holds one.
template <class T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T&& value) : box_(new Box{1, std::move(value)}) {}
  constexpr Shared(const Shared& other) : box_(other.box_) {
    if (box_ != nullptr) add_owners(1);
  }
  constexpr Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  constexpr Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  [[gnu::always_inline]] constexpr ~Shared() {
    if (box_ != nullptr && add_owners(-1) == 0) destroy(box_);
  }

  constexpr explicit operator bool() const { return box_ != nullptr; }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }
  friend bool operator==(const Shared&, const Shared&) = default;

 private:
  struct Box {
    std::ptrdiff_t owners;
    T value;
  };

  [[gnu::always_inline]] std::ptrdiff_t add_owners(std::ptrdiff_t change) const {
#if __has_include(<sys/single_threaded.h>)
    // As shared_ptr does, skip the locked instruction while the process has one thread.
    if (__libc_single_threaded != 0) return box_->owners += change;
#endif
    return __atomic_add_fetch(&box_->owners, change, __ATOMIC_ACQ_REL);
  }

  [[gnu::noinline]] static void destroy(Box* box) { delete box; }

  Box* box_ = nullptr;
};

}  // namespace graft::detail
