#include <graft/command/detail/main.hpp>

template int graft::detail::cli::run_main<>(int, char**, Extension);
