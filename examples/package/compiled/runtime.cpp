#include <graft/runtime/instantiate.hpp>
