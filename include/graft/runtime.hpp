#pragma once

#include <graft/runtime/profile.hpp>
#include <graft/runtime/session.hpp>
