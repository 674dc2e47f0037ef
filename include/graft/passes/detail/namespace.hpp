#pragma once

#include <graft/core/error.hpp>
#include <graft/pattern/base.hpp>

namespace graft::passes {

using namespace pattern;

namespace detail {
using namespace graft::detail;
using namespace graft::detail::rewrites;
}  // namespace detail

}  // namespace graft::passes
