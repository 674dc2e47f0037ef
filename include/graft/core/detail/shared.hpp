#pragma once

#include <cstddef>
#include <utility>

namespace graft::detail {

/// An immutable T with shared ownership, like a shared_ptr in half the space. Every node holds one.
template <class T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T&& value) : box_(new Box{1, std::move(value)}) {}
  Shared(const Shared& other) : box_(other.box_) {
    if (box_ != nullptr) __atomic_fetch_add(&box_->owners, 1, __ATOMIC_RELAXED);
  }
  Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Shared() {
    if (box_ != nullptr && __atomic_sub_fetch(&box_->owners, 1, __ATOMIC_ACQ_REL) == 0) destroy(box_);
  }

  explicit operator bool() const { return box_ != nullptr; }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }
  friend bool operator==(const Shared&, const Shared&) = default;

 private:
  struct Box {
    std::size_t owners;
    T value;
  };

  [[gnu::noinline]] static void destroy(Box* box) { delete box; }

  Box* box_ = nullptr;
};

}  // namespace graft::detail
