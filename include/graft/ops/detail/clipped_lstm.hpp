#pragma once

#include <graft/ops/recurrent.hpp>

namespace graft::detail::ops {

/// An LSTM whose cell stays within plus and minus `cell_clip`, as TFLite's converter has Keras's. It has a
/// kernel but no evaluator, so it is only for a Session's copy, with constant weights and usual activations.
struct ClippedLSTM : op::LSTM {
  float cell_clip = 0;

  static void attributes(auto& self, auto& visit) {
    op::LSTM::attributes(self, visit);
    visit("cell_clip", self.cell_clip);
  }
};

}  // namespace graft::detail::ops
