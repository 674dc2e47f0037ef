#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace graft {

/// How many operators of each name a file would have: what each format's `count_operators` gives.
using OperatorCounts = std::map<std::string, std::size_t>;

}  // namespace graft
