#pragma once

#include <graft/chef/chefs.hpp>
#include <graft/chef/detail/uncook_model.hpp>
#include <graft/formats/tflite/detail/read_file.hpp>

namespace graft::chef {

/// What `uncook` gives. It gains only trailing fields.
struct Uncooked {
  std::string recipe;
  /// The model's, and so the one to cook the recipe to.
  tflite::Format format = tflite::Format::tflite;
  /// One line for each kind of thing that the model holds and the recipe does not.
  std::vector<std::string> losses;
  /// What the recipe uses that tflchef and circlechef lack.
  std::vector<std::string> extensions;
};

namespace detail {

// A template only so that it can be compiled once: see instantiate.hpp.
template <class = void>
Uncooked uncook_with(std::span<const Row> rows, std::span<const std::byte> model) {
  const wire::File file =
      wire::read_file({{reinterpret_cast<const char*>(model.data()), model.size()}, nullptr});
  RecipeWriter writer(file.format);
  ModelUncook(file, rows, writer).uncook();
  return {writer.take_text(), file.format, writer.losses(), writer.extensions()};
}

#if defined(GRAFT_EXTERN_CHEFS)
extern template Uncooked uncook_with<>(std::span<const Row>, std::span<const std::byte>);
#endif

}  // namespace detail

/// A recipe for a TFLite or Circle file, with its weights exactly. Throws an Error if the file is damaged, or
/// has a builtin operator or an element type that recipes lack.
template <class List = Chefs>
Uncooked uncook(std::span<const std::byte> model) {
  return detail::uncook_with(Apply<detail::Rows, List>::all, model);
}

}  // namespace graft::chef
