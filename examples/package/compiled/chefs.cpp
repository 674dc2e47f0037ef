#include <graft/chef/instantiate.hpp>
