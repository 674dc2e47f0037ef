#pragma once

#include <graft/legalize/device_target.hpp>
#include <graft/legalize/expand_operators.hpp>
#include <graft/legalize/layout.hpp>
#include <graft/legalize/legalize.hpp>
#include <graft/legalize/linear_levels.hpp>
#include <graft/legalize/partition.hpp>
#include <graft/legalize/quantized_forms.hpp>
#include <graft/legalize/quantized_layers.hpp>
#include <graft/legalize/rules.hpp>
