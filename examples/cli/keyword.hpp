#pragma once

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

}  // namespace cli
