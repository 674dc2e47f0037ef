#pragma once

#include <graft/mlgo/compile.hpp>
#include <graft/mlgo/dot.hpp>
#include <graft/mlgo/embed.hpp>
#include <graft/mlgo/fault.hpp>
#include <graft/mlgo/measurements.hpp>
#include <graft/mlgo/read.hpp>
#include <graft/mlgo/table.hpp>
#include <graft/mlgo/token_stream.hpp>
#include <graft/mlgo/train.hpp>
#include <graft/mlgo/tree.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <graft/mlgo/write.hpp>
