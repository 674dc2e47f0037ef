#include "cooked.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("a mistake is placed by name, line and character") {
  CHECK(error_of([] {
          chef::cook("\xef\xbb\xbf\r\n\r\nname: '\u00e9' opperand {}", {.name = "a.recipe"});
        }) == "a.recipe:3:11: unknown field 'opperand'; did you mean 'operand'?");
}

TEST_CASE("an unknown name gets the nearest known one") {
  CHECK(mistake_in("operation { type: 'conv2d' }") ==
        "recipe:1:19: unknown op 'conv2d'; did you mean 'Conv2D'?");
  CHECK(mistake_in("operation { type: 'Custom' custom_code: 'Matmul' }") == has("did you mean 'MatMul'?"));
  CHECK(mistake_in("operation { add_options { activaton: RELU } }") == has("did you mean 'activation'?"));
  CHECK(mistake_in("operand { name: 'bias' } operand { name: 'ifm' } input: 'ifn'") ==
        has("1:57: unknown operand 'ifn'; did you mean 'ifm'?"));
  CHECK(mistake_in(constant("FLOAT32", "1", "gausian", "")) == has("did you mean 'gaussian'?"));
}

TEST_CASE("recipes that make no sense are refused") {
  const char* cases[][2] = {
      {"operand { name: 'a' }\noperand { name: 'a' }", "2:17: duplicate operand 'a'"},
      {"operand { name: 'a' } graph { input: 'a' }", "unknown operand 'a'; there are none here"},
      {"operand { shape { dim: 1, 2 } }", "1:27: expected a field name, not '2'; a list goes in [ ]"},
      {"version: 2", "recipe version 2 is unknown"},
      {"graph { graph { } }", "unknown graph field 'graph'"},
      {"operation { }", "this operation needs a type"},
      {"operation { type: 'Custom' custom_options: '' }", "this operation needs a custom_code"},
      {"operation { type: 'GRU' }", "op 'GRU' is only for Circle models"},
      {"operation { type: 'Add' options_type: 254 }", "no options table has the number 254"},
      {"operand { type: UINT4 }", "UINT4 is only for Circle models"},
      {"operand { shape { dim: 2147483648 } }", "dim 2147483648 is too large"},
      {"operand { name: 'a' filler { tag: 'explicit' } } output: 'a'", "so it cannot have a filler"},
      {"operand { sparsity { dim_metadata { array_indices { dim: 256 type: UINT8VEC } } } }",
       "256 does not fit"},
      {"signature_def { inputs { name: 'a' } }", "needs a tensor or a tensor_index"},
      {"signature_def { subgraph_index: 1 }", "there is no subgraph 1"},
      {"operation { type: 'Custom' custom_code: 'MaxPoolWithArgmax' max_pool_with_argmax_options { "
       "output_type: BOOL } }",
       "output_type must be INT32 or INT64"}};
  for (const auto& [recipe, message] : cases) CHECK(mistake_in(recipe) == has(message));
  CHECK(mistake_in("operand { quant { } mx_quant { } }", Format::circle) == has("both quant and mx_quant"));
}

TEST_CASE("a shape too large to fill is refused before anything is filled") {
  for (const char* dims : {"536870912", "65536, 65536, 65536, 65536", "2147483647, 2147483647, 2147483647"})
    CHECK(mistake_in(constant("FLOAT32", dims, "constant", "'not read'")) ==
          has("operand 'k' is too large to fill"));
  CHECK(mistake_in("ext_offset: true " + constant("INT4", "2147483647, 2147483647", "explicit", "")) ==
        has("too large"));
  const std::string half = constant("UINT8", "1100000000", "constant", "'not read'");
  CHECK(mistake_in(half + " graph { " + half + " }") == has("too large to fill"));
  CHECK(Cooked("operand { shape { dim: [2147483647, 2147483647] } }").data().empty());
}
