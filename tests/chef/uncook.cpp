#include "cooked.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("an uncooked recipe is laid out for reading") {
  CHECK(chef::uncook(chef::cook(constant("FLOAT32", "2", "explicit", "'0.1'") +
                                "operation { type: 'Mul' input: 'k' }"))
            .recipe == R"(operand {
  name: "k"
  type: FLOAT32
  shape {
    dim: [2]
  }
  filler {
    tag: "explicit"
    arg: ["0.1", "0"]
  }
}
operation {
  type: "Mul"
  input: "k"
  mul_options {
    activation: NONE
  }
}
)");
}

TEST_CASE("every half, and floats of every exponent, are uncooked exactly") {
  std::string halves, floats;
  for (std::uint32_t bits = 0; bits <= 0x7c00; ++bits)
    wire::append(wire::Kind::uint16, bits | (bits % 2 << 15), halves);
  for (std::uint32_t bits = 1; bits < 0x7f800000; bits += 0x3fffd)
    wire::append(wire::Kind::uint32, bits | (bits % 2 << 31), floats);
  for (const auto& [type, data, width] : {std::tuple("FLOAT16", halves, 2), {"FLOAT32", floats, 4}}) {
    const Cooked model(
        constant(type, detail::cat(data.size() / width), "bytes", chef::detail::literal(data)));
    CHECK(model.data() == data);
    CHECK(chef::uncook(model.bytes).extensions.empty());
    CHECK(model.survives_uncooking());
  }
}

TEST_CASE("data that no explicit filler gives is uncooked as bytes") {
  for (const std::string& recipe :
       {constant("FLOAT32", "1", "bytes", R"('\1\0\x80\x7f')"), constant("BOOL", "1", "bytes", R"('\2')"),
        constant("INT32", "2000000000", "bytes", "'abcd'"), constant("INT4", "1", "bytes", "'w'"),
        constant("STRING", "1", "bytes", "'no offsets'"),
        constant("INT8", "1", "bytes", "'a'") + "output: 'k'"}) {
    const Cooked model(recipe);
    CHECK(detail::join(chef::uncook(model.bytes).extensions) == "the bytes filler");
    CHECK(model.survives_uncooking());
  }
}

TEST_CASE("what converters add to a model is uncooked with extensions") {
  const Cooked model(R"(
    operand { name: "a" type: UINT32 has_rank: true }
    operation { type: "Gather" intermediate: "a" gather_options { batch_dims: 1 } }
    operation { type: "Reshape" options_type: 0 } operation { type: "Quantize" options_type: 89 }
    operation { type: "Custom" custom_code: "Unheard" custom_options: "\1\2" }
    operation { type: "Custom" custom_code: "Erf" custom_options: "other" }
    metadata { name: "min_runtime_version" data: "1.5\0" })");
  CHECK(model.operation(1).scalar("builtin_options_type") == 0);
  CHECK(model.operation(3).bytes("custom_options") == "\1\2");
  CHECK(detail::join(chef::uncook(model.bytes).extensions) ==
        "UINT32, batch_dims, custom_options, has_rank, intermediate, metadata, options_type");
  CHECK(model.survives_uncooking());
}

TEST_CASE("uncooking says what a recipe cannot hold") {
  Cooked model(
      "operand { name: 'a' } operand { name: 'tensor_0' } operation { type: 'Abs' input: 'a' output: "
      "'tensor_0' }");
  model.first("tensors").set_bytes("name", "");
  model.first("tensors").add("quantization").choose("details", 2);
  model.first("operators").set_scalars("mutating_variable_inputs", Numbers{1});
  const chef::Uncooked back = chef::uncook(wire::to_bytes(model.file));
  for (const char* loss : {"missing or repeated tensor names", "QuantizationParameters.details",
                           "Operator.mutating_variable_inputs"})
    CHECK(detail::join(back.losses) == has(loss));
  CHECK(Cooked(back.recipe).operation().scalars("inputs") == Numbers{0});

  model.first("tensors").set("type", 8);
  CHECK(error_of([&] { chef::uncook(wire::to_bytes(model.file)); }) ==
        "subgraph 0: tensor 0: a recipe cannot hold element type 8");
}

TEST_CASE("the custom BroadcastTo is uncooked as tflchef wrote it, too") {
  const Cooked model(
      "operation { type: 'Custom' custom_code: 'BroadcastTo' custom_options: '' options_type: 104 }");
  CHECK(chef::cook(chef::uncook(model.bytes).recipe) ==
        chef::cook("operation { type: 'Custom' custom_code: 'BroadcastTo' }"));
}
