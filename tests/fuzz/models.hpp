#pragma once

#include <graft/ir/model.hpp>
#include <span>

namespace fuzz {

/// A format's writer and reader. `write` is given a model, and `read_back` reads what it last wrote.
struct RoundTrip {
  void (*write)(const graft::Model&);
  void (*read_back)();
};

/// Takes a model that was read through printing, writing, the default pipeline and writing again, and then
/// through the two functions below.
void exercise(graft::Model& model, const RoundTrip& format);

/// Converts a model to each other format, writes the result and reads it back.
void exercise_conversions(const graft::Model& model);

/// Makes a Session, plans it for seeded input sizes, and runs it if that is little work. `simplified` is the
/// model after the default pipeline, in which more sizes are known.
void exercise_session(const graft::Model& model, const graft::Model& simplified);

/// Reads a TFLite or Circle file and exercises each of its entry subgraphs.
void exercise_tflite(std::span<const std::byte> file);

}  // namespace fuzz
