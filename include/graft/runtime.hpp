#pragma once

#include <graft/runtime/options.hpp>
#include <graft/runtime/profile.hpp>
#include <graft/runtime/routine.hpp>
#include <graft/runtime/session.hpp>
#include <graft/runtime/state.hpp>
