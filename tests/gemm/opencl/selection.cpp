// Which config a product gets. No program is built here.

#include <gemm/opencl/samples.hpp>
#include <graft/gemm/tuning/opencl.hpp>
#include <graft/mlgo/read.hpp>
#include <support/errors.hpp>

using namespace graft;
using namespace graft::test;

namespace {

constexpr auto chip_table = mlgo::compile<R"(<header>
gemm-version, [1,0,0]
ip-type, gpu
</header>
<heuristics-table>
0, chip, 4, f32, best-performance, static, gemm-type, [m,n,k,b]
1, chip, 4, f32, best-performance, static, gemm-config-native, [m,n,k,b]
2, chip, 4, f32, best-performance, static, gemm-config-reshaped-only-rhs, [m,n,k,b]
</heuristics-table>
<heuristic, 0>
b, 0, var, m, <, num, 10.0, 1, 2
l, 1, gemm-type, native
b, 2, var, m, <, num, 1000.0, 3, 4
l, 3, gemm-type, reshaped-only-rhs
l, 4, gemm-type, reshaped
</heuristic>
<heuristic, 1>
b, 0, var, k, <, num, 100.0, 1, 2
l, 1, gemm-config-native, [2,8,4]
l, 2, gemm-config-native, [0,8,4]
</heuristic>
<heuristic, 2>
l, 0, gemm-config-reshaped-only-rhs, [4,4,8,2,1,1,1]
</heuristic>)">;

std::string clamped(const opencl::Config& config, const gemm::Sizes& sizes) {
  return to_string(opencl::Engine<float>(device(), {.config = config}).choose(sizes));
}

}  // namespace

TEST_CASE("a compiled table and a loaded one pick the family and the config") {
  const opencl::Engine<float> compiled(device(), chip_table, {.table_name = "chip"});
  const opencl::Engine<float> loaded(device(), {mlgo::parse(mlgo::to_string(chip_table)), "chip"});
  for (const auto& engine : {compiled, loaded}) {
    CHECK(engine.choose({4, 64, 64}) == opencl::Choice{native(2, 8, 4)});
    CHECK(engine.choose({64, 64, 64}) == opencl::Choice{only_rhs(4, 4, 8, 2, 1, 1, 1)});
  }
}

TEST_CASE("a table's trees are found under the device's own name") {
  std::string text = mlgo::to_string(chip_table);
  for (int row = 0; row < 3; ++row) text.replace(text.find(", chip,") + 2, 4, device().table_name());
  const opencl::Engine<float> engine(device(), {mlgo::parse(text, mlgo::Mode::strict)});
  CHECK(engine.choose({4, 64, 64}) == opencl::Choice{native(2, 8, 4)});
}

TEST_CASE("a device's name becomes one word of a table") {
  using opencl::detail::table_name_of;
  CHECK(table_name_of("Mali-G78 r1p1") == "g78");
  CHECK(table_name_of("Mali-G715-Immortalis MC11 r1p2") == "g715");
  CHECK(table_name_of("Mali-T860") == "t800");
  CHECK(table_name_of(" Intel(R) Arc(TM) A770, [0x56a0] ") == "intel-r-arc-tm-a770-0x56a0");
  CHECK(table_name_of("13th Gen") == "device13th-gen");
  CHECK(table_name_of("") == "device");
}

TEST_CASE("a Mali's trees may stand under any name that Arm Compute Library gives it") {
  using Names = std::vector<std::string>;
  const auto names_of = [](const char* device) {
    return opencl::detail::table_names_for(opencl::detail::table_name_of(device));
  };
  CHECK(names_of("Mali-T860") == Names{"t800", "midgard"});
  CHECK(names_of("Mali-G71MP20") == Names{"g71mp20", "g71"});
  CHECK(names_of("Mali-G925-Immortalis MC12").back() == "5th Gen");
  CHECK(names_of("gfx1030") == Names{"gfx1030"});
}

TEST_CASE("a missing tree or an unusable config falls back, and says why") {
  const opencl::Engine<float> engine(device(), chip_table, {.table_name = "chip"}), builtin(device());

  const opencl::Choice no_tree = engine.choose({2000, 64, 64});
  CHECK(no_tree.config.family == Family::reshaped);
  CHECK(explain_fallback(no_tree) == "the table has no f32 gemm-config-reshaped tree for 'chip'");

  const opencl::Choice no_rows = engine.choose({4, 64, 200});
  CHECK(no_rows.config == builtin.choose({4, 64, 200}).config);
  CHECK(explain_fallback(no_rows) == "the table's native config [0,8,4] is unusable: m0 must be from 1 to 8");

  const opencl::Choice too_wide = engine.choose({64, 64, 1 << 20});
  CHECK(too_wide.config == builtin.choose({64, 64, 1 << 20}).config);
  CHECK(explain_fallback(too_wide) ==
        has("B needs an image of 2097152x8 pixels, but the device's largest is "));

  const opencl::Choice other_type =
      opencl::Engine<Half>(device(), chip_table, {.table_name = "chip"}).choose({4, 4, 4});
  CHECK(explain_fallback(other_type) ==
        "the table has no f16 gemm-type tree for 'chip'; the table has no f16 gemm-config-native tree for "
        "'chip'");

  CHECK(explain_fallback(engine.pack_b({{}, 0, 64}, 4).choice()) ==
        "the table's family, native, cannot read a B that is packed ahead");
  CHECK(explain_fallback(builtin.choose({64, 64, 64})).empty());
}

