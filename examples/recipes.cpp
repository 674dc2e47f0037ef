// Cooks a model from a recipe and back, with the built-in chefs and with more.

#include <cstdio>
#include <graft/chef.hpp>

using namespace graft;
using namespace graft::chef;

bool cooks_and_uncooks() {
  const std::string_view recipe = R"(
    operand { name: "x" type: FLOAT32 shape { dim: [1, 3] } }
    operand { name: "k" type: FLOAT32 shape { dim: 3 } filler { tag: "gaussian" arg: ["0", "1"] } }
    operand { name: "y" type: FLOAT32 shape { dim: [1, 3] } }
    operation { type: "Add" input: ["x", "k"] output: "y" add_options { activation: RELU } }
    input: "x"
    output: "y")";

  const std::vector<std::byte> model = cook(recipe, {.format = tflite::Format::circle, .seed = 7});
  const Uncooked back = uncook(model);  // recipe, format, losses, extensions

  std::puts(back.recipe.c_str());
  return cook(back.recipe, {.format = back.format}) == model;
}

bool cooks_with_more_chefs() {
  using Conv3D = Builtin<"Conv3D", "CONV_3D", "Conv3DOptions", "conv3d_options">;
  using Clamp = Custom<"Clamp", "clamp_options", Real<"limit", 6.0F>, Integer<"axis", -1>>;
  using MyChefs = Join<Chefs, TypeList<Conv3D, Clamp>>;

  const std::vector<std::byte> model =
      cook<MyChefs>(R"(operation { type: "Custom" custom_code: "Clamp" clamp_options { limit: 2.5 } })");

  return uncook<MyChefs>(model).recipe.find("limit: 2.5") != std::string::npos;
}

int main() { return cooks_and_uncooks() && cooks_with_more_chefs() ? 0 : 1; }
