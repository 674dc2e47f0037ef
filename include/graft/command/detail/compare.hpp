#pragma once

// `graft compare`

#include <graft/command/detail/input_options.hpp>
#include <graft/command/detail/printing.hpp>
#include <graft/command/detail/progress_line.hpp>
#include <graft/toolkit/compare.hpp>
#include <graft/toolkit/files.hpp>

namespace graft::detail::cli {

struct CompareArguments {
  std::string first;
  std::string second;
  InputArguments inputs;
  std::optional<double> tolerance;
};

struct CompareResult {
  ModelComparison comparison = {};
  std::vector<std::string> warnings = {};
};

inline CompareResult compare_command(const CompareArguments& arguments, Extension extension) {
  const Model first = load(arguments.first, extension);
  const Model second = load(arguments.second, extension);
  CompareResult result;
  ProgressLine line;
  ComparisonOptions options{.tolerance = arguments.tolerance,
                            .progress = std::bind_front(&ProgressLine::show, &line)};
  in_file(arguments.first, [&] {
    options.input_shapes = requested_shapes(arguments.inputs, first);
    options.inputs = given_inputs(arguments.inputs, first, result.warnings);
  });
  result.comparison = graft::compare(first, second, options, extension);
  if (result.comparison.verdict == testing::Verdict::different) return result;
  if (!result.comparison.compared_any) throw Error("nothing could be compared", result.comparison.message);
  if (result.comparison.verdict == testing::Verdict::incomplete)
    result.warnings.push_back("the comparison is incomplete: " + result.comparison.message);
  return result;
}

inline Json json_of(const ModelComparison& comparison) {
  Json object{{"complete", comparison.verdict == testing::Verdict::same},
              {"largest_difference", comparison.largest_difference},
              {"message", comparison.message},
              {"sizes", Json::array()}};
  for (const std::vector<InputShape>& run : comparison.sizes) {
    Json& sizes = object["sizes"].emplace_back(Json::object());
    for (const auto& [name, shape] : run) sizes[name] = shape.extents().value_or(Extents());
  }
  return object;
}

inline void print_sizes(std::span<const std::vector<InputShape>> runs) {
  for (const std::vector<InputShape>& run : runs) {
    if (!run.empty()) fmt::print("sizes: {}\n", printable(to_string(run)));
  }
}

inline void print(const CompareResult& result, bool as_json) {
  print_warnings(result.warnings);
  const ModelComparison& comparison = result.comparison;
  const bool differ = comparison.verdict == testing::Verdict::different;
  const auto& [first, second] = comparison.parting;
  if (as_json) {
    Json object{{"agree", !differ}};
    object.update(json_of(comparison));
    if (!first.empty()) object["first_difference"] = {{"first", first}, {"second", second}};
    print_json(object);
  } else {
    const std::span sizes = comparison.sizes;
    fmt::print("{}: {}\n", differ ? "differ" : "agree", printable(comparison.message));
    print_sizes(differ && !sizes.empty() ? sizes.last(1) : sizes);
    if (!first.empty())
      fmt::print("They first part at {} of the first model, and {} of the second.\n", printable(first),
                 printable(second));
  }
  if (differ) throw Negative();
}

inline void add_compare(CLI::App& app, Extension extension) {
  auto [command, arguments] =
      add_command<CompareArguments>(app, "compare", "Say whether two models give the same results",
                                    [=](const auto& given) { return compare_command(given, extension); });
  add_path(command, "first", arguments.first, "The model whose inputs and results count")->required();
  add_path(command, "second", arguments.second, "The model to compare with it, of any format")->required();
  add_input_options(command, arguments.inputs, "Give inputs; the others get seeded random data");
  command
      .add_option("--tolerance", arguments.tolerance,
                  "The difference allowed, over an output's largest value")
      ->type_name("X")
      ->check([](const std::string& text) {
        return std::string(text.starts_with('-') ? "it cannot be negative" : "");
      });
}

}  // namespace graft::detail::cli
