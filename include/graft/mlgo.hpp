#pragma once

#include <graft/mlgo/compile.hpp>
#include <graft/mlgo/fault.hpp>
#include <graft/mlgo/read.hpp>
#include <graft/mlgo/table.hpp>
#include <graft/mlgo/token_stream.hpp>
#include <graft/mlgo/tree.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <graft/mlgo/write.hpp>
