#include <graft/chef.hpp>

#include "harness.hpp"
#include "models.hpp"

namespace {

namespace chef = graft::chef;

/// A line of a recipe may rightly ask for 2 GB, which would only slow the search down.
bool is_slow_to_fill(std::string_view recipe) {
  using namespace chef::detail;
  static const Rule grammar = recipe_grammar(graft::Apply<Rows, chef::Chefs>::all, Format::circle);
  const auto is_slow = [](const Block& graph) {
    const auto operands = graph.blocks("operand");
    return std::any_of(operands.begin(), operands.end(), [](const Block& operand) {
      const std::size_t count = product(operand.block("shape").numbers("dim"));
      return operand.has("filler") && count > 1U << 12 && count < std::size_t{1} << 40;
    });
  };
  bool is_any_slow = false;
  fuzz::accepts([&] {
    const Block main =
        Parser(recipe.substr(recipe.starts_with("\xef\xbb\xbf") ? 3 : 0), Format::circle).parse(grammar);
    const auto others = main.blocks("graph");
    is_any_slow = is_slow(main) || std::any_of(others.begin(), others.end(), is_slow);
  });
  return is_any_slow;
}

void uncook_and_cook_again(std::span<const std::byte> file) {
  const chef::Uncooked first = chef::uncook(file);
  const chef::Uncooked second = chef::uncook(chef::cook(first.recipe, {.format = first.format}));
  fuzz::require(!first.losses.empty() || first.recipe == second.recipe,
                "uncooking lost something in silence");
}

}  // namespace

extern "C" int fuzz_recipe(const std::uint8_t* data, std::size_t size) {
  using graft::tflite::Format;
  const std::string_view recipe = fuzz::text_of(data, size);
  if (is_slow_to_fill(recipe)) return -1;
  std::vector<std::byte> file;
  if (!fuzz::accepts(
          [&] { file = chef::cook(recipe, {.format = size % 4 == 0 ? Format::tflite : Format::circle}); }))
    return 0;
  fuzz::must_accept("uncooking and cooking again", [&] { uncook_and_cook_again(file); });
  fuzz::exercise_tflite(file);
  return 0;
}
