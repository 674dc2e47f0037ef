#pragma once

#include <graft/pattern.hpp>
#include <graft/rewrite/explain.hpp>
#include <graft/rewrite/graph_rewrite.hpp>
#include <graft/rewrite/matcher_pass.hpp>
#include <graft/rewrite/pass_config.hpp>
#include <graft/rewrite/pass_info.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <graft/rewrite/report.hpp>
#include <graft/rewrite/rewriter.hpp>
