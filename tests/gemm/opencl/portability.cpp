// The kernels are standard OpenCL C 1.2 without 64-bit integers, by the word of a compiler that no device
// here uses.

#include <cstdlib>
#include <gemm/opencl/sweep.hpp>
#include <support/scratch.hpp>

using namespace graft;
using namespace graft::test;
namespace internal = opencl::detail;

namespace {

void check_with_clang(const internal::Recipe& recipe, bool has_fp16) {
  const char* clang = std::getenv("GRAFT_TEST_CLANG");
  REQUIRE(clang != nullptr);
  const Scratch scratch;
  const std::string path =
      scratch.file("kernel.cl", "#pragma GCC poison long long2 ulong\n" + recipe.source()).string();
  const std::string command = detail::cat(
      "'", clang,
      "' -x cl -cl-std=CL1.2 --target=spir64 -fsyntax-only -Wall -Wpedantic -Werror -Xclang -cl-ext=-all",
      has_fp16 ? ",+cl_khr_fp16" : "", recipe.definitions, " -DINDEX=int '", path, "'");
  CAPTURE(command);
  CHECK(std::system(command.c_str()) == 0);
}

internal::Recipe recipe_of(const internal::Arithmetic& arithmetic, const Variant& variant) {
  const opencl::Config& config = variant.config;
  const auto input = [&](bool is_packed, const internal::Blocking& blocking, Layout layout) {
    const internal::View view{
        {}, 2, 2, layout == Layout::column_major ? 1 : 4, layout == Layout::row_major ? 1 : 2};
    return is_packed ? internal::Input{{}, blocking, {}, true}
                     : internal::input_in_place(view, blocking.tile, blocking.depth);
  };
  return internal::multiply_recipe(
      {}, arithmetic, internal::clamp_to(config, {64, 64, 64}),
      input(config.family == Family::reshaped, internal::blocking_of_a(config), variant.a),
      input(config.family != Family::native, internal::blocking_of_b(config), variant.b));
}

}  // namespace

TEST_CASE("clang takes the kernels" * doctest::skip()) {
  constexpr internal::Element f32 = internal::element_of<float>, f16 = internal::element_of<Half>;
  constexpr internal::Element u8 = internal::element_of<std::uint8_t>;
  for (int round = 0; round < 16; ++round) {
    const bool has_fp16 = round % 2 == 0;
    check_with_clang(internal::pack_recipe(1 << roll(3), 1 + roll(16)), has_fp16);
    const internal::Element result = round % 4 < 2 ? u8 : internal::element_of<std::int32_t>;
    check_with_clang(recipe_of({u8, internal::element_of<std::int8_t>, result}, random_variant(false)),
                     has_fp16);
    check_with_clang(recipe_of({f32, f32, f32}, random_variant(round % 4 < 2)), has_fp16);
    check_with_clang(recipe_of({f16, f16, f16}, random_variant(round % 4 < 2)), has_fp16);
    const Variant variant = random_variant(round % 4 < 2);
    check_with_clang(recipe_of({f16, f16, f16, variant.config.family != Family::work_group}, variant), true);
  }
}
