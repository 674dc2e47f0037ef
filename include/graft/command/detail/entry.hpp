#pragma once

#include <graft/toolkit/extension.hpp>

namespace graft::detail::cli {

/// It is a template so that the compiled library can hold it.
template <class = void>
int run_main(int argc, char** argv, Extension extension);

}  // namespace graft::detail::cli
