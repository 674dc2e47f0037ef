#include "cooked.hpp"

using namespace graft;
using namespace graft::test;

namespace {

std::string filled(const char* type, const char* dims, const char* tag, const char* args) {
  const Cooked model(constant(type, dims, tag, args), Format::circle);
  CHECK(model.survives_uncooking());
  return model.data();
}

}  // namespace

TEST_CASE("explicit pads with zero, and drops extra args") {
  CHECK(filled("INT16", "3", "explicit", "'1', '-2'") == bytes_of<std::int16_t>({1, -2, 0}));
  CHECK(filled("UINT8", "", "explicit", "'255', '1'") == "\xff");
  CHECK(filled("BOOL", "3", "explicit", "'TRUE', 'f'") == bytes_of({true, false, false}));
  CHECK(filled("UINT64", "1", "explicit", "'18446744073709551615'") == std::string(8, '\xff'));
}

TEST_CASE("with a dim of 0, the args give the length") {
  CHECK(filled("INT32", "2, 0", "explicit", "'4', '5'") == bytes_of({4, 5}));
  CHECK(filled("INT32", "0", "explicit", "").empty());
}

TEST_CASE("constant repeats its first arg and reads no other") {
  CHECK(filled("INT64", "2", "constant", "'-3', 'x'") == bytes_of<std::int64_t>({-3, -3}));
}

TEST_CASE("an arg is read up to where it stops being a number") {
  CHECK(filled("FLOAT32", "6", "explicit", "'0.25f', ' +1e2', '-0x1.8p1', '-inf', '1e-42', '0xg'") ==
        bytes_of({0.25F, 100.0F, -3.0F, -INFINITY, 1e-42F, 0.0F}));
  CHECK(filled("INT32", "4", "explicit", "'1.9', '1e3', '0x10', ' -010'") == bytes_of({1, 1, 0, -10}));
  CHECK(filled("FLOAT16", "3", "explicit", "'2049', '2051', '-0'") ==
        bytes_of<std::uint16_t>({0x6800, 0x6802, 0x8000}));
}

TEST_CASE("four-bit types are packed from the low half, across rows") {
  CHECK(filled("INT4", "3, 1", "explicit", "'1', '-2', '7'") == "\xe1\x07");
  CHECK(filled("UINT4", "3", "constant", "'15'") == "\xff\x0f");
}

TEST_CASE("strings have a count and offsets in front") {
  CHECK(filled("STRING", "3", "explicit", "'ab', 'c'") == bytes_of({3, 20, 22, 23, 23}) + "abc");
  CHECK(filled("STRING", "1", "explicit", R"('\0"\\', 'dropped')") == bytes_of({1, 12, 15}) + '\0' + "\"\\");
}

TEST_CASE("gaussian has the mean and deviation asked for") {
  const std::string data = Cooked(constant("FLOAT32", "10000", "gaussian", "'3', '2'")).data();
  double sum = 0, squares = 0, within_one = 0;
  for (std::size_t at = 0; at < data.size(); at += 4) {
    const double deviation = wire::float_of(wire::load(wire::Kind::float32, &data[at])) - 3;
    sum += deviation;
    squares += deviation * deviation;
    within_one += std::abs(deviation) < 2 ? 1 : 0;
  }
  CHECK(std::abs(sum / 10000) < 0.08);
  CHECK(std::abs(std::sqrt(squares / 10000) - 2) < 0.06);
  CHECK(std::abs(within_one / 10000 - 0.683) < 0.02);
}

TEST_CASE("gaussian integers are clamped, then cut toward zero") {
  CHECK(filled("INT8", "1", "gaussian", "'-2.9', '0'") == "\xfe");
  CHECK(filled("INT32", "1", "gaussian", "'1e20', '1'") == bytes_of({INT32_MAX}));
  CHECK(filled("UINT4", "2", "gaussian", "'99', '1'") == "\xff");
}

TEST_CASE("gaussian weights depend on the seed and on their own operand alone") {
  const std::string recipe = constant("FLOAT32", "4", "gaussian", "'0', '1'");
  const Cooked both("operand { name: 'j' shape { dim: 4 } filler { tag: 'gaussian' arg: ['0', '1'] } }" +
                    recipe);
  CHECK(both.data(1) == Cooked(recipe).data());
  CHECK(both.data(1) != both.data(0));
  CHECK(both.data(1) != Cooked(chef::cook(recipe, {.seed = 1})).data());
}

TEST_CASE("bad fillers are refused") {
  const char* cases[][4] = {{"FLOAT32", "explicit", "'1', 'x'", "'x' is not a number"},
                            {"FLOAT32", "explicit", "'--1'", "is not a number"},
                            {"FLOAT32", "explicit", "'1e39'", "out of range for a float"},
                            {"INT32", "explicit", "''", "'' is not an integer"},
                            {"INT4", "explicit", "'8'", "out of range for INT4, which holds -8 to 7"},
                            {"UINT8", "constant", "'-1'", "out of range for UINT8"},
                            {"INT64", "explicit", "'9223372036854775808'", "out of range for INT64"},
                            {"BOOL", "explicit", "'True'", "is not a BOOL"},
                            {"INT32", "constant", "", "needs an arg"},
                            {"FLOAT32", "gaussian", "'0'", "needs two args"},
                            {"INT8", "gaussian", "'nan', '1'", "must be finite"},
                            {"INT64", "gaussian", "'0', '1'", "there is no gaussian filler for INT64"},
                            {"STRING", "constant", "'a'", "there is no constant filler for STRING"},
                            {"MXFP4", "explicit", "", "there is no explicit filler for MXFP4"}};
  for (const auto& [type, tag, args, message] : cases)
    CHECK(mistake_in(constant(type, "1", tag, args), Format::circle) == has(message));
}

TEST_CASE("make_sparse keeps the non-zero values and says where they were") {
  const char* args = "'0', '5', '-0', '7', '0', '8'";
  const Cooked model(constant("FLOAT32", "2, 3", "explicit", args, "make_sparse: true"));
  const auto dimensions = model.tensor().child("sparsity")->tables("dim_metadata");
  CHECK(model.data() == bytes_of({5.0F, 7.0F, 8.0F}));
  CHECK(dimensions[0].scalar("dense_size") == 2);
  CHECK(dimensions[1].child("array_segments")->scalars("values") == Numbers{0, 1, 3});
  CHECK(dimensions[1].child("array_indices")->scalars("values") == Numbers{1, 0, 2});
  CHECK(model.survives_uncooking());
  CHECK(chef::uncook(model.bytes).extensions.empty());
  CHECK(Cooked(constant("FLOAT16", "2, 3", "explicit", args, "make_sparse: true")).data().size() == 8);
  CHECK(mistake_in(constant("INT8", "1", "explicit", "", "make_sparse: true")) ==
        has("needs FLOAT32 or FLOAT16"));
  CHECK(mistake_in(constant("FLOAT32", "", "explicit", "", "make_sparse: true")) == has("rank 1 or more"));
}
