#pragma once

#include <graft/core/error.hpp>

namespace graft::testing::detail {

using namespace graft::detail;

}  // namespace graft::testing::detail
