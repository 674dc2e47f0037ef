#pragma once

// To compile the built-in evaluators once for a whole program, define GRAFT_EXTERN_EVALUATORS everywhere and
// include this header in exactly one source file.

#include <graft/eval.hpp>

template const graft::Evaluators& graft::Evaluators::of<graft::op::All>();
template const graft::Evaluators& graft::detail::eval::standard_evaluators_and<>(const Evaluators*);
