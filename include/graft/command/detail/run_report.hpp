#pragma once

// What `graft run` prints.

#include <cmath>
#include <graft/command/detail/printing.hpp>
#include <optional>

namespace graft::detail::cli {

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
  /// With another precision, each output's relative difference from its value in f32.
  std::vector<double> from_f32;
  std::optional<std::vector<LayerTime>> profile;
  std::vector<std::string> warnings;
};

/// In the Trace Event format of chrome://tracing and Perfetto.
inline std::string chrome_trace(const std::vector<LayerTime>& layers) {
  Json events = Json::array();
  for (const LayerTime& layer : layers) {
    events.push_back({{"name", layer.op},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", 0},
                      {"ts", layer.start_ms * 1e3},
                      {"dur", layer.milliseconds * 1e3},
                      {"args", {{"node", layer.name}, {"kernel", layer.kernel}, {"gflops", layer.gflops}}}});
  }
  return Json{{"traceEvents", events}}.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline Json json_of(const RunResult& result) {
  Json object{{"load_ms", result.load_ms},
              {"first_ms", result.first_ms},
              {"median_ms", result.median_ms},
              {"best_ms", result.best_ms},
              {"outputs", json_of(result.outputs)}};
  if (!result.from_f32.empty()) object["difference_from_f32"] = result.from_f32;
  if (!result.profile) return object;
  Json& layers = object["profile"] = Json::array();
  for (const LayerTime& layer : *result.profile) {
    layers.push_back({{"name", layer.name},
                      {"op", layer.op},
                      {"kernel", layer.kernel},
                      {"ms", layer.milliseconds},
                      {"gflops", layer.gflops}});
  }
  return object;
}

inline void print(const RunResult& result, bool as_json) {
  print_warnings(result.warnings);
  if (as_json) return print_json(json_of(result));
  if (result.profile) {
    constexpr std::string_view row = "{:>9}  {:>7}  {:<{}} {:<{}} {}\n";
    std::size_t op_width = 27, kernel_width = 39;
    for (const LayerTime& layer : *result.profile) {
      op_width = std::max(op_width, printable(layer.op).size());
      kernel_width = std::max(kernel_width, layer.kernel.size());
    }
    fmt::print(row, "ms", "GFLOP/s", "operator", op_width, "kernel", kernel_width, "node");
    for (const LayerTime& layer : *result.profile) {
      fmt::print(row, fmt::format("{:.3f}", layer.milliseconds),
                 layer.gflops > 0 ? fmt::format("{:.1f}", layer.gflops) : "", printable(layer.op), op_width,
                 layer.kernel, kernel_width, printable(layer.name));
    }
    fmt::print("\n");
  }
  print_ports("output", result.outputs);
  for (std::size_t i = 0; i < result.from_f32.size(); ++i) {
    const std::string distance = std::isfinite(result.from_f32[i])
                                     ? fmt::format("by {:.2g} of its largest value", result.from_f32[i])
                                     : "in kind, size or whole numbers";
    fmt::print("from f32 {} differs {}\n", printable(result.outputs[i].name), distance);
  }
  fmt::print("load     {:.2f} ms\nmedian   {:.2f} ms\n", result.load_ms, result.median_ms);
}

}  // namespace graft::detail::cli