TEST_CASE("a config is clamped to the sizes") {
  CHECK(clamped(native(8, 16, 4), {5, 7, 1}) == "native [5,4,4]");
  CHECK(clamped(native(8, 4, 4), {0, 3, 1}) == "native [1,3,4]");
  CHECK(clamped(only_rhs(8, 4, 4, 16, 1, 0, 0), {3, 23, 9}) == "reshaped-only-rhs [3,4,4,5,1,0,0]");
  CHECK(clamped(only_rhs(2, 4, 4, 0, 1, 0, 0), {3, 403, 9}) == "reshaped-only-rhs [2,4,4,100,1,0,0]");
  CHECK(clamped(reshaped(4, 8, 2, 0, 0, 0, 1, 1, 0), {16, 16, 9}) == "reshaped [4,8,2,1,2,0,1,1,0]");
  CHECK(clamped(reshaped(4, 8, 2, 9, 9, 0, 1, 1, 0), {13, 5, 9}) == "reshaped [4,8,2,3,1,0,1,1,0]");
}

TEST_CASE("an engine says why a config is unusable, and refuses it when forced") {
  const opencl::Engine<float> engine(device());
  const gemm::Sizes sizes{64, 64, 64};
  CHECK(engine.why_unusable(reshaped(5, 8, 3, 7, 7, 1, 1, 0, 1), sizes).empty());
  CHECK(engine.why_unusable(native(9, 4, 4), sizes) == has("m0"));
  CHECK(engine.why_unusable(native(4, 0, 4), sizes) == has("n0"));
  CHECK(engine.why_unusable(native(4, 5, 4), sizes) == has("n0"));
  CHECK(engine.why_unusable(native(4, 4, 32), sizes) == has("k0"));
  CHECK(engine.why_unusable(only_rhs(4, 4, 2, 1, 0, 1, 1), sizes) ==
        "an image needs k0 to be a multiple of 4");
  CHECK(engine.why_unusable(only_rhs(4, 2, 4, 1, 0, 0, 1), sizes) ==
        "an image needs n0 to be a multiple of 4");
  CHECK(engine.why_unusable(only_rhs(4, 4, 4, 1, 0, 0, 1), {4, 64, 64, 1 << 20}) == has("needs an image of"));

  CHECK(error_of([&] { clamped(native(9, 4, 4), sizes); }) ==
        "the native config [9,4,4] is unusable: m0 must be from 1 to 8");
  CHECK(error_of([] { opencl::Engine<float>(device(), {.config = native(4, 4, 4)}).pack_b({}, 1); }) ==
        has("cannot read a B that is packed ahead"));
}

TEST_CASE("a GPU with local memory gets work-groups, and k is split where their tiles are few") {
  opencl::detail::Capabilities gpu{.name = "Desktop",
                                   .has_local_memory = true,
                                   .compute_units = 64,
                                   .largest_group = 256,
                                   .local_bytes = 32768};
  const auto choice_at = [&](const gemm::Sizes& sizes, const std::optional<mlgo::Table>& table = {}) {
    return opencl::detail::Selector(gpu, mlgo::DataType::f32, table, "chip", {}).select(sizes, {});
  };
  CHECK(to_string(choice_at({4096, 4096, 4096})) == "work-group [8,8,16,16,16]");
  CHECK(to_string(choice_at({49, 512, 4608})) == "work-group [4,4,16,16,16] in 16 parts");
  CHECK(to_string(choice_at({49, 512, 200})) == "work-group [4,4,16,16,16]");

  const mlgo::Table table = mlgo::parse(R"(<header>, gemm-version, [1,0,0], ip-type, gpu, </header>
    <heuristics-table>, 0, chip, 1, f32, best-performance, static, gemm-type, [m]
    1, chip, 1, f32, best-performance, static, gemm-config-work-group, [m], </heuristics-table>
    <heuristic, 0>, l, 0, gemm-type, work-group, </heuristic>
    <heuristic, 1>, l, 0, gemm-config-work-group, [8,4,32,8,16], </heuristic>)");
  CHECK(to_string(choice_at({4096, 4096, 64}, table)) == "work-group [8,4,32,8,16]");
  CHECK(mlgo::parse(to_string(table)).trees()[1] == table.trees()[1]);
  gpu.local_bytes = 1024;
  CHECK(choice_at({4096, 4096, 64}, table).config.family == Family::reshaped_only_rhs);
  CHECK(explain_fallback(choice_at({4096, 4096, 64}, table)) ==
        has("bytes of local memory, but the device has 1024"));
}

TEST_CASE("the tuner tries work-groups on a GPU with local memory, but never on a Mali") {
  const auto is_all_strict = [](const opencl::detail::Capabilities& gpu) {
    return std::ranges::all_of(gemm::tuning::detail::configs_for(gpu),
                               [](const opencl::Config& config) { return is_strict(config.family); });
  };
  CHECK(!is_all_strict({.name = "Desktop", .has_local_memory = true}));
  CHECK(is_all_strict({.name = "Mali-G78", .has_local_memory = true}));
}

TEST_CASE("a device without images cannot use one") {
  const opencl::detail::Capabilities bare;
  const opencl::detail::Selector selector(bare, mlgo::DataType::f32, mlgo::Table(chip_table, nullptr), "chip",
                                          {});
  const opencl::Choice choice = selector.select({64, 64, 64}, {});
  CHECK(!choice.config.export_cl_image);
  CHECK(explain_fallback(choice) == has("the device has no images"));
}
