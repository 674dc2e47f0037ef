#pragma once

#include <graft/core/config.hpp>
#include <graft/core/dim.hpp>
#include <graft/core/element_type.hpp>
#include <graft/core/error.hpp>
#include <graft/core/fixed_string.hpp>
#include <graft/core/formula.hpp>
#include <graft/core/half.hpp>
#include <graft/core/mapped_file.hpp>
#include <graft/core/output_file.hpp>
#include <graft/core/shape.hpp>
#include <graft/core/tensor.hpp>
#include <graft/core/type_id.hpp>
#include <graft/core/type_list.hpp>
