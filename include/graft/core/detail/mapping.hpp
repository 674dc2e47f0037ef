#pragma once

#include <graft/core/detail/system/files.hpp>
#include <graft/core/detail/system/memory.hpp>

namespace graft::detail {

/// Lets bytes of a mapped file stop counting as this process's memory. They can still be read, and then come
/// back from the file. Other bytes are left alone.
inline void release_pages(std::span<const std::byte> bytes, const std::shared_ptr<const void>& owner) {
  if (std::get_deleter<os::Unmap>(owner) != nullptr) os::release_mapped(bytes);
}

}  // namespace graft::detail
