#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <gemm/tables.hpp>
#include <graft/gemm.hpp>
#include <map>
#include <support/errors.hpp>
#include <vector>

using namespace graft;
using gemm::Family;
using gemm::Matrix;

namespace {

constexpr auto portable = gemm::InstructionSet::portable;

constexpr auto two_tiles = mlgo::compile<R"(<header>, gemm-version, [1,0,0], ip-type, cpu, </header>
<heuristics-table>
0, portable, 1, f32, best-performance, static, gemm-type, [m]
1, portable, 1, f32, best-performance, static, gemm-config-native, [n]
2, portable, 1, f16, best-performance, static, gemm-config-native, []
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <, num, 100, 1, 2
l, 1, gemm-type, native
l, 2, gemm-type, reshaped
</heuristic>
<heuristic, 1>
b, 0, var, n, <, num, 5, 1, 2
l, 1, gemm-config-native, [3,4,1]
l, 2, gemm-config-native, [1,12,1]
</heuristic>
<heuristic, 2>, l, 0, gemm-config-native, [7,7,7], </heuristic>)">;

constexpr auto no_trees =
    mlgo::compile<"<header>,gemm-version[1 0 0]ip-type,gpu,</header>,<heuristics-table>,</heuristics-table>">;

gemm::InstructionSet first_supported(std::initializer_list<gemm::InstructionSet> sets) {
  const auto* const found = std::find_if(sets.begin(), sets.end(), gemm::is_supported);
  return found == sets.end() ? portable : *found;
}

gemm::Engine<float> portable_with(const mlgo::Table& table) { return gemm::Engine<float>({portable, table}); }

}  // namespace

TEST_CASE("the default is the best supported instruction set that has kernels for the element type") {
  using enum gemm::InstructionSet;
  const auto wide_sve = is_supported(sve) && gemm::Engine<float>({sve}).tiles()[0].columns > 16 ? sve : sme;
  CHECK(gemm::Engine<float>().instruction_set() == first_supported({avx512, avx2, sme, wide_sve, neon}));
  CHECK(gemm::Engine<BFloat16>().instruction_set() ==
        first_supported({amx, avx512_bf16, avx512, avx2, sme, neon_bf16, neon}));
  CHECK(gemm::Engine<Half>().instruction_set() == first_supported({avx512, avx2, neon}));
  CHECK(gemm::Engine<Half>({.sum_in_f16 = true}).instruction_set() ==
        first_supported({avx512, avx2, neon_fp16, neon}));
  const auto for_bytes =
      first_supported({amx, avx512_vnni, avx_vnni, avx2, sme, wide_sve, neon_i8mm, neon_dot, neon});
  CHECK(gemm::Engine<std::uint8_t>().instruction_set() == for_bytes);
  CHECK(gemm::Engine<std::int8_t>().instruction_set() == for_bytes);
}

TEST_CASE("an instruction set that the processor lacks or the cap rules out cannot be forced") {
  const char* const cap = std::getenv("GRAFT_MAX_ISA");
  bool is_past_cap = false;
  for (const gemm::InstructionSet set : gemm::instruction_sets) {
    const bool is_there = set == portable || gemm::detail::processor_has(set);
    CHECK(is_supported(set) == (is_there && !is_past_cap));
    if (!is_supported(set))
      CHECK(test::error_of([&] { gemm::Engine<float>({set}); }) ==
            (is_there ? detail::cat("GRAFT_MAX_ISA is '", cap, "', which rules out ", set, " kernels")
                      : detail::cat("this processor cannot run ", set, " kernels")));
    if (cap != nullptr && to_string(set) == cap) is_past_cap = true;
  }
}

TEST_CASE("a cap names an instruction set, or is empty") {
  CHECK(gemm::detail::cap_named("avx2") == gemm::InstructionSet::avx2);
  CHECK(gemm::detail::cap_named("") == gemm::instruction_sets.back());
  CHECK(test::error_of([] { gemm::detail::cap_named("sse2"); }) ==
        test::has("GRAFT_MAX_ISA is 'sse2', which is not one of portable, neon, "));
}

TEST_CASE("a choice prints its instruction set, family and tile") {
  const gemm::Engine<float> engine({portable});
  CHECK(to_string(engine.choose({1, 500, 500})) == "portable native 1x16");
  CHECK(to_string(engine.choose({99, 500, 500})) == "portable reshaped-only-rhs 4x8");
  CHECK(explain_fallback(engine.choose({99, 500, 500})).empty());
}

