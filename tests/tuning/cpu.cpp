#include <doctest/doctest.h>

#include <graft/gemm/tuning.hpp>

#include "support/errors.hpp"

using namespace graft;
using namespace graft::gemm;
using namespace graft::gemm::tuning;

namespace {

/// The families that have a run, after making each run.
std::string families_that_run(const Candidates& candidates, PackedAhead packed) {
  std::vector<Family> families;
  const std::vector<Run> runs = candidates.prepare({5, 19, 7, 2, packed});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!runs[i]) continue;
    runs[i]();
    if (families.empty() || families.back() != candidates.variants[i].family)
      families.push_back(candidates.variants[i].family);
  }
  return graft::detail::join(families);
}

}  // namespace

TEST_CASE_TEMPLATE(
    "the built-in candidates are each tile in each family, and a table trained on one picks it", T, float,
    std::uint8_t) {
  for (const InstructionSet set : instruction_sets) {
    if (!is_supported(set)) continue;
    const InstructionSet serving = Engine<T>({set}).instruction_set();
    CHECK(serving <= set);
    const Candidates candidates = cpu_candidates<T>({.instruction_set = set});
    CHECK(candidates.device == to_string(serving));
    // Their kernels cannot read every operand in place.
    const bool has_fewer =
        serving == InstructionSet::amx || serving == InstructionSet::sve || serving == InstructionSet::sme;
    CHECK((has_fewer || candidates.variants.size() == 3 * Engine<T>({set}).tiles().size()));
    for (const mlgo::Answer& variant : candidates.variants) {
      const mlgo::Measurements alone{candidates.device, candidates.data_type, {variant}, {{{1, 1, 1}, {1}}}};
      const mlgo::Table table = train(mlgo::IpType::cpu, alone);
      const Choice wanted{serving, variant.family, {variant.m0, variant.n0}};
      CHECK(regret(table, alone).shapes == 1);
      CHECK(Engine<T>({set, table}).choose({9, 9, 9}) == wanted);
      CHECK(Engine<T>(tuning::detail::forcing(variant, candidates.device, candidates.data_type, {set}))
                .choose({9, 9, 9}) == wanted);
    }
  }
}

TEST_CASE("a packed operand rules out the family that the engine would replace") {
  const Candidates candidates = cpu_candidates<float>();
  CHECK(families_that_run(candidates, PackedAhead::neither) == "native, reshaped-only-rhs, reshaped");
  CHECK(families_that_run(candidates, PackedAhead::a) == "native, reshaped");
  CHECK(families_that_run(candidates, PackedAhead::b) == "reshaped-only-rhs, reshaped");

  const std::vector<float> data(64);
  for (const Family family : {Family::native, Family::reshaped_only_rhs, Family::reshaped}) {
    const Engine<float> builtin;
    const Engine<float> engine(tuning::detail::forcing(tuning::detail::leaf_of(family, builtin.tiles()[0]),
                                                       builtin.device(), mlgo::DataType::f32, {}));
    const Matrix square{data.data(), 8, 8};
    CHECK(engine.choose(engine.pack_a(square), square).family == family_as_run(family, PackedAhead::a));
    CHECK(engine.choose(square, engine.pack_b(square)).family == family_as_run(family, PackedAhead::b));
  }
}

TEST_CASE("small weights are tuned in their own kernel and in each f32 tile") {
  const Candidates candidates = weight_candidates(mlgo::DataType::f32_q4, {InstructionSet::portable});
  CHECK(graft::detail::join(candidates.variants, " ") == "[4,16,1] [1,16,1,1,0,0,0] [4,8,1,1,0,0,0]");
  const mlgo::Measurements times =
      measure(candidates, {{3, 20, 40, 1, PackedAhead::b}}, {.rounds = 1, .seconds_for_each = 0});
  CHECK(std::count(times.samples[0].costs.begin(), times.samples[0].costs.end(), mlgo::cannot_run) == 0);
  const std::string text = to_string(mlgo::TableView(train(mlgo::IpType::cpu, times)));
  CHECK(regret(mlgo::parse(text), times).unanswered == 0);
  CHECK(test::error_of([&] { mlgo::parse(text, mlgo::Mode::strict); }) == test::has("f32-q4"));
}

TEST_CASE("a type list gives its own variants, for one instruction set") {
#if defined(__x86_64__)
  constexpr InstructionSet foreign = InstructionSet::neon;
#else
  constexpr InstructionSet foreign = InstructionSet::avx2;
#endif
  using Foreign = TypeList<Variant<foreign, Family::native, 2, 16>>;
  using Mine = Join<Foreign, EachFamily<InstructionSet::portable, 1, 12>>;
  const Candidates candidates = cpu_candidates<float, Mine>({.threads = {2}});
  CHECK(candidates.device == "portable");
  CHECK(candidates.cores == 2);
  CHECK(graft::detail::join(candidates.variants, " ") == "[1,12,1] [1,12,1,1,0,0,0] [1,12,1,1,1,0,0,0,0]");
  CHECK(families_that_run(candidates, PackedAhead::b) == "reshaped-only-rhs, reshaped");

  CHECK(test::error_of([] { cpu_candidates<float, Foreign>(); }) ==
        "the list has no variant for this processor");
  CHECK(test::error_of([&] { cpu_candidates<float, Mine>({.instruction_set = foreign}); }) ==
        test::has("cannot run"));
}
