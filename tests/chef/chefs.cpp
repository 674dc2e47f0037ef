#include <fstream>
#include <set>
#include <sstream>

#include "cooked.hpp"

using namespace graft;
using namespace graft::test;

#if !defined(GRAFT_SOURCE_ROOT)
#define GRAFT_SOURCE_ROOT "."
#endif

namespace {

/// Checks each `name: number` in a recipe block against the options table.
void check_options(std::istream& block, const wire::Table& options) {
  std::string name;
  block >> name >> name;
  for (float wanted = 0; block >> name >> wanted;) {
    name.pop_back();
    const wire::Field& field = options.field(name == "activation"    ? "fused_activation_function"
                                             : name == "squeeze_dim" ? "squeeze_dims"
                                                                     : name);
    const wire::Bits bits = field.is_vector ? options.scalars(field.name).at(0) : options.scalar(field.name);
    CHECK((field.kind == wire::Kind::float32 ? wire::float_of(bits) : static_cast<float>(bits)) == wanted);
  }
}

flexbuffers::Map map_of(const Cooked& model) {
  const std::string_view bytes = model.operation().bytes("custom_options");
  return flexbuffers::GetRoot(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()).AsMap();
}

std::string shown(const flexbuffers::Reference& value) {
  if (value.IsString()) return value.AsString().str();
  if (!value.IsTypedVector()) return detail::cat(value.AsInt64());
  Numbers elements;
  for (std::size_t i = 0; i < value.AsTypedVector().size(); ++i)
    elements.push_back(value.AsTypedVector()[i].AsInt64());
  return detail::join(elements, ",");
}

}  // namespace

TEST_CASE("every builtin chef cooks its code and options, and uncooks them") {
  std::set<std::string> untested;
  for (const auto& row : Apply<chef::detail::Rows, chef::Chefs>::all)
    if (!row.is_custom()) untested.emplace(row.name);
  std::ifstream lines(GRAFT_SOURCE_ROOT "/tests/chef/builtins.txt");
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    INFO(line);
    std::istringstream words(line);
    std::string type, name, table, block;
    wire::Bits code = 0, tag = 0;
    std::getline(words >> type >> name >> code >> table >> tag, block);
    const Format format = code < 0 ? Format::circle : Format::tflite;
    const Cooked model(detail::cat("operation { type: '", type, "' ", block, " }"), format);
    CHECK(wire::builtin_code(model.file.model.tables("operator_codes")[0], format) == code);
    CHECK(wire::operator_name(code) == name);
    CHECK(model.operation().scalar("builtin_options_type") == tag);
    const wire::Table* options = model.operation().child("builtin_options");
    CHECK((options != nullptr ? options->schema().name : "NONE") == table);
    if (std::istringstream fields(block); options != nullptr) check_options(fields, *options);
    CHECK(model.survives_uncooking());
    untested.erase(type);
  }
  CHECK(untested.empty());
}

TEST_CASE("a missing option takes the recipe's default, not the file's") {
  const auto option = [](const char* type, const char* name) {
    return Cooked(detail::cat("operation { type: '", type, "' }"), Format::circle)
        .operation()
        .child("builtin_options")
        ->scalar(name);
  };
  CHECK(option("Conv2D", "padding") == 1);
  CHECK(option("MaxPool2D", "filter_width") == 1);
  CHECK(option("ArgMax", "output_type") == 4);
  CHECK(option("OneHot", "axis") == -1);
  CHECK(option("SparseToDense", "validate_indices") == 1);
  CHECK(option("LeakyRelu", "alpha") == wire::bits_of(0.2F));
  CHECK(option("RmsNorm", "epsilon") == wire::bits_of(1e-6F));
}

TEST_CASE("some chefs write a tag with no table") {
  for (const auto& [type, tag] :
       {std::pair("Reshape", 17), {"Cast", 37}, {"Quantize", 89}, {"Dequantize", 38}}) {
    const Cooked model(detail::cat("operation { type: '", type, "' }"), Format::circle);
    CHECK(model.operation().scalar("builtin_options_type") == tag);
    CHECK_FALSE(model.operation().has("builtin_options"));
    CHECK(model.survives_uncooking());
  }
}

