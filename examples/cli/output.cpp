#include "output.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <graft/core/error.hpp>
#include <nlohmann/json.hpp>
#include <span>

#include "recipe_commands.hpp"

namespace cli {
namespace {

using Json = nlohmann::ordered_json;

void print_json(const Json& object) {
  fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) print_problem("warning", warning);
}

std::size_t total(const Census& census) {
  std::size_t sum = 0;
  for (const auto& [name, count] : census) sum += count;
  return sum;
}

Json json_of(const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports) list.push_back({{"name", port.name}, {"type", port.type}});
  return list;
}

void print_ports(std::string_view role, const std::vector<Port>& ports) {
  for (const Port& port : ports)
    fmt::print("{:<8} {}: {}\n", role, printable(port.name), printable(port.type));
}

Json json_of(const CompareResult& result) {
  Json object{{"complete", result.complete},
              {"largest_difference", result.largest_difference},
              {"message", result.message},
              {"sizes", Json::array()}};
  for (const InputSizes& run : result.sizes) {
    Json& sizes = object["sizes"].emplace_back(Json::object());
    for (const auto& [name, extents] : run) sizes[name] = extents;
  }
  return object;
}

void print_sizes(std::span<const InputSizes> runs) {
  for (const InputSizes& run : runs) {
    if (!run.empty()) fmt::print("sizes: {}\n", printable(sizes_text(run)));
  }
}

Json json_of(const OptResult& result) {
  Json object{{"nodes_before", total(result.before)},
              {"nodes_after", total(result.after)},
              {"passes", Json::object()}};
  for (const PassResult& pass : result.passes) {
    if (pass.count != 0) object["passes"][pass.name] = pass.count;
    if (pass.needs_opset != 0) object["needs_opset"][pass.name] = pass.needs_opset;
  }
  if (result.check) object["check"] = json_of(*result.check);
  if (result.near_misses) object["near_misses"] = *result.near_misses;
  return object;
}

void print_before_and_after(Census before, Census after) {
  constexpr std::string_view row = "{:<28}{:>9}{:>9}\n";
  for (const auto& [name, count] : after) before.try_emplace(name);
  fmt::print(row, "operator", "before", "after");
  for (const auto& [name, count] : before) fmt::print(row, printable(name), count, after[name]);
  fmt::print(row, "total", total(before), total(after));
}

Json json_of(const RunResult& result) {
  Json object{{"load_ms", result.load_ms},
              {"first_ms", result.first_ms},
              {"median_ms", result.median_ms},
              {"best_ms", result.best_ms},
              {"outputs", json_of(result.outputs)}};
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

}  // namespace

std::string printable(std::string_view text) { return graft::Error(std::string(text)).what(); }

void print_problem(std::string_view severity, std::string_view message) {
  std::fputs(fmt::format("graft: {}: {}\n", severity, printable(message)).c_str(), stderr);
}

void print(const OptResult& result, bool as_json) {
  print_warnings(result.warnings);
  if (as_json) return print_json(json_of(result));
  print_before_and_after(result.before, result.after);
  if (!result.passes.empty()) fmt::print("\n");
  for (const PassResult& pass : result.passes) {
    const std::string hint =
        pass.needs_opset != 0 ? fmt::format("  (would fire with --opset {})", pass.needs_opset) : "";
    fmt::print("{:<27} {:>9}{}\n", pass.name, pass.count, hint);
  }
  if (result.check) {
    fmt::print("\n");
    if (result.check->complete) fmt::print("check: {}\n", printable(result.check->message));
    print_sizes(result.check->sizes);
  }
  if (result.near_misses)
    fmt::print("\n{}\n", result.near_misses->empty() ? "no near misses"
                                                     : fmt::to_string(fmt::join(*result.near_misses, "\n")));
}

void print(const CompareResult& result, bool as_json) {
  print_warnings(result.warnings);
  const auto& [first, second] = result.parting;
  if (as_json) {
    Json object{{"agree", !result.differ}};
    object.update(json_of(result));
    if (!first.empty()) object["first_difference"] = {{"first", first}, {"second", second}};
    return print_json(object);
  }
  fmt::print("{}: {}\n", result.differ ? "differ" : "agree", printable(result.message));
  print_sizes(std::span(result.sizes).last(result.differ && !result.sizes.empty() ? 1 : result.sizes.size()));
  if (!first.empty())
    fmt::print("They first part at {} of the first model, and {} of the second.\n", printable(first),
               printable(second));
}

std::string chrome_trace(const std::vector<LayerTime>& layers) {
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

void print(const RunResult& result, bool as_json) {
  print_warnings(result.warnings);
  if (as_json) return print_json(json_of(result));
  if (result.profile) {
    constexpr std::string_view row = "{:>9}  {:>7}  {:<27} {:<39} {}\n";
    fmt::print(row, "ms", "GFLOP/s", "operator", "kernel", "node");
    for (const LayerTime& layer : *result.profile) {
      fmt::print(row, fmt::format("{:.3f}", layer.milliseconds),
                 layer.gflops > 0 ? fmt::format("{:.1f}", layer.gflops) : "", printable(layer.op),
                 layer.kernel, printable(layer.name));
    }
    fmt::print("\n");
  }
  print_ports("output", result.outputs);
  fmt::print("load     {:.2f} ms\nmedian   {:.2f} ms\n", result.load_ms, result.median_ms);
}

void print(const ShowResult& result, bool as_json) {
  if (as_json) {
    return print_json({{"format", result.format},
                       {"version", result.version},
                       {"inputs", json_of(result.inputs)},
                       {"outputs", json_of(result.outputs)},
                       {"nodes", total(result.operators)},
                       {"operators", result.operators},
                       {"weight_bytes", result.weight_bytes},
                       {result.is_dot ? "dot" : "graph", result.graph}});
  }
  if (!result.is_dot) {
    fmt::print("format   {} {}\nweights  {} bytes\nnodes    {}\n", result.format, result.version,
               result.weight_bytes, total(result.operators));
    for (const auto& [name, count] : result.operators) fmt::print("{:>8} {}\n", count, printable(name));
    print_ports("input", result.inputs);
    print_ports("output", result.outputs);
    fmt::print("\n");
  }
  fmt::print("{}", result.graph);
}

void print(const RecipeResult& result, bool as_json) {
  print_warnings(result.warnings);
  if (!as_json) return;
  print_json({{"output", result.output},
              {"format", result.format},
              {"bytes", result.bytes},
              {"warnings", result.warnings}});
}

void print(const PassList& list, bool as_json) {
  if (!as_json) {
    for (const PassDescription& pass : list.passes) fmt::print("{:<31} {}\n", pass.name, pass.description);
    return;
  }
  Json object;
  for (const PassDescription& pass : list.passes) {
    object["passes"][pass.name] = pass.description;
    if (pass.is_default) object["default"].push_back(pass.name);
    if (const auto& row = pass.synopsis) {
      object["catalogue"][pass.name] = {{"before", row->before},
                                        {"after", row->after},
                                        {"formats", row->formats},
                                        {"exactness", row->exactness}};
    }
  }
  for (const PassDescription& pipeline : list.pipelines)
    object["pipelines"][pipeline.name] = pipeline.description;
  print_json(object);
}

}  // namespace cli
