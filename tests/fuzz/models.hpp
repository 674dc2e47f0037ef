#pragma once

#include <graft/ir/model.hpp>
#include <span>

namespace fuzz {

/// A format's writer and reader. `write` is given a model, and `read_back` reads what it last wrote.
struct RoundTrip {
  void (*write)(const graft::Model&);
  void (*read_back)();
};

/// Takes a model that was read through printing, writing, the default pipeline and writing again.
void exercise(graft::Model& model, const RoundTrip& format);

/// Reads a TFLite or Circle file and exercises each of its entry subgraphs.
void exercise_tflite(std::span<const std::byte> file);

}  // namespace fuzz
