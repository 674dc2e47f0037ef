// Labelled files kept outside the repository. The Meson test `mlgo-corpus` runs these, or is skipped without
// them.

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <graft/mlgo.hpp>
#include <sstream>
#include <string>
#include <vector>

#if !defined(GRAFT_SOURCE_ROOT)
#define GRAFT_SOURCE_ROOT "."
#endif

using namespace graft;

namespace {

const std::filesystem::path corpus = std::filesystem::path(GRAFT_SOURCE_ROOT) / "../shared/data/mlgo";

/// The fields of each line after the heading.
std::vector<std::vector<std::string>> rows_of(const char* name) {
  std::ifstream file(corpus / name);
  std::vector<std::vector<std::string>> rows;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::istringstream fields(line);
    rows.emplace_back();
    for (std::string field; std::getline(fields, field, '\t');) rows.back().push_back(field);
  }
  REQUIRE_FALSE(rows.empty());
  return rows;
}

}  // namespace

TEST_CASE("the corpus's queries have their answers, and its tables are written back equal" *
          doctest::skip()) {
  std::string loaded;
  mlgo::Table table;
  for (const auto& row : rows_of("queries.tsv")) {
    INFO(detail::join(row));
    if (loaded != row[0]) {
      loaded = row[0];
      table = mlgo::read(corpus / loaded, mlgo::Mode::strict);
      CHECK(mlgo::read(corpus / loaded) == table);
      CHECK(mlgo::parse(to_string(table), mlgo::Mode::strict) == table);
    }
    const auto size = [&](std::size_t field) { return static_cast<std::uint32_t>(std::stoul(row[field])); };
    const auto answer =
        table.query(*mlgo::from_string<mlgo::TreeType>(row[3]), row[1],
                    *mlgo::from_string<mlgo::DataType>(row[2]), {size(4), size(5), size(6), size(7)});
    CHECK((answer ? to_string(*answer) : "none") == row[8]);
  }
}

TEST_CASE("the corpus's invalid files are refused for their reasons" * doctest::skip()) {
  for (const auto& row : rows_of("invalid.tsv")) {
    INFO(row[0]);
    std::string fault = "none";
    try {
      mlgo::read(corpus / row[0], mlgo::Mode::strict);
    } catch (const mlgo::ParseError& error) {
      fault = to_string(error.fault());
      CHECK(error.place() == detail::cat((corpus / row[0]).string(), ":", error.position().line, ":",
                                         error.position().column));
      CHECK_FALSE(error.cause().empty());
    }
    CHECK(fault == row[1]);
  }
}
