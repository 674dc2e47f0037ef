#pragma once

// The commands that turn recipes into models and back: what each takes, and what it gives for printing.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace cli {

/// A file named "-" is standard input or output.
struct RecipeArguments {
  std::string input;
  std::string output;
  std::string format;
  std::uint64_t seed = 0;
  bool as_json = false;
};

struct RecipeResult {
  std::string output;
  std::string format;
  std::size_t bytes = 0;
  std::vector<std::string> warnings = {};
};

RecipeResult cook(const RecipeArguments& arguments);
RecipeResult uncook(const RecipeArguments& arguments);

void print(const RecipeResult& result, bool as_json);

}  // namespace cli
