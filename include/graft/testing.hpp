#pragma once

#include <graft/testing/checked_run.hpp>
#include <graft/testing/comparison.hpp>
#include <graft/testing/difference.hpp>
#include <graft/testing/equivalence.hpp>
#include <graft/testing/seeded_inputs.hpp>
#include <graft/testing/self_check.hpp>
