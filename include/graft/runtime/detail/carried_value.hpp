#pragma once

#include <algorithm>
#include <graft/core/tensor.hpp>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/runtime/device_memory.hpp>

namespace graft::detail::fast {

using gemm::Index;

/// Room for a size that is likely to grow again.
inline Index with_slack(Index bytes) { return bytes + bytes / 4; }

/// Memory that is kept for the next use. Growing loses its contents.
class GrowingBuffer {
 public:
  std::byte* data() const { return memory_.get(); }

  std::byte* reserve(Index bytes) {
    if (!memory_ || bytes > capacity_) {
      const Index capacity = memory_ ? std::max(bytes, with_slack(capacity_)) : bytes;
      memory_.reset();
      memory_ = gemm::detail::allocate(capacity);
      capacity_ = capacity;
    }
    return data();
  }

 private:
  gemm::detail::Buffer memory_;
  Index capacity_ = 0;
};

/// A tensor that is kept from one run to the next. It is dense, or else each of its matrices has room for
/// further rows. One with such room may live on a device, and is fetched when the host reads it.
class CarriedValue {
 public:
  CarriedValue() = default;
  CarriedValue(const CarriedValue& other) {
    if (other.type_ != ElementType::unknown) assign(other.copy());
  }
  CarriedValue(CarriedValue&&) = default;
  CarriedValue& operator=(const CarriedValue& other) { return *this = CarriedValue(other); }
  CarriedValue& operator=(CarriedValue&&) = default;
  ~CarriedValue() = default;

  /// The tensor may be a view of this one.
  void assign(const Tensor& tensor) {
    const Index size = std::ssize(tensor.bytes());
    std::copy_n(tensor.bytes().data(), size, next(size));
    advance(tensor.element_type(), tensor.extents(), size);
  }

  /// Its elements are right only if it is dense.
  Tensor view() const {
    return Tensor::share(type_, extents_, {now_.data(), static_cast<std::size_t>(size_)}, {});
  }

  Tensor copy() const {
    const auto bytes = std::make_shared<std::vector<std::byte>>(size_);
    write(bytes->data(), 0);
    return Tensor::share(type_, extents_, *bytes, bytes);
  }

  std::byte* data() const { return now_.data(); }

  /// Gives each matrix room for that many rows, or for 0 makes it dense. Returns whether it has moved.
  bool lay_out(Index rows) {
    if (rows == rows_) return false;
    GrowingBuffer moved;
    write(moved.reserve(rows == 0 ? size_ : matrices() * rows * row_size()), rows);
    now_ = std::move(moved);
    next_ = {};
    rows_ = rows;
    away_ = {};
    return true;
  }

  /// Gives its memory on the device, which from now on is the one that counts.
  void* move_to(const runtime::DeviceMemory& device) {
    if (!away_.memory) {
      Away away{&device, device.allocate(room_size())};
      if (size_ > 0) device.upload({data(), static_cast<std::size_t>(room_size())}, {away.memory.get()});
      if (size_ > 0) device.wait();
      away_ = std::move(away);
    }
    return away_.memory.get();
  }

  void move_home() {
    fetch();
    away_ = {};
  }

  /// Where a dense successor is to be written.
  std::byte* next(Index size) { return next_.reserve(size); }

  /// The successor takes its place.
  void advance(ElementType type, const Extents& extents, Index size) {
    std::swap(now_, next_);
    type_ = type;
    rows_ = 0;
    away_ = {};
    grow(extents, size);
  }

  /// Further rows have been written where it lies.
  void grow(const Extents& extents, Index size) {
    extents_ = extents;
    size_ = size;
  }

 private:
  struct Away {
    const runtime::DeviceMemory* device;
    std::shared_ptr<void> memory;
  };

  void fetch() const {
    if (!away_.memory || size_ == 0) return;
    away_.device->download({away_.memory.get()}, {data(), static_cast<std::size_t>(room_size())});
    away_.device->wait();
  }

  Index room_size() const { return matrices() * rows_ * row_size(); }
  Index matrices() const {
    return static_cast<Index>(element_count(std::span(extents_).first(extents_.size() - 2)));
  }
  Index row_size() const { return extents_.back() * bit_width(type_) / 8; }

  void write(std::byte* to, Index rows) const {
    fetch();
    if (rows == 0 && rows_ == 0) {
      std::copy_n(data(), size_, to);
      return;
    }
    const Index used = extents_.end()[-2], width = row_size();
    for (Index i = 0, count = matrices(); i < count; ++i)
      std::copy_n(data() + i * std::max(rows_, used) * width, used * width,
                  to + i * std::max(rows, used) * width);
  }

  ElementType type_ = ElementType::unknown;
  Extents extents_;
  /// The bytes of its elements, and the rows that each matrix has room for, or 0.
  Index size_ = 0, rows_ = 0;
  GrowingBuffer now_, next_;
  Away away_{};
};

}  // namespace graft::detail::fast
