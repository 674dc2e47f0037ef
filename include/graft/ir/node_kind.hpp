#pragma once

#include <cstdint>

namespace graft {

/// The forms that a node takes in A-normal form.
enum class NodeKind : std::uint8_t { call, parameter, constant, body };

}  // namespace graft
