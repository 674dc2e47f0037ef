#include "cooked.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("an empty recipe is a model with one empty graph") {
  const Cooked model("");
  CHECK(text_of(model.bytes).substr(4, 4) == "TFL3");
  CHECK(model.graph().bytes("name") == "main");
  for (const char* list : {"tensors", "inputs", "outputs", "operators"}) CHECK(model.graph().has(list));
  CHECK(model.file.model.has("signature_defs"));
  CHECK_FALSE(Cooked("", Format::circle).file.model.has("signature_defs"));
}

TEST_CASE("buffers go to inputs, then outputs, then the other operands") {
  const Cooked model(constant("INT8", "1", "constant", "'1'") + R"(
    operand { name: "y" shape { } } operand { name: "t" } operand { name: "x" }
    operation { type: "Conv2D" input: ["x", "", "k"] output: "y" }
    input: "x" output: ["x", "y"])");
  Numbers buffers;
  for (const wire::Table& tensor : model.graph().tables("tensors"))
    buffers.push_back(tensor.scalar("buffer"));
  CHECK(buffers == Numbers{4, 3, 5, 1});
  CHECK(model.operation().scalars("inputs") == Numbers{3, -1, 0});
  CHECK(model.tensor(1).has("shape"));
  CHECK_FALSE(model.tensor(2).has("shape"));
  CHECK(model.survives_uncooking());
}

TEST_CASE("operator codes are sorted and shared, with the highest version") {
  const Cooked model(R"(
    operation { type: "Custom" custom_code: "Erf" version: 5 } operation { type: "Gelu" }
    operation { type: "Add" version: 2 } operation { type: "AddV2" }
    graph { operation { type: "Add" version: 3 } operation { type: "RoPE" } })",
                     Format::circle);
  std::vector<std::string> codes;
  for (const wire::Table& code : model.file.model.tables("operator_codes"))
    codes.push_back(detail::cat(code.scalar("deprecated_builtin_code"), "/", code.scalar("builtin_code"),
                                code.bytes("custom_code"), " v", code.scalar("version")));
  CHECK(detail::join(codes) == "-7/-7 v1, 0/0 v3, 127/150 v1, 32/32AddV2 v1, 32/32Erf v1");
  CHECK(model.operation().scalar("opcode_index") == 4);
  CHECK(model.survives_uncooking());
}

TEST_CASE("subgraphs have their own names, and signatures refer to them") {
  const Cooked model(R"(
    operand { name: "a" }
    graph { operand { name: "b" } operand { name: "a" } } graph { name: "body" }
    signature_def { signature_key: "s" subgraph_index: 1
                    inputs { name: "in" tensor: "a" tensor_index: 0 } outputs { name: "out" tensor_index: 7 } })");
  CHECK(model.file.model.tables("subgraphs")[1].bytes("name") == "sub_1");
  CHECK(model.file.model.tables("subgraphs")[2].bytes("name") == "body");
  const wire::Table& signature = model.file.model.tables("signature_defs")[0];
  CHECK(signature.tables("inputs")[0].scalar("tensor_index") == 1);
  CHECK(signature.tables("outputs")[0].scalar("tensor_index") == 7);
  CHECK(model.survives_uncooking());
}

TEST_CASE("quantisation, sparsity and shape signatures are copied") {
  const Cooked model(R"(
    operand { name: "q" shape_signature { dim: [-1, 2] }
              quant { scale: [0.1, 7.038531e-26] zero_point: -5000000000 quantized_dimension: 3 }
              sparsity { block_map { dim: 1 } dim_metadata { format: SPARSE_CSR
                         array_segments { dim: [0, 300] type: UINT16VEC } array_indices { dim: 1 } } } }
    operand { name: "m" type: MXINT8 mx_quant { axis: -1 } })",
                     Format::circle);
  CHECK(model.tensor().scalars("shape_signature") == Numbers{-1, 2});
  CHECK(model.tensor().child("quantization")->scalars("zero_point") == Numbers{-5000000000});
  CHECK(model.tensor().child("quantization")->has("min"));
  const wire::Table& dimension = model.tensor().child("sparsity")->tables("dim_metadata")[0];
  CHECK(dimension.child("array_segments")->bytes("values") == bytes_of<std::uint16_t>({0, 300}));
  CHECK_FALSE(dimension.has("array_indices"));
  CHECK(model.tensor(1).child("quantization")->child("details")->scalar("axis") == -1);
  CHECK(model.survives_uncooking());
}

TEST_CASE("data is aligned to 16 bytes, inside the FlatBuffer or after it") {
  const std::string recipe = constant("UINT8", "3", "constant", "'65'") + "graph {" +
                             constant("UINT8", "17", "constant", "'66'") + "}";
  for (const bool is_outside : {false, true}) {
    const Cooked model(detail::cat("ext_offset: ", is_outside, " ", recipe));
    for (const wire::Table& buffer : model.file.model.tables("buffers").subspan(1)) {
      CHECK((wire::contents(buffer).view.data() - text_of(model.bytes).data()) % 16 == 0);
      CHECK(buffer.has("data") != is_outside);
    }
    CHECK(text_of(model.bytes).ends_with(std::string(17, 'B') + std::string(15, '\0')) == is_outside);
    CHECK(model.data() == "AAA");
    CHECK(model.survives_uncooking());
  }
}
