#pragma once

#include <graft/command/detail/problems.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <string>

namespace graft::detail::cli {

/// An option's value as one of the .mlgo format's keywords. `choices` lists them for the error.
template <class Keyword>
Keyword keyword(const std::string& option, const std::string& text, const std::string& choices) {
  if (const auto found = mlgo::from_string<Keyword>(text)) return *found;
  throw UsageError(option + " must be " + choices + ", not '" + text + "'");
}

inline mlgo::DataType data_type_named(const std::string& text) {
  return keyword<mlgo::DataType>("--dtype", text,
                                 "f32, f16, qasymm8, bf16, f32-f16, f32-bf16, f32-q8 or f32-q4");
}

}  // namespace graft::detail::cli
