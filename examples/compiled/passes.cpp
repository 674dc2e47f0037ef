#include <graft/passes/instantiate.hpp>
