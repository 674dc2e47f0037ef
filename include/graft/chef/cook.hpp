#pragma once

#include <graft/chef/chefs.hpp>
#include <graft/chef/detail/cook_model.hpp>
#include <graft/formats/tflite/detail/write_file.hpp>

namespace graft::chef {

/// How a recipe is cooked. It gains only trailing fields with defaults.
struct CookOptions {
  tflite::Format format = tflite::Format::tflite;
  /// For gaussian fillers. The same recipe and seed give the same bytes.
  std::uint64_t seed = 0;
  /// What an Error calls the recipe: NAME:LINE:COLUMN.
  std::string name = "recipe";
};

namespace detail {

// A template only so that it can be compiled once: see instantiate.hpp.
template <class = void>
std::vector<std::byte> cook_with(std::span<const Row> rows, std::string_view recipe,
                                 const CookOptions& options) {
  return wire::to_bytes(cook_file(recipe, options.name, rows, options.format, options.seed));
}

#if defined(GRAFT_EXTERN_CHEFS)
extern template std::vector<std::byte> cook_with<>(std::span<const Row>, std::string_view,
                                                   const CookOptions&);
#endif

}  // namespace detail

/// The bytes of the model file that a recipe describes. `List` has the operators that the recipe may use.
/// Throws an Error with the line and column of the first mistake.
template <class List = Chefs>
std::vector<std::byte> cook(std::string_view recipe, const CookOptions& options = {}) {
  return detail::cook_with(Apply<detail::Rows, List>::all, recipe, options);
}

}  // namespace graft::chef
