#pragma once

#include <graft/formats/tflite/detail/running/detection.hpp>
#include <graft/formats/tflite/detail/running/layers.hpp>
#include <graft/formats/tflite/detail/running/movements.hpp>
#include <graft/formats/tflite/detail/running/recurrent.hpp>
#include <graft/formats/tflite/detail/running/spectra.hpp>

namespace graft::tflite::detail::running {

/// A builtin that takes several nodes to say.
struct Definition {
  std::string_view name;
  /// In the BuiltinOptions union.
  Bits options_tag;
  Effects (*build)(Builder&, X);
};

inline constexpr Definition definitions[] = {
    {"ATAN2", 122, angle},
    {"BATCH_TO_SPACE_ND", 24, computed_blocks<op::ov::BatchToSpace>},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", 69, bidirectional_lstm},
    {"BIDIRECTIONAL_SEQUENCE_RNN", 70, bidirectional_rnn},
    {"COMPLEX_ABS", 0, magnitude},
    {"CONV_3D", 106, conv_3d},
    {"DYNAMIC_UPDATE_SLICE", 117, update_slice},
    {"IMAG", 0, complex_part<1>},
    {"LOCAL_RESPONSE_NORMALIZATION", 13, local_response_normalization},
    {"LSTM", 14, lstm},
    {"NON_MAX_SUPPRESSION_V4", 95, suppression<false>},
    {"NON_MAX_SUPPRESSION_V5", 96, suppression<true>},
    {"ONE_HOT", 61, one_hot},
    {"REAL", 0, complex_part<0>},
    {"RFFT2D", 105, spectrum},
    {"RNN", 7, rnn},
    {"SCATTER_ND", 97, scattered_sums},
    {"SLICE", 48, computed_slice},
    {"SPACE_TO_BATCH_ND", 25, computed_blocks<op::ov::SpaceToBatch>},
    {"SVDF", 6, svdf},
    {"TRANSPOSE_CONV", 49, computed_transpose_conv},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 71, sequence_lstm},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 31, sequence_rnn},
    {"WHERE", 85, coordinates},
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
