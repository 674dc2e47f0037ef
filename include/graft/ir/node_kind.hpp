#pragma once

#include <cstdint>

namespace graft {

/// What a node is: an operator's call, an input of its graph, a tensor, or a nested graph.
enum class NodeKind : std::uint8_t { call, parameter, constant, body };

}  // namespace graft
