#pragma once

#include <cstdint>

namespace graft::legal {

/// Where images have their channels.
enum class ImageLayout : std::uint8_t { channels_first, channels_last };

}  // namespace graft::legal