TEST_CASE("Circle takes both spellings of BatchMatMul's options") {
  const char* recipe =
      "operation { type: 'BatchMatMul' batch_matmul_options { adjoint_lhs: true adj_y: true } }";
  const Cooked model(recipe, Format::circle);
  CHECK(model.operation().child("builtin_options")->scalar("adj_x") == 1);
  CHECK(model.operation().child("builtin_options")->scalar("adj_y") == 1);
  CHECK(mistake_in(recipe) == has("unknown batch_matmul_options field 'adjoint_lhs'"));
}

TEST_CASE("every custom chef cooks a FlexBuffer map, and uncooks it") {
  const char* cases[][3] = {
      {"AddV2", "", "T=0"},
      {"All", "all_options { keep_dims: true }", "Tidx=2 keep_dims=1"},
      {"BatchMatMulV2", "batch_matmul_options { adj_y: true }", "T=0 adj_x=0 adj_y=1"},
      {"BroadcastTo", "", "T=0 Tidx=2"},
      {"Erf", "", "T=0"},
      {"MatMul", "matmul_options { transpose_a: true }", "T=0 transpose_a=1 transpose_b=0"},
      {"MatrixBandPart", "", "T=0 Tindex=4"},
      {"MaxPoolWithArgmax",
       "max_pool_with_argmax_options { filter_width: 300 filter_height: 3 stride_h: 2 output_type: INT32 }",
       "T=0 Targmax=2 include_batch_in_index=0 ksize=1,300,3,1 padding=VALID strides=1,1,2,1"}};
  for (const auto& [code, block, expected] : cases) {
    const Cooked model(detail::cat("operation { type: 'Custom' custom_code: '", code, "' ", block, " }"));
    const flexbuffers::Map map = map_of(model);
    std::vector<std::string> entries(map.size());
    for (std::size_t i = 0; i < map.size(); ++i)
      entries[i] = detail::cat(map.Keys()[i].AsKey(), "=", shown(map.Values()[i]));
    CHECK(detail::join(entries, " ") == expected);
    CHECK(model.file.model.tables("operator_codes")[0].bytes("custom_code") == code);
    CHECK(model.survives_uncooking());
    CHECK(chef::uncook(model.bytes).extensions.empty());
  }
}

TEST_CASE("a project adds chefs of its own") {
  using namespace chef;
  using MyChefs =
      Join<Chefs, TypeList<Builtin<"Conv3D", "CONV_3D", "Conv3DOptions", "conv3d_options">,
                           Custom<"Clamp", "clamp_options", Real<"limit", 6.0F>, Integer<"axis", -1>>>>;
  const char* recipe = R"(
    operation { type: "Custom" custom_code: "Clamp" clamp_options { limit: 2.5 } }
    operation { type: "Conv3D" conv3d_options { stride_d: 3 } })";
  const Cooked model(cook<MyChefs>(recipe));
  CHECK(shown(map_of(model)["axis"]) == "-1");
  CHECK(model.operation(1).child("builtin_options")->scalar("stride_d") == 3);
  const Uncooked back = uncook<MyChefs>(model.bytes);
  CHECK(back.recipe == has("limit: 2.5"));
  CHECK(cook<MyChefs>(back.recipe) == model.bytes);
  CHECK(mistake_in(recipe) == has("unknown operation field 'clamp_options'"));
  CHECK(error_of([&] { uncook(model.bytes); }) ==
        "subgraph 0: operator 1: a recipe cannot hold CONV_3D, which has no chef");
}

TEST_CASE("of two chefs for an op, the later is used") {
  using Two = TypeList<chef::Builtin<"Sign", "SIGN">, chef::Builtin<"Sign", "SIGN", "SignOptions">>;
  CHECK(Cooked(chef::cook<Two>("operation { type: 'Sign' }")).operation().has("builtin_options"));
}
