#include "cooked.hpp"

using namespace graft;
using namespace graft::test;

TEST_CASE("every spelling of the text format cooks alike") {
  const auto plain = chef::cook(R"(
    operand { name: "ab" type: INT32 shape { dim: 8 dim: 16 } is_variable: true quant { scale: 0.5 min: -2 } }
    input: "ab")");
  for (const char* recipe :
       {"input:'ab';operand<name:'a' \"b\",type:2;shape:<dim:[010,0x10]>is_variable:t quant{scale:.5f min:- "
        "2}>,",
        "\xef\xbb\xbf# note\r\noperand : [{ name: 'a' # more\r\n '\\142' type: INT32 shape { dim: 8 dim: [] "
        "dim: [16] }\r\n"
        "\tis_variable: True quant { scale: 5E-1 min: -2. } }] input: ['\\x61\\u0062'] version: 1 # end",
        "# old Mac\roperand { quant { min: -2 scale: 0.5 } is_variable: 1 shape { dim: [8, 16] } type: INT32 "
        "name: 'ab' }\r"
        "input: 'ab' operation: []"})
    CHECK(chef::cook(recipe) == plain);
}

TEST_CASE("strings take every escape") {
  CHECK(Cooked(R"(name: "\a\n\\\"\?\0\1014\xfF\u00e9\ud83d\ude00\U0001F600 #")").graph().bytes("name") ==
        std::string("\a\n\\\"?") + '\0' + "A4\xff\u00e9\U0001F600\U0001F600 #");
}

TEST_CASE("float fields take infinities and NaN") {
  const Numbers bits = Cooked("operand { quant { max: [inf, -Infinity, nan] } }")
                           .tensor()
                           .child("quantization")
                           ->scalars("max");
  CHECK(bits == Numbers{0x7f800000, 0xff800000, 0x7fc00000});
}

TEST_CASE("what protobuf refuses is refused") {
  const char* cases[][2] = {
      {"name: 'a' name: 'b'", "1:11: 'name' is given twice"},
      {"name 'a'", "1:6: expected ':' after name, not a string"},
      {"name: a", "1:7: expected a quoted string for name, not 'a'"},
      {"name: ['a']", "1:7: expected a quoted string for name, not '['"},
      {"name: 'a\n'", "1:7: this string is not closed on its line"},
      {"name: 'a\\q'", "1:9: bad escape"},
      {"name: 'a\\", "1:9: bad escape"},
      {"name: '\\ud800'", "1:8: this escape is not a Unicode character"},
      {"input: ['a',]", "1:13: expected a quoted string for input, not ']'"},
      {"input: ['a' 1]", "1:13: expected ',' or ']', not '1'"},
      {"// note", "1:1: comments start with '#'"},
      {"}", "1:1: expected a field name, not '}'"},
      {"operand { shape { > }", "1:19: expected a field name, not '>'"},
      {"\noperand { shape { }", "2:1: this operand block is never closed"},
      {"version:", "1:9: expected a value for version, but the recipe ends"},
      {"version: +1", "1:10: expected a value for version, not '+'"},
      {"version: 1.0", "1:10: version must be an integer, not '1.0'"},
      {"version: 08", "1:10: version must be an integer, not '08'"},
      {"version: 4294967296", "1:10: '4294967296' is out of range for version"},
      {"ext_offset: TRUE", "1:13: ext_offset must be true or false, not 'TRUE'"},
      {"operand { type: 'INT32' }", "1:17: expected a bare name for type, not a string"},
      {"operand { type: int32 }", "1:17: unknown type 'int32'; did you mean 'INT32'?"},
      {"operand { type: 8 }", "1:17: no type has the number 8"},
      {"operand { shape { dim: -1 } }", "1:24: dim cannot be negative"},
      {"operand { quant { min: 0x1 } }", "1:24: min must be a decimal number, not '0x1'"},
      {"\xff\xfen", "1:1: this is not UTF-8 text"}};
  for (const auto& [recipe, message] : cases) CHECK(mistake_in(recipe) == has(message));
}
