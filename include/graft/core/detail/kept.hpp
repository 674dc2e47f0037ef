#pragma once

#include <map>
#include <mutex>

namespace graft::detail {

/// The T that was made from `source` when it was first asked for. It lasts as long as the program, and so
/// must the source.
template <class T, class Source>
const T& kept(const Source& source) {
  static std::mutex mutex;
  static std::map<const Source*, T> made;
  const std::lock_guard lock(mutex);
  return made.try_emplace(&source, source).first->second;
}

}  // namespace graft::detail
