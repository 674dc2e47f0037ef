#pragma once

// `graft mlgo`

#include <array>
#include <charconv>
#include <cstdio>
#include <graft/command/detail/keyword.hpp>
#include <graft/command/detail/parsing.hpp>
#include <graft/command/detail/printing.hpp>
#include <graft/mlgo/dot.hpp>
#include <graft/mlgo/embed.hpp>
#include <graft/mlgo/read.hpp>
#include <graft/mlgo/write.hpp>

namespace graft::detail::cli {

struct CheckTableArguments {
  std::string table;
  bool strict = false;
  bool dot = false;
};

struct CheckTableResult {
  mlgo::Table table;
  std::optional<std::string> dot;
  std::optional<mlgo::ParseError> refusal;
};

struct QueryArguments {
  std::string table;
  std::string device;
  std::string data_type;
  std::string tree_type;
  std::string shape;
};

struct QueryResult {
  std::optional<mlgo::Answer> answer;
};

struct EmbedArguments {
  std::string table;
  std::string output;
  std::string name = "mlgo_table";
};

struct EmbedResult {
  std::string output;
  std::string name;
};

inline mlgo::Sizes sizes_in(const std::string& shape) {
  std::array<std::uint32_t, 4> sizes{0, 0, 0, 1};
  const char* next = shape.data();
  const char* const end = next + shape.size();
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    while (next != end && *next == ' ') ++next;
    const auto [rest, failure] = std::from_chars(next, end, sizes[i]);
    if (failure == std::errc() && rest == end && i >= 2) return {sizes[0], sizes[1], sizes[2], sizes[3]};
    if (failure != std::errc() || rest == end || *rest != ',') break;
    next = rest + 1;
  }
  throw UsageError("--shape must be M,N,K or M,N,K,B, each from 0 to 4294967295, not '" + shape + "'");
}

inline std::string header_for(const mlgo::Table& table, const std::string& name) try {
  return to_header(table, name);
} catch (const Error& error) {
  throw UsageError(std::string("--name: ") + error.what());
}

inline CheckTableResult check_table(const CheckTableArguments& arguments) {
  CheckTableResult result;
  try {
    result.table = mlgo::read(arguments.table, arguments.strict ? mlgo::Mode::strict : mlgo::Mode::forgiving);
    if (arguments.dot) result.dot = to_dot(result.table);
  } catch (const mlgo::ParseError& refusal) {
    result.refusal = refusal;
  }
  return result;
}

inline QueryResult query_table(const QueryArguments& arguments) {
  const auto type = keyword<mlgo::TreeType>(
      "--type", arguments.tree_type,
      "gemm-type, gemm-config-native, gemm-config-reshaped-only-rhs, gemm-config-reshaped or "
      "gemm-config-work-group");
  const mlgo::DataType data_type = data_type_named(arguments.data_type);
  const mlgo::Sizes sizes = sizes_in(arguments.shape);
  return {mlgo::read(arguments.table).query(type, arguments.device, data_type, sizes)};
}

inline EmbedResult embed_table(const EmbedArguments& arguments) {
  constexpr std::size_t most_for_any_compiler = 40 << 10;
  require_distinct(arguments.table, arguments.output);
  const mlgo::Table table = mlgo::read(arguments.table);
  const std::string header = header_for(table, arguments.name);
  OutputFile file(arguments.output);
  file.write(header);
  file.commit();
  if (to_string(table).size() > most_for_any_compiler)
    print_problem("warning",
                  "a table over 40 KB may need a higher -fconstexpr-steps or -fconstexpr-ops-limit");
  return {arguments.output, arguments.name};
}

inline std::string spelled(auto keyword) { return std::string(to_string(keyword)); }

inline Json trees_of(const mlgo::Table& table) {
  Json trees = Json::array();
  for (const mlgo::Tree& tree : table.trees()) {
    trees.push_back({{"id", tree.id},
                     {"ip", tree.device},
                     {"dtype", spelled(tree.data_type)},
                     {"type", spelled(tree.type)},
                     {"nodes", tree.nodes.size()}});
  }
  return trees;
}

inline void print_trees(const mlgo::Table& table) {
  for (const mlgo::Tree& tree : table.trees()) {
    std::printf("%-12s %-8s %-30s %4zu %s\n", printable(tree.device).c_str(), spelled(tree.data_type).c_str(),
                spelled(tree.type).c_str(), tree.nodes.size(), tree.nodes.size() == 1 ? "node" : "nodes");
  }
}

inline Json json_of(const CheckTableResult& result) {
  if (const auto& refusal = result.refusal) {
    return {{"valid", false},
            {"line", refusal->position().line},
            {"column", refusal->position().column},
            {"fault", spelled(refusal->fault())},
            {"cause", refusal->cause()}};
  }
  Json object{{"valid", true}, {"trees", trees_of(result.table)}};
  if (result.dot) object["dot"] = *result.dot;
  return object;
}

/// Throws after printing if the table was refused.
inline void print(const CheckTableResult& result, bool as_json) {
  if (as_json) print_json(json_of(result));
  if (result.refusal) throw mlgo::ParseError(*result.refusal);
  if (as_json) return;
  if (result.dot) {
    std::fputs(result.dot->c_str(), stdout);
    return;
  }
  const std::size_t count = result.table.trees().size();
  std::printf("valid, with %zu %s\n", count, count == 1 ? "tree" : "trees");
  print_trees(result.table);
}

inline void print(const QueryResult& result, bool as_json) {
  const std::string answer = result.answer ? to_string(*result.answer) : "none";
  if (as_json) return print_json({{"answer", answer}});
  std::puts(answer.c_str());
}

inline void print(const EmbedResult& result, bool as_json) {
  if (as_json) return print_json({{"output", result.output}, {"name", result.name}});
  std::printf("%s defines %s\n", result.output.c_str(), result.name.c_str());
}

inline void add_mlgo(CLI::App& app) {
  CLI::App& group = *app.add_subcommand("mlgo", "Check, query or embed an MLGO table")->require_subcommand(1);

  auto [check, checking] =
      add_command<CheckTableArguments>(group, "check", "Say whether a table is valid", check_table);
  add_path(check, "table", checking.table, "The table to check")->required();
  check.add_flag("--strict", checking.strict, "Accept only what Arm Compute Library does");
  check.add_flag("--dot", checking.dot, "Print the trees for Graphviz");

  auto [query, asking] =
      add_command<QueryArguments>(group, "query", "Print a tree's answer, or 'none'", query_table);
  add_path(query, "table", asking.table, "The table to ask")->required();
  query.add_option("--ip", asking.device, "The device, such as g78 or avx2")->type_name("NAME")->required();
  query.add_option("--dtype", asking.data_type, "Such as f32, f16 or qasymm8")->type_name("T")->required();
  query
      .add_option("--type", asking.tree_type,
                  "gemm-type, or gemm-config- and native, reshaped-only-rhs, reshaped or work-group")
      ->type_name("TYPE")
      ->required();
  query.add_option("--shape", asking.shape, "The product's sizes; the batch may be left out")
      ->type_name("M,N,K,B")
      ->required();

  auto [embed, embedding] =
      add_command<EmbedArguments>(group, "embed", "Write a table as a C++ header", embed_table);
  add_path(embed, "table", embedding.table, "The table to embed")->required();
  add_path(embed, "-o,--output", embedding.output, "The header to write")->required();
  embed.add_option("--name", embedding.name, "The constant to define; mlgo_table by default")
      ->type_name("NAME");
}

}  // namespace graft::detail::cli
