#include "support/evaluators.hpp"

#include <graft/eval.hpp>

const graft::Evaluators& graft::test::evaluators() { return standard_evaluators(); }
