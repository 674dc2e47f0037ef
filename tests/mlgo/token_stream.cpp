#include <doctest/doctest.h>

#include <graft/mlgo/token_stream.hpp>
#include <string>

using namespace graft;

namespace {

std::string tokens_of(std::string_view text, mlgo::Mode mode = mlgo::Mode::strict) {
  std::string list;
  for (mlgo::TokenStream tokens(text, mode); tokens.peek().kind != mlgo::TokenKind::end;) {
    const mlgo::Token token = tokens.take();
    list += token.kind == mlgo::TokenKind::integer   ? "i:"
            : token.kind == mlgo::TokenKind::decimal ? "d:"
                                                     : "";
    list.append(token.text).append("|");
  }
  return list;
}

}  // namespace

TEST_CASE("words hold spaces, and numbers need no separator") {
  CHECK(tokens_of("<heuristic, 0>") == "<heuristic|i:0|>|");
  CHECK(tokens_of("<heuristic 0>") == "<heuristic 0>|");
  CHECK(tokens_of(" my cpu 2.0 \t,,x\r\n") == "my cpu 2.0|x|");
  CHECK(tokens_of("a[,2 8,]4f32") == "a|[|i:2|i:8|]|i:4|f32|");
  CHECK(tokens_of("1.2.3 12. -1") == "d:1.2|d:.3|d:12.|-1|");
  CHECK(tokens_of("").empty());
}

TEST_CASE("only the forgiving mode ends a word at a carriage return, and skips a byte order mark") {
  CHECK(tokens_of("a\rb") == "a\rb|");
  CHECK(tokens_of("a\rb", mlgo::Mode::forgiving) == "a|b|");
  CHECK(tokens_of("\xEF\xBB\xBFx") == "\xEF\xBB\xBFx|");
  CHECK(tokens_of("\xEF\xBB\xBFx", mlgo::Mode::forgiving) == "x|");
}

TEST_CASE("looking ahead takes nothing, and tokens know their places") {
  mlgo::TokenStream tokens("a, 12\r\n  [\rb\n");
  CHECK(tokens.peek(1).position == mlgo::Position{1, 4});
  CHECK(tokens.peek(2).position == mlgo::Position{2, 3});
  CHECK(tokens.peek(3).position == mlgo::Position{3, 1});
  CHECK(tokens.peek(99).kind == mlgo::TokenKind::end);
  CHECK(tokens.take().text == "a");
  CHECK(tokens.peek().text == "12");
}
