#pragma once

#include <graft/passes/activation_fusions.hpp>
#include <graft/passes/catalogue.hpp>
#include <graft/passes/cleanup.hpp>
#include <graft/passes/constant_folding.hpp>
#include <graft/passes/control_flow.hpp>
#include <graft/passes/no_ops.hpp>
#include <graft/passes/normalization_fusions.hpp>
#include <graft/passes/pipelines.hpp>
#include <graft/passes/weight_folding.hpp>
