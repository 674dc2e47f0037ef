#pragma once

#include <graft/core/error.hpp>
#include <graft/pattern/base.hpp>

namespace graft::passes {

using namespace pattern;

namespace detail {
using namespace graft::detail;
}

}  // namespace graft::passes