TEST_CASE("a compiled table has only its own tiles") {
  const gemm::Engine<float> engine(two_tiles);
  CHECK(engine.tiles() == std::vector<gemm::Tile>{{3, 4}, {1, 12}});
  CHECK(to_string(engine.choose({9, 9, 9})) == "portable native 1x12");
  CHECK(to_string(engine.choose({100, 9, 9})) == "portable reshaped 3x4");
  CHECK(explain_fallback(engine.choose({100, 9, 9})) ==
        "the table has no gemm-config-reshaped tree for portable");

  const float a[] = {1, 2, 3, 4};
  std::vector<float> c(4);
  const gemm::Choice choice =
      gemm::multiply<two_tiles>(Matrix{a, 2, 2}, Matrix{a, 2, 2}, Matrix{c.data(), 2, 2});
  CHECK(to_string(choice) == "portable native 3x4");
  CHECK(c == std::vector<float>{7, 10, 15, 22});
  gemm::multiply(Matrix{a, 2, 2}, Matrix{a, 2, 2}, Matrix{c.data(), 2, 2}, {.alpha = 2, .beta = 1});
  CHECK(c == std::vector<float>{21, 30, 45, 66});
}

TEST_CASE("a compiled table without tiles for any processor of this kind gets the built-in kernels") {
  CHECK(to_string(gemm::Engine<float>(no_trees).choose({50, 60, 70})) ==
        to_string(gemm::Engine<float>().choose({50, 60, 70})));
}

TEST_CASE("a loaded table picks among the compiled tiles, or says why not") {
  const auto verdict = [](const mlgo::Table& table) {
    const gemm::Choice choice = portable_with(table).choose({99, 500, 500});
    return to_string(choice) + ": " + explain_fallback(choice);
  };
  CHECK(verdict(test::table_forcing(portable, Family::reshaped, {1, 16})) == "portable reshaped 1x16: ");
  CHECK(verdict(test::table_forcing(portable, Family::native, {0, 5})) ==
        "portable native 4x8: the table's tile 0x5 is not compiled for portable");
  CHECK(verdict(test::table_forcing(portable, Family::reshaped, {1, 16}, true)) ==
        "portable reshaped 4x8: the table's tile 1x16 needs an OpenCL image");
  CHECK(verdict(test::table_forcing(gemm::InstructionSet::neon, Family::native, {1, 16})) ==
        "portable reshaped-only-rhs 4x8: the table has no gemm-type tree for portable; "
        "the table has no gemm-config-reshaped-only-rhs tree for portable");
}

TEST_CASE("a table from the first release picks the tiles that it did") {
  using enum gemm::InstructionSet;
  const auto picks = [](auto element, gemm::InstructionSet set, gemm::Tile tile) {
    using T = decltype(element);
    const mlgo::Table table =
        test::table_forcing(set, Family::reshaped, tile, false, gemm::detail::Element<T>::data_type);
    return gemm::Engine<T>({.table = table}).choose({9, 9, 9}) == gemm::Choice{set, Family::reshaped, tile};
  };
  const std::map<gemm::InstructionSet, std::vector<gemm::Tile>> for_floats{
      {portable, {{4, 8}, {1, 16}}},
      {neon, {{5, 16}, {1, 32}}},
      {avx2, {{6, 16}, {4, 24}, {2, 32}, {1, 64}}},
      {avx512, {{6, 64}, {1, 128}}}};
  const std::map<gemm::InstructionSet, std::vector<gemm::Tile>> for_bytes{
      {portable, {{4, 8}}},   {neon, {{4, 16}, {1, 32}}}, {neon_dot, {{5, 16}, {1, 32}}},
      {neon_i8mm, {{4, 16}}}, {avx2, {{6, 16}, {1, 64}}}, {avx512_vnni, {{6, 64}, {1, 128}}}};
  const gemm::InstructionSet floats = first_supported({avx512, avx2, neon});
  for (const gemm::Tile tile : for_floats.at(floats)) CHECK(picks(0.0F, floats, tile));
  const gemm::InstructionSet bytes = first_supported({avx512_vnni, avx2, neon_i8mm, neon_dot, neon});
  for (const gemm::Tile tile : for_bytes.at(bytes)) CHECK(picks(std::uint8_t{}, bytes, tile));
}

TEST_CASE("an observer is told of each product") {
  std::vector<std::string> seen;
  const gemm::Engine<float> engine(
      {.instruction_set = portable, .observer = [&](const gemm::Observed& product) {
         seen.push_back(detail::cat(product.sizes.m, " ", product.data_type, " ",
                                    product.packed == mlgo::PackedAhead::b, " ", product.choice.family));
       }});
  const float a[]{1, 2};
  const Half weight(1);
  float c[2];
  engine.multiply(Matrix{a, 2, 1}, Matrix{a, 1, 1}, Matrix{c, 2, 1});
  engine.multiply(Matrix{a, 1, 1}, engine.pack_b(Matrix{&weight, 1, 1}), Matrix{c, 1, 1});
  CHECK(detail::join(seen) == "2 f32 false native, 1 f32-f16 true native");
}

TEST_CASE("a transposed B is packed whatever the table says") {
  const Matrix<float> square{nullptr, 9, 9};
  const gemm::Choice choice = portable_with(test::table_forcing(portable, Family::native, {4, 8}))
                                  .choose(square, square.transposed());
  CHECK(choice.family == Family::reshaped_only_rhs);
  CHECK(choice.family_fallback == gemm::Fallback::operand_layout);
}
