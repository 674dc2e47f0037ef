#include "commands.hpp"

std::string cli::version() { return "graft " GRAFT_VERSION; }
