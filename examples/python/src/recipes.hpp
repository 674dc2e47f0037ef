#pragma once

// TFLite and Circle models from text, and back.

#include <graft/chef.hpp>

#include "model.hpp"

namespace binding {

inline nb::bytes cook(const std::string& recipe, const std::string& format, std::uint64_t seed) {
  using enum graft::tflite::Format;
  const graft::chef::CookOptions options{
      .format = chosen<graft::tflite::Format>("format", format, {{"tflite", tflite}, {"circle", circle}}),
      .seed = seed};
  return bytes_of(without_gil([&] { return graft::chef::cook(recipe, options); }));
}

inline nb::str uncook(const Source& source) {
  const graft::chef::Uncooked done = working_on(source, opened(source, true), [](const graft::Model& graph) {
    return graft::chef::uncook(graft::to_bytes(graph));
  });
  warn_of(done.losses);
  return text_of(done.recipe);
}

inline void bind_recipes(nb::module_& module) {
  module.def("cook", cook, "recipe"_a, nb::kw_only(), "format"_a = "tflite", "seed"_a = 0,
             R"(Gives the bytes of the "tflite" or "circle" file that a recipe's text describes.

`seed` is for its random fillers.)");
  module.def("uncook", uncook, "model"_a,
             "Gives a recipe for a TFLite or Circle model, and warns of what a recipe cannot hold.");
}

}  // namespace binding
