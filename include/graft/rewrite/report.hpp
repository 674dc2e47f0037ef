#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// What a run of passes did: how often each one fired, and whether the run converged.
class Report {
 public:
  /// What one pass did.
  struct Entry {
    std::string pass;
    /// How many changes it made.
    std::size_t count = 0;
    /// If not zero, it would also have fired at this version of the model's format.
    int needs_version = 0;
    /// The run gave up while this pass was still making changes.
    bool still_firing = false;
  };

  /// The passes that have something to report, in the order that they first did.
  const std::vector<Entry>& entries() const { return entries_; }

  /// How many changes the named pass made.
  std::size_t count(std::string_view pass) const {
    const std::size_t index = find(pass);
    return index < entries_.size() ? entries_[index].count : 0;
  }

  /// How many changes all passes made.
  std::size_t total() const {
    std::size_t sum = 0;
    for (const Entry& entry : entries_) sum += entry.count;
    return sum;
  }

  /// Whether any pass made a change.
  bool changed() const { return total() != 0; }
  /// Whether the run ended because nothing more changed, and not at a limit.
  bool converged() const { return still_firing().empty(); }

  /// The passes that were still making changes when the run gave up.
  std::vector<std::string> still_firing() const {
    std::vector<std::string> names;
    for (const Entry& entry : entries_) {
      if (entry.still_firing) names.push_back(entry.pass);
    }
    return names;
  }

  /// Adds to the entry of that pass, or appends one.
  [[gnu::noinline]] void add(const Entry& more) {
    if (more.count == 0 && more.needs_version == 0 && !more.still_firing) return;
    const std::size_t index = find(more.pass);
    if (index == entries_.size()) return entries_.push_back(more);
    Entry& entry = entries_[index];
    entry.count += more.count;
    entry.needs_version = std::max(entry.needs_version, more.needs_version);
    entry.still_firing = entry.still_firing || more.still_firing;
  }

  Report& operator+=(const Report& other) {
    for (const Entry& entry : other.entries_) add(entry);
    return *this;
  }

 private:
  std::size_t find(std::string_view pass) const {
    std::size_t index = 0;
    while (index < entries_.size() && entries_[index].pass != pass) ++index;
    return index;
  }

  std::vector<Entry> entries_;
};

}  // namespace graft
