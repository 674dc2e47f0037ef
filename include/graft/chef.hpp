#pragma once

// Recipes to TFLite and Circle models, and back. Needs the FlatBuffers headers.

#include <graft/chef/chefs.hpp>
#include <graft/chef/cook.hpp>
#include <graft/chef/rows.hpp>
#include <graft/chef/uncook.hpp>
