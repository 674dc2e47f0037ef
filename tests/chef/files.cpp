#include "cooked.hpp"

using namespace graft;
using namespace graft::test;

namespace {

std::string varied_recipe() {
  return constant("FLOAT32", "2, 2", "explicit", "'1', '0', '0', '2'",
                  "make_sparse: true quant { zero_point: 1 }") +
         R"(
    operand { name: "s" type: STRING shape { dim: 2 } filler { tag: "explicit" arg: ["ab", "c"] } }
    operand { name: "y" }
    operation { type: "Squeeze" input: "k" output: "y" squeeze_options { squeeze_dim: 1 } }
    operation { type: "Custom" custom_code: "MaxPoolWithArgmax" input: "s" }
    output: "y" metadata { name: "m" data: "d" } signature_def { outputs { name: "o" tensor: "y" } })";
}

}  // namespace

TEST_CASE("a file keeps absent, empty and default fields apart, and views its weights") {
  Cooked model(varied_recipe());
  CHECK(model.tensor(1).bytes("name").data() > text_of(model.bytes).data());
  CHECK(model.tensor(1).bytes("name").data() < text_of(model.bytes).data() + model.bytes.size());
  wire::Table& operation = model.first("operators");
  operation.put("intermediates");
  operation.put("debug_metadata_index").bits = -1;
  operation.choose("builtin_options_2", 21).set_bytes("name", "composite");
  operation.set_outside("large_custom_options_offset", "large");

  const Cooked again(wire::to_bytes(model.file));
  CHECK(again.operation().has("intermediates"));
  CHECK(again.operation().has("debug_metadata_index"));
  CHECK_FALSE(again.operation().has("mutating_variable_inputs"));
  CHECK(again.operation().child("builtin_options_2")->bytes("name") == "composite");
  CHECK(wire::custom_options(again.operation()) == "large");
  CHECK(wire::say_the_same(again.tensor(), model.tensor()));
}

TEST_CASE("an operator code is read from either slot") {
  wire::Table code(wire::schema::operator_code);
  code.set("deprecated_builtin_code", -2);
  CHECK(wire::builtin_code(code, Format::circle) == -2);
  code.set("deprecated_builtin_code", 3);
  CHECK(wire::builtin_code(code, Format::tflite) == 3);
}

TEST_CASE("what a newer schema added is reported, and never dropped by the writer") {
  std::vector<std::byte> bytes = chef::cook("operation { type: 'RoPE' }", {.format = Format::circle});
  std::memcpy(&bytes[4], "TFL3", 4);
  const Cooked model(bytes);
  CHECK(detail::join(model.file.unread) == "member 249 of Operator.builtin_options");
  CHECK(error_of([&] { wire::to_bytes(model.file); }) == has("from a newer schema"));
}

TEST_CASE("indices out of range are refused") {
  Cooked model(varied_recipe());
  model.first("operators").set_scalars("inputs", Numbers{3});
  CHECK(error_of([&] { chef::uncook(wire::to_bytes(model.file)); }) ==
        "subgraph 0: operator 0 refers to tensor 3, but there are only 3");
}

TEST_CASE("a model is read at any address") {
  std::vector<std::byte> bytes = chef::cook(varied_recipe());
  const std::string recipe = chef::uncook(bytes).recipe;
  bytes.insert(bytes.begin(), std::byte{0});
  CHECK(chef::uncook(std::span(bytes).subspan(1)).recipe == recipe);
}

TEST_CASE("a damaged model gives an error or a recipe that cooks") {
  std::size_t refused = 0;
  std::size_t accepted = 0;
  const auto attempt = [&](const std::vector<std::byte>& bytes) {
    chef::Uncooked back;
    const bool is_accepted = error_of([&] { back = chef::uncook(bytes); }) == "no error";
    ++(is_accepted ? accepted : refused);
    if (is_accepted) CHECK(mistake_in(back.recipe, back.format) == "no error");
  };
  for (const char* prefix : {"", "ext_offset: true "}) {
    const std::vector<std::byte> whole = chef::cook(prefix + varied_recipe());
    for (std::size_t at = 0; at < whole.size(); ++at) {
      attempt({whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(at)});
      for (const unsigned flipped : {0x01U, 0x04U, 0x80U, 0xffU}) {
        std::vector<std::byte> damaged = whole;
        damaged[at] ^= static_cast<std::byte>(flipped);
        attempt(damaged);
      }
    }
  }
  CHECK(refused > 1000);
  CHECK(accepted > 1000);
}

TEST_CASE("a recipe cut anywhere cooks, or gives a placed error") {
  const std::string whole = varied_recipe();
  for (std::size_t length = 0; length < whole.size(); ++length) {
    const std::string message = mistake_in(whole.substr(0, length));
    CHECK((message == "no error" || message.starts_with("recipe:")));
  }
}
