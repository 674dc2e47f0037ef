#pragma once

#include <graft/gemm/instruction_set.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <string>

#include "commands.hpp"

namespace cli {

/// An option's value as one of the .mlgo format's keywords. `choices` lists them for the error.
template <class Keyword>
Keyword keyword(const std::string& option, const std::string& text, const std::string& choices) {
  if (const auto found = graft::mlgo::from_string<Keyword>(text)) return *found;
  throw UsageError(option + " must be " + choices + ", not '" + text + "'");
}

inline graft::mlgo::DataType data_type_named(const std::string& text) {
  return keyword<graft::mlgo::DataType>("--dtype", text, "f32, f16 or qasymm8");
}

inline graft::gemm::InstructionSet instruction_set_named(const std::string& text) {
  std::string names;
  for (const graft::gemm::InstructionSet set : graft::gemm::instruction_sets) {
    if (to_string(set) == text) return set;
    names.append(names.empty() ? "" : ", ").append(to_string(set));
  }
  throw UsageError("there is no instruction set '" + text + "'; --isa takes " + names);
}

}  // namespace cli
