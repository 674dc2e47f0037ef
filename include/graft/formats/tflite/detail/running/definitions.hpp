#pragma once

#include <graft/formats/tflite/detail/running/detection.hpp>
#include <graft/formats/tflite/detail/running/movements.hpp>
#include <graft/formats/tflite/detail/running/recurrent.hpp>

namespace graft::tflite::detail::running {

/// A builtin that takes several nodes to say.
struct Definition {
  std::string_view name;
  /// In the BuiltinOptions union.
  Bits options_tag;
  Effects (*build)(Builder&, X);
};

inline constexpr Definition definitions[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", 69, bidirectional_lstm},
    {"BIDIRECTIONAL_SEQUENCE_RNN", 70, bidirectional_rnn},
    {"DYNAMIC_UPDATE_SLICE", 117, update_slice},
    {"LSTM", 14, lstm},
    {"NON_MAX_SUPPRESSION_V4", 95, suppression<false>},
    {"NON_MAX_SUPPRESSION_V5", 96, suppression<true>},
    {"RNN", 7, rnn},
    {"SLICE", 48, computed_slice},
    {"SVDF", 6, svdf},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 71, sequence_lstm},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 31, sequence_rnn},
    {"ZEROS_LIKE", 67, zeros_like},
};

/// Null for an operator without one.
inline const Definition* find_definition(std::string_view name) {
  for (const Definition& definition : definitions) {
    if (definition.name == name) return &definition;
  }
  return nullptr;
}

}  // namespace graft::tflite::detail::running
