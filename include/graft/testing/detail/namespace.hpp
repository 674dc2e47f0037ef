#pragma once

#include <graft/core/error.hpp>

namespace graft::testing::detail {

using namespace graft::detail;
using namespace graft::detail::rewrites;

}  // namespace graft::testing::detail
