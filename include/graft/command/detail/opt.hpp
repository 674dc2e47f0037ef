#pragma once

// `graft opt`

#include <graft/command/detail/compare.hpp>
#include <graft/ir/find_value.hpp>
#include <graft/toolkit/optimize.hpp>
#include <graft/toolkit/surgery.hpp>

namespace graft::detail::cli {

struct OptArguments {
  std::string input;
  std::string output;
  std::vector<std::string> from;
  std::vector<std::string> to;
  InputArguments inputs;
  OptimizeOptions options;
};

struct OptResult : OptimizeResult {
  OperatorCounts before = {};
  OperatorCounts after = {};
};

inline void check_usage(const OptArguments& arguments, Extension extension) {
  try {
    check_pass_names(arguments.options, extension);
  } catch (const Error& error) {
    throw UsageError(cat(error.what(), "; 'graft passes' lists the passes"));
  }
  const bool is_onnx = format_of(arguments.input) == "onnx";
  const std::string from = extension_of(arguments.input);
  const std::string to = extension_of(arguments.output);
  if (to != from && (from != ".tflite" || to != ".circle")) {
    throw UsageError(cat(arguments.output,
                         ": opt does not change a model's format, so the output must end in ", from,
                         from == ".tflite" ? " or .circle" : "", "; 'graft convert' changes it"));
  }
  if (arguments.options.opset && !is_onnx) throw UsageError("--opset is for ONNX models");
}

/// Each argument is split at its commas, unless it is a value's name as it stands.
inline std::vector<std::string> value_names(const std::vector<std::string>& arguments, const Model& model) {
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    const bool is_one = !argument.empty() && find_value(model.graph(), argument);
    const std::vector<std::string> more = is_one ? std::vector{argument} : CLI::detail::split(argument, ',');
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

inline Error explained(const CheckError& error) {
  return {cat(error.place(), ", so nothing was written"),
          cat(error.cause(), error.compared_any() ? "" : "; --input gives inputs to check with")};
}

inline OptimizeResult optimized(Model& model, const OptArguments& arguments, Extension extension) try {
  if (!arguments.from.empty() || !arguments.to.empty())
    model = cut(model, value_names(arguments.from, model), value_names(arguments.to, model));
  std::vector<std::string> warnings;
  ProgressLine line;
  OptimizeOptions options = arguments.options;
  options.to_circle = extension_of(arguments.output) == ".circle";
  options.input_shapes = requested_shapes(arguments.inputs, model);
  options.check = options.check || !arguments.inputs.values.empty();
  options.check_inputs = given_inputs(arguments.inputs, model, warnings);
  options.progress = std::bind_front(&ProgressLine::show, &line);
  OptimizeResult result = optimize(model, options, extension);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return result;
} catch (const CheckError& error) {
  throw explained(error);
}

inline OptResult opt_command(const OptArguments& arguments, Extension extension) {
  check_usage(arguments, extension);
  Model model = load(arguments.input, extension);
  OptResult result = in_file(arguments.input, [&] {
    OperatorCounts before = count_saved_operators(model, extension);
    OptimizeResult done = optimized(model, arguments, extension);
    return OptResult{std::move(done), std::move(before), count_saved_operators(model, extension)};
  });
  save(model, arguments.output, extension);
  return result;
}

inline Json json_of(const OptResult& result) {
  Json object{{"nodes_before", total(result.before)},
              {"nodes_after", total(result.after)},
              {"passes", Json::object()}};
  for (const Report::Entry& entry : result.report.entries()) {
    if (entry.count != 0) object["passes"][entry.pass] = entry.count;
    if (entry.needs_version != 0) object["needs_opset"][entry.pass] = entry.needs_version;
  }
  if (result.check) object["check"] = json_of(*result.check);
  if (result.near_misses) object["near_misses"] = *result.near_misses;
  return object;
}

inline void print_before_and_after(OperatorCounts before, OperatorCounts after) {
  constexpr std::string_view row = "{:<{}}{:>9}{:>9}\n";
  for (const auto& [name, count] : after) before.try_emplace(name);
  std::size_t width = 28;
  for (const auto& [name, count] : before) width = std::max(width, printable(name).size());
  fmt::print(row, "operator", width, "before", "after");
  for (const auto& [name, count] : before) fmt::print(row, printable(name), width, count, after[name]);
  fmt::print(row, "total", width, total(before), total(after));
}

inline void print(const OptResult& result, bool as_json) {
  print_warnings(result.warnings);
  if (as_json) return print_json(json_of(result));
  print_before_and_after(result.before, result.after);
  if (!result.report.entries().empty()) fmt::print("\n");
  for (const Report::Entry& entry : result.report.entries()) {
    const std::string hint =
        entry.needs_version != 0 ? fmt::format("  (would fire with --opset {})", entry.needs_version) : "";
    fmt::print("{:<27} {:>9}{}\n", entry.pass, entry.count, hint);
  }
  if (result.check) {
    fmt::print("\n");
    if (result.check->verdict == testing::Verdict::same)
      fmt::print("check: {}\n", printable(result.check->message));
    print_sizes(result.check->sizes);
  }
  if (result.near_misses)
    fmt::print("\n{}\n", result.near_misses->empty() ? "no near misses" : join(*result.near_misses, "\n"));
}

inline void add_opt(CLI::App& app, Extension extension) {
  auto [command, arguments] =
      add_command<OptArguments>(app, "opt", "Simplify a model and save it",
                                [=](const auto& given) { return opt_command(given, extension); });
  add_path(command, "model", arguments.input, "The model to read")->required();
  add_path(command, "-o,--output", arguments.output, "The file to write, which may be the input")->required();
  add_list(command, "--passes", arguments.options.passes,
           "Run just these passes or pipelines, in order, or 'none'");
  add_list(command, "--disable", arguments.options.disabled, "Leave out these passes");
  add_each(command, "--from", arguments.from, "A,B", "First cut the model, so that these values are inputs");
  add_each(command, "--to", arguments.to, "A,B", "First cut the model, so that these values are its outputs");
  command.add_flag("--write-shapes", arguments.options.writes_shapes,
                   "Save the type of each value in an ONNX file");
  add_input_options(command, arguments.inputs, "Give inputs for --check, and turn that on");
  add_number(command, "--opset", arguments.options.opset,
             "First raise an ONNX model to this opset, from 7 to 29", 7, 29);
  add_number(command, "--max-growth", arguments.options.max_growth,
             "The most bytes that folding one call may add; 1 MiB by default");
  command.add_flag("--check", arguments.options.check,
                   "Compare results before and after, and write nothing if they differ");
  command
      .add_option("--explain", arguments.options.explain,
                  "Say where this pass nearly fires, and why it does not")
      ->type_name("PASS");
}

}  // namespace graft::detail::cli
