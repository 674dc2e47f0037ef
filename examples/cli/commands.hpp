#pragma once

// The graph commands: what each takes, and what it gives for printing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace cli {

/// Ends the command with status 2. Any other exception ends it with 1.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws a UsageError if `output` is the same file as `input`.
inline void require_distinct(const std::string& input, const std::string& output) {
  if (std::error_code missing; std::filesystem::equivalent(input, output, missing))
    throw UsageError(output + ": the output would replace the input");
}

/// In lower case, with its dot.
std::string extension_of(const std::string& path);

/// Operator name to number of nodes.
using Census = std::map<std::string, std::size_t>;

struct InputArguments {
  /// Each is NAME=FILE.npy or FILE.npz.
  std::vector<std::string> values;
  /// Each is NAME=1,3,224,224.
  std::vector<std::string> shapes;
  /// Each is NAME=SIZE.
  std::vector<std::string> dimensions;
};

struct CompareArguments {
  std::string first;
  std::string second;
  InputArguments inputs;
  std::optional<double> tolerance;
};

/// The name and extents of each input of one run.
using InputSizes = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;

/// "x=1,3,8,8 mask=1,8"
std::string sizes_text(const InputSizes& sizes);

struct CompareResult {
  bool differ = false;
  bool complete = true;
  bool compared_any = false;
  double largest_difference = 0;
  std::string message;
  /// If they differ, that showed at the last.
  std::vector<InputSizes> sizes;
  /// Of a file's `entry_graphs`, the last that was compared.
  std::size_t last_graph = 0;
  /// The node of each model at which they first part, if that was sought and found.
  std::array<std::string, 2> parting;
  std::vector<std::string> warnings;
};

CompareResult compare(const CompareArguments& arguments);

struct OptArguments {
  std::string input;
  std::string output;
  std::vector<std::string> passes;
  std::vector<std::string> disabled;
  InputArguments inputs;
  std::optional<int> opset;
  std::optional<std::size_t> max_growth;
  bool check = false;
  std::optional<std::string> explain;
};

struct PassResult {
  std::string name;
  std::size_t count = 0;
  /// If not zero, the pass would have fired, or fired more, at this opset.
  int needs_opset = 0;
};

struct OptResult {
  Census before;
  Census after;
  std::vector<PassResult> passes;
  std::optional<CompareResult> check;
  std::optional<std::vector<std::string>> near_misses;
  std::vector<std::string> warnings;
};

OptResult opt(const OptArguments& arguments);

struct PassDescription {
  struct Synopsis {
    std::string before;
    std::string after;
    std::string formats;
    std::string exactness;
  };

  std::string name;
  std::string description;
  bool is_default = false;
  std::optional<Synopsis> synopsis = {};
};

struct PassList {
  std::vector<PassDescription> passes;
  std::vector<PassDescription> pipelines;
};

PassList passes();

struct RunArguments {
  std::string model;
  InputArguments inputs;
  std::string output_folder;
  int threads = 1;
  int repeat = 1;
  bool profile = false;
  std::string table;
  std::string device = "cpu";
  std::string instruction_set;
  std::string trace;
};

/// An input or output.
struct Port {
  std::string name;
  std::string type;
};

struct LayerTime {
  std::string name;
  std::string op;
  std::string kernel;
  double milliseconds = 0;
  double gflops = 0;
  double start_ms = 0;
};

struct RunResult {
  double load_ms = 0;
  double first_ms = 0;
  double median_ms = 0;
  double best_ms = 0;
  std::vector<Port> outputs;
  std::optional<std::vector<LayerTime>> profile;
  std::vector<std::string> warnings;
};

RunResult run(const RunArguments& arguments);

/// In the Trace Event format of chrome://tracing and Perfetto.
std::string chrome_trace(const std::vector<LayerTime>& layers);

struct ShowArguments {
  std::string model;
  bool dot = false;
};

struct ShowResult {
  std::string format;
  int version = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  Census operators;
  std::size_t weight_bytes = 0;
  bool is_dot = false;
  std::string graph;
};

ShowResult show(const ShowArguments& arguments);

std::string version();

}  // namespace cli
