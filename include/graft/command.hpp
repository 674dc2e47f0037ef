#pragma once

// The graft command, for a `main` of your own. Without the compiled library it needs CLI11, {fmt},
// nlohmann/json and minizip besides all that the toolkit does.

#include <graft/command/detail/entry.hpp>
#include <graft/toolkit.hpp>
#include <graft/toolkit/extend.hpp>

#ifndef GRAFT_COMPILED
#include <graft/command/detail/main.hpp>
#endif

namespace graft {

/// Runs the command with further node types and passes, as for `extension_of`, and gives its exit status.
template <class Ops = TypeList<>, class Passes = TypeList<>>
int command(int argc, char** argv) {
  return detail::cli::run_main(argc, argv, extension_of<Ops, Passes>());
}

}  // namespace graft
