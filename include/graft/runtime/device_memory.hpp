#pragma once

#include <cstddef>
#include <graft/gemm/matrix.hpp>
#include <memory>
#include <span>

namespace graft::runtime {

/// An address on a device: an offset in bytes into a block from `DeviceMemory::allocate`.
struct Place {
  void* memory = nullptr;
  gemm::Index offset = 0;

  bool operator==(const Place&) const = default;
};

/// The memory of a back end that does not compute in the host's. Copies and routines take effect in the order
/// of their calls, but may return before they have. Several threads may call at once. Failures are Errors.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  /// A block of at least that many bytes, which may be 0.
  virtual std::shared_ptr<void> allocate(gemm::Index bytes) const = 0;
  /// Copies to the device. The caller leaves `from` unchanged until the next `wait`.
  virtual void upload(std::span<const std::byte> from, Place to) const = 0;
  /// Copies from the device. The caller does not read `to` until the next `wait`.
  virtual void download(Place from, std::span<std::byte> to) const = 0;
  /// Returns when all earlier copies and routines are done.
  virtual void wait() const = 0;
};

}  // namespace graft::runtime
