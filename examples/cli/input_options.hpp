#pragma once

// What `--input`, `--input-shape` and `--dim` say of a model's inputs. Lists are in the order of its
// parameters.

#include <graft/ir/model.hpp>
#include <graft/rewrite/report.hpp>

#include "commands.hpp"

namespace cli {

/// No tensor for an input that is not given.
std::vector<graft::Tensor> given_inputs(const InputArguments& arguments, const graft::Model& model,
                                        std::vector<std::string>& warnings);

/// Unranked for an input that nothing is asked of.
std::vector<graft::Shape> requested_shapes(const InputArguments& arguments, const graft::Model& model);

/// Gives the model those shapes. The report is that of loosening its built-in sizes.
graft::Report set_input_shapes(graft::Model& model, const std::vector<graft::Shape>& shapes);

/// Likewise, but only if they contradict sizes that it has fixed. Otherwise the model stays as its file has
/// it.
void make_room_for(const std::vector<graft::Shape>& shapes, graft::Model& model);

}  // namespace cli
