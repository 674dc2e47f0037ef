#pragma once

// All that depends on a model's file format.

#include <graft/ir/model.hpp>
#include <string>

#include "commands.hpp"

namespace cli {

/// Throws a UsageError unless `output` names a file of `input`'s format.
void require_same_format(const std::string& input, const std::string& output);

graft::Model load(const std::string& path);
void save(const graft::Model& model, const std::string& path);
void raise_opset(graft::Model& model, int opset);

/// The nodes that the saved file would have.
Census census(const graft::Model& model);

/// `action()`, with any error placed in the file.
decltype(auto) in_file(const std::string& path, const auto& action) {
  try {
    return action();
  } catch (const graft::Error& error) {
    throw error.within(path);
  }
}

}  // namespace cli
