#pragma once

// Whole jobs on files of any format: all that the graft command does.
//
// The functions are declared in toolkit/ and defined in toolkit/detail/. Each is a template without
// arguments, so that a program compiles only those that it calls, or none if it links the compiled library.

#include <graft/toolkit/compare.hpp>
#include <graft/toolkit/convert.hpp>
#include <graft/toolkit/extension.hpp>
#include <graft/toolkit/files.hpp>
#include <graft/toolkit/inputs.hpp>
#include <graft/toolkit/layers.hpp>
#include <graft/toolkit/optimize.hpp>
#include <graft/toolkit/surgery.hpp>

#ifndef GRAFT_COMPILED
#include <graft/toolkit/detail/catalogue_groups.hpp>
#include <graft/toolkit/detail/convert.hpp>
#include <graft/toolkit/detail/default_group.hpp>
#include <graft/toolkit/detail/layers.hpp>
#include <graft/toolkit/detail/optimize.hpp>
#endif
