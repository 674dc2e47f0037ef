#pragma once

#include <graft/pattern/base.hpp>
#include <graft/pattern/build.hpp>
#include <graft/pattern/describe.hpp>
#include <graft/pattern/expressions.hpp>
#include <graft/pattern/match.hpp>
#include <graft/pattern/matcher.hpp>
#include <graft/pattern/near_miss.hpp>
#include <graft/pattern/predicates.hpp>
