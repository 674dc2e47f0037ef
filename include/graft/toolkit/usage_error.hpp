#pragma once

#include <graft/core/error.hpp>

namespace graft {

/// The options contradict each other, or one has a value that is never valid. The command ends with status 2
/// for this, and with 1 for any other error.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace graft
