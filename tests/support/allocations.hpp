#pragma once

#include <cstddef>

namespace graft::test {

/// How often this thread has called `operator new`, in a program that is linked with allocations.cpp.
extern thread_local std::size_t allocations;
/// What those calls asked for.
extern thread_local std::size_t allocated_bytes;
/// How many blocks it has given back.
extern thread_local std::size_t releases;

}  // namespace graft::test
