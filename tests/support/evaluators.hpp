#pragma once

#include <graft/eval/evaluators.hpp>

namespace graft::test {

/// `standard_evaluators()`, compiled once for all suites. Meson's `test_evaluators_dep` provides it.
const Evaluators& evaluators();

}  // namespace graft::test
