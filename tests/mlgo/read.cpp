#include <doctest/doctest.h>

#include <algorithm>
#include <cctype>
#include <mlgo/samples.hpp>
#include <sstream>
#include <support/errors.hpp>
#include <support/scratch.hpp>

using namespace graft;
using namespace graft::test;

namespace {

/// "fault: message".
std::string verdict_on(const std::string& text) {
  const auto error = refusal_of(text);
  return error ? detail::cat(error->fault(), ": ", error->what()) : "accepted";
}

}  // namespace

TEST_CASE("a body that is not one tree is refused at the node at fault") {
  const auto verdict = [](const std::string& nodes) { return verdict_on(mlgo_with_nodes(nodes)); };
  const std::string root = "b, 0, var, m, <, num, 4., 1, ";
  CHECK(verdict("") == "empty-tree: line 6, column 1: tree 0 has no nodes");
  CHECK(verdict(mlgo_two_leaves) == "missing-root: line 6, column 1: tree 0 has no node 0, its root");
  CHECK(verdict(root + "3\n" + mlgo_two_leaves) == "missing-node: line 7, column 1: tree 0 has no node 3");
  CHECK(verdict(root + "0\n" + mlgo_two_leaves) ==
        "not-a-tree: line 7, column 1: tree 0 reaches node 0 twice");
  CHECK(verdict(root + "1\n" + mlgo_two_leaves) ==
        "not-a-tree: line 7, column 1: tree 0 reaches node 1 twice");
  CHECK(verdict("l, 0, gemm-type, native\n" + mlgo_two_leaves) ==
        "unreachable-node: line 8, column 1: tree 0 never reaches node 1");
  CHECK(verdict(root + "2\n" + mlgo_two_leaves + mlgo_two_leaves) ==
        "duplicate-node-id: line 10, column 1: tree 0 already has a node 1");
  CHECK(verdict("l, 0, gemm-config-native, [1,2,3]\n") == has("leaf-type-mismatch: line 7, column 7"));
}

TEST_CASE("rows and bodies must pair up") {
  const std::string end = "</heuristics-table>\n";
  CHECK(verdict_on(mlgo_header + end) == "accepted");
  CHECK(verdict_on(mlgo_header + mlgo_row(0) + end) == has("missing-tree: line 4"));
  CHECK(verdict_on(mlgo_header + end + "<heuristic, 3>\n") == has("undeclared-tree: line 5"));
  CHECK(verdict_on(mlgo_header + mlgo_row(0) + mlgo_row(0, "other")) == has("duplicate-tree-id: line 5"));
  CHECK(verdict_on(mlgo_header + mlgo_row(0) + mlgo_row(1)) == has("duplicate-key: line 5"));

  const std::string whole = mlgo_with_branch("m, <, num, 4.");
  CHECK(mlgo::parse(whole + "<heuristic, 0>, </heuristic>") == mlgo::parse(whole));
  CHECK(verdict_on(whole + "<heuristic, 0>\n" + mlgo_two_leaves + "</heuristic>") ==
        has("duplicate-node-id"));
}

TEST_CASE("trees and nodes have limits") {
  std::string rows = mlgo_header;
  for (int id = 0; id <= 100; ++id) rows += mlgo_row(id, detail::cat("toy", id));
  CHECK(verdict_on(rows) == has("too-many-trees: line 104"));
  std::string nodes;
  for (int id = 0; id <= 100000; ++id) nodes += "l," + std::to_string(id) + "gemm-type,native\n";
  CHECK(verdict_on(mlgo_with_nodes(nodes)) == has("too-many-nodes: line 100007"));
}

TEST_CASE("a syntax error says what was due and what was there") {
  CHECK(verdict_on("") == "syntax: line 1, column 1: expected '<header>', found the end of the text");
  CHECK(verdict_on(mlgo_with_branch("m, !=, num, 4.")) ==
        "syntax: line 7, column 15: expected '<', '<=', '==', '>=' or '>', found '!='");
  CHECK(verdict_on(mlgo_with_branch("m, <, num, -4.")) == has("a threshold without a sign, found '-4.'"));
  CHECK(verdict_on(mlgo_with_branch("size, <, num, 4.")) == has("unknown-feature: line 7, column 12"));
  CHECK(verdict_on("\x01\x7f") == has("found '\\x01\\x7f'"));
  CHECK(verdict_on("\xFF\xFE<") == has("UTF-16"));
}

TEST_CASE("a text cut anywhere is refused") {
  const std::string whole = mlgo_with_branch("m, <, num, 4.");
  for (std::size_t size = 0; size + 1 < whole.size(); ++size)
    CHECK(refusal_of(whole.substr(0, size)).has_value());
}

TEST_CASE("what editors save is read by default, but not in strict mode") {
  const std::string plain = mlgo_with_branch("m, <, num, 4.");
  std::string old_line_ends = plain;
  std::replace(old_line_ends.begin(), old_line_ends.end(), '\n', '\r');
  std::string shouted = plain;
  for (char& c : shouted) c = static_cast<char>(std::toupper(c));
  shouted.replace(shouted.find("TOY"), 3, "toy");
  for (const std::string& text :
       {"\xEF\xBB\xBF" + plain, old_line_ends, shouted, mlgo_with_branch("m, <, num, 4")}) {
    CHECK(mlgo::parse(text) == mlgo::parse(plain));
    CHECK(refusal_of(text, mlgo::Mode::strict).has_value());
  }
  CHECK(mlgo::parse(mlgo_with_branch("M, <, num, 4."), mlgo::Mode::strict) == mlgo::parse(plain));
  CHECK(mlgo::parse(mlgo_with_branch("m, <, num, 5.")) != mlgo::parse(plain));
}

TEST_CASE("streams and files read as text does, and errors name the file") {
  const Scratch scratch;
  const std::string text = mlgo_with_branch("r_nk, >=, num, 0.1");
  std::istringstream stream(text + std::string(9000, ' '));
  CHECK(mlgo::read(stream) == mlgo::parse(text));
  mlgo::write(mlgo::parse(text), scratch / "saved.mlgo");
  CHECK(mlgo::read(scratch / "saved.mlgo", mlgo::Mode::strict) == mlgo::parse(text));

  CHECK(error_of([&] { mlgo::read(scratch.file("bad.mlgo", "\n oops")); }) == has("bad.mlgo:2:2: expected"));
  CHECK(error_of([&] { mlgo::read(scratch / "absent.mlgo"); }) ==
        has("absent.mlgo: cannot read: No such file"));
  CHECK(error_of([&] { mlgo::read(scratch.folder()); }) == has("cannot read: Is a directory"));
  std::ifstream unopened(scratch / "absent.mlgo");
  CHECK(error_of([&] { mlgo::read(unopened); }) == "cannot read the stream");
}
