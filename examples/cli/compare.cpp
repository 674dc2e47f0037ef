#include "compare.hpp"

#include <graft/eval.hpp>
#include <graft/gemm/multiply.hpp>
#include <graft/testing/equivalence.hpp>

#include "input_options.hpp"
#include "model_file.hpp"
#include "progress_line.hpp"

namespace cli {
namespace {

using graft::testing::Verdict;

void multiply_on_gemm(const graft::FloatProduct& p) {
  using graft::gemm::Matrix;
  graft::gemm::multiply<float>(Matrix{p.a, p.rows, p.depth, p.a_stride}, Matrix{p.b, p.depth, p.columns},
                               Matrix{p.c, p.rows, p.columns}, {.beta = 1});
}

InputSizes named_sizes(const graft::Model& model, const std::vector<graft::Extents>& extents) {
  InputSizes sizes;
  const std::vector<graft::Parameter> inputs = model.graph().parameters();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].default_value()) sizes.emplace_back(inputs[i].name(), extents[i]);
  }
  return sizes;
}

void add_comparison(const graft::testing::Comparison& comparison, const graft::Model& first,
                    CompareResult& result) {
  result.differ = comparison.verdict == Verdict::different;
  result.compared_any = result.compared_any || comparison.compared_any;
  if (result.complete || result.differ) result.message = comparison.message;
  result.complete = result.complete && comparison.verdict == Verdict::same;
  result.largest_difference = std::max(result.largest_difference, comparison.largest_difference);
  if (result.differ) result.sizes.clear();
  for (const auto& extents : comparison.sizes) result.sizes.push_back(named_sizes(first, extents));
  result.parting = {comparison.parting_before, comparison.parting_after};
}

/// A file's graphs, as `graft run` would see them.
std::vector<graft::Model> graphs_to_compare(const std::string& path) {
  graft::Model model = load(path);
  return in_file(path, [&] {
    if (model.target().format() == "onnx") inline_functions(model);
    return entry_graphs(std::move(model));
  });
}

/// The shapes of `from`'s inputs that were asked for, for the inputs of `to` with their names or places.
std::vector<graft::Shape> shapes_for(const graft::Model& to, const graft::Model& from,
                                     const std::vector<graft::Shape>& shapes) {
  const std::vector<graft::Parameter> sources = from.graph().parameters();
  const std::vector<graft::Parameter> inputs = to.graph().parameters();
  std::vector<graft::Shape> moved(inputs.size(), graft::Shape::unranked());
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const auto namesake = std::find(inputs.begin(), inputs.end(), find_input(to.graph(), sources[i].name()));
    const auto place = namesake != inputs.end() ? static_cast<std::size_t>(namesake - inputs.begin()) : i;
    if (place < moved.size() && shapes[i].is_static()) moved[place] = shapes[i];
  }
  return moved;
}

}  // namespace

graft::testing::Comparison compare_graphs(const graft::Model& first, const graft::Model& second,
                                          graft::testing::CompareOptions options) {
  ProgressLine line;
  options.multiply = multiply_on_gemm;
  options.progress = [&](std::size_t run, double share) { line.show(run, share); };
  return graft::testing::compare(first, second, graft::standard_evaluators(), options);
}

CompareResult compare_files(const std::vector<graft::Model>& first, const std::vector<graft::Model>& second,
                            graft::testing::CompareOptions options) {
  CompareResult result;
  if (first.size() != second.size()) {
    const std::string message = "the number of signatures changed from " + std::to_string(first.size()) +
                                " to " + std::to_string(second.size());
    add_comparison({Verdict::different, HUGE_VAL, message}, first[0], result);
  }
  for (std::size_t i = 0; i < first.size() && !result.differ; ++i) {
    graft::testing::Comparison comparison = compare_graphs(first[i], second[i], options);
    if (i > 0 && comparison.verdict != Verdict::same)
      comparison.message = "in graph '" + first[i].graph().name() + "': " + comparison.message;
    add_comparison(comparison, first[i], result);
    result.last_graph = i;
    options.given.clear();
    options.shapes.clear();
  }
  return result;
}

std::string sizes_text(const InputSizes& sizes) {
  std::string text;
  for (const auto& [name, extents] : sizes) {
    text.append(text.empty() ? "" : " ").append(name).append("=");
    for (std::size_t i = 0; i < extents.size(); ++i)
      text.append(i == 0 ? "" : ",").append(std::to_string(extents[i]));
  }
  return text;
}

CompareResult compare(const CompareArguments& arguments) {
  std::vector<graft::Model> first = graphs_to_compare(arguments.first);
  std::vector<graft::Model> second = graphs_to_compare(arguments.second);
  std::vector<std::string> warnings;
  graft::testing::CompareOptions options{
      .tolerance = arguments.tolerance, .are_unrelated = true, .finds_parting = true};
  in_file(arguments.first, [&] {
    options.shapes = requested_shapes(arguments.inputs, first[0]);
    make_room_for(options.shapes, first[0]);
    options.given = given_inputs(arguments.inputs, first[0], warnings);
  });
  in_file(arguments.second,
          [&] { make_room_for(shapes_for(second[0], first[0], options.shapes), second[0]); });
  CompareResult result = compare_files(first, second, options);
  if (!result.differ && !result.compared_any) throw graft::Error("nothing could be compared", result.message);
  result.warnings = std::move(warnings);
  if (!result.differ && !result.complete)
    result.warnings.push_back("the comparison is incomplete: " + result.message);
  return result;
}

}  // namespace cli
