#include <graft/eval/instantiate.hpp>
