#pragma once

// The commands that read and make MLGO tables: what each takes, what it gives, and how that is printed.

#include <cstddef>
#include <graft/mlgo/fault.hpp>
#include <graft/mlgo/measurements.hpp>
#include <graft/mlgo/table.hpp>
#include <optional>
#include <string>
#include <vector>

namespace cli {

struct CheckTableArguments {
  std::string table;
  bool strict = false;
  bool dot = false;
};

struct CheckTableResult {
  graft::mlgo::Table table;
  std::optional<std::string> dot;
  std::optional<graft::mlgo::ParseError> refusal;
};

CheckTableResult check_table(const CheckTableArguments& arguments);

struct QueryArguments {
  std::string table;
  std::string device;
  std::string data_type;
  std::string tree_type;
  std::string shape;
};

struct QueryResult {
  std::optional<graft::mlgo::Answer> answer;
};

QueryResult query_table(const QueryArguments& arguments);

struct EmbedArguments {
  std::string table;
  std::string output;
  std::string name = "mlgo_table";
};

struct EmbedResult {
  std::string output;
  std::string name;
};

EmbedResult embed_table(const EmbedArguments& arguments);

struct TuneArguments {
  std::string output;
  std::optional<std::string> model;
  std::optional<std::string> shapes;
  std::string device = "cpu";
  std::vector<std::string> data_types{"f32"};
  std::string instruction_set;
  int threads = 1;
  std::optional<int> rounds;
};

/// How well the trees of one data type pick.
struct TuningScore {
  graft::mlgo::DataType data_type{};
  std::size_t variants = 0;
  graft::mlgo::Regret trained;
  graft::mlgo::Regret held_out;
};

struct TuneResult {
  std::string output;
  graft::mlgo::Table table;
  /// Those that it was trained on.
  std::vector<std::string> shapes;
  std::vector<TuningScore> scores;
  double seconds = 0;
};

TuneResult tune(const TuneArguments& arguments);

/// Throws after printing if the table was refused.
void print(const CheckTableResult& result, bool as_json);
void print(const QueryResult& result, bool as_json);
void print(const EmbedResult& result, bool as_json);
void print(const TuneResult& result, bool as_json);

}  // namespace cli
