#pragma once

#include <graft/gemm/multiply.hpp>
#include <graft/ir/clone.hpp>
#include <graft/ir/detail/old_operators.hpp>
#include <graft/ir/detail/running_form.hpp>
#include <graft/testing/equivalence.hpp>
#include <graft/toolkit/compare.hpp>
#include <graft/toolkit/detail/formats.hpp>
#include <graft/toolkit/detail/pass_group.hpp>
#include <graft/toolkit/detail/surgery.hpp>
#include <graft/toolkit/usage_error.hpp>

namespace graft {
namespace detail::toolkit {

/// The model, and then one for each further signature.
inline std::vector<Model> entry_graphs(Model model, Extension extension) {
  std::vector<Model> graphs;
  graphs.push_back(std::move(model));
  if (!has_subgraphs(graphs[0])) return graphs;
  for (const std::size_t number : tflite::entry_subgraphs(graphs[0])) {
    if (number != subgraph_of(graphs[0])) graphs.push_back(subgraph_at(graphs[0], number, extension));
  }
  return graphs;
}

/// Says in node types what TFLite's reader left opaque, unless that takes state.
inline bool adopt_running_form(Model& model) {
  const auto* form = model.user_data().get<ir::RunningForm>();
  if (form == nullptr) return false;
  Model running = clone(model);
  running.set_target({});
  if (form->adopt(running) != 0) return false;
  model = std::move(running);
  return true;
}

/// Copies in which operators that have definitions are expanded. Empty if neither has any, or that fails.
template <class = void>
std::vector<Model> expanded_pair(const Model& first, const Model& second, bool are_unrelated) try {
  // Renewing takes the steps that raising an opset does, so it cannot vouch for them.
  const bool renews = are_unrelated || first.format().version() == second.format().version();
  // Two files' Opaques are compared as the files have them, options and all.
  const bool adopts =
      are_unrelated && first.user_data().has<ir::RunningForm>() != second.user_data().has<ir::RunningForm>();
  std::vector<Model> copies;
  bool has_changed = false;
  for (const Model* model : {&first, &second}) {
    Model& copy = copies.emplace_back(clone(*model));
    has_changed = (adopts && adopt_running_form(copy)) || has_changed;
    const bool is_renewed = renews && renew_old_operators(copy);
    has_changed = expand_for_evaluation(copy) || is_renewed || has_changed;
  }
  if (!has_changed) copies.clear();
  return copies;
} catch (const Error&) {
  return {};
}

/// Only the models' graphs, on the fast GEMM. Where a definition needs inputs that cannot be made up, the
/// calls as they are may prove more.
template <class = void>
testing::Comparison compare_graphs(const Model& first, const Model& second, testing::CompareOptions options,
                                   Extension extension) {
  options.multiply = [](const FloatProduct& p) {
    using gemm::Matrix;
    gemm::multiply<float>(Matrix{p.a, p.rows, p.depth, p.a_stride}, Matrix{p.b, p.depth, p.columns},
                          Matrix{p.c, p.rows, p.columns}, {.beta = 1});
  };
  const Evaluators& evaluators = evaluators_of(extension);
  const std::vector<Model> copies = expanded_pair(first, second, options.are_unrelated);
  if (copies.empty()) return testing::compare(first, second, evaluators, options);
  testing::Comparison expanded = testing::compare(copies[0], copies[1], evaluators, options);
  if (expanded.verdict != testing::Verdict::incomplete) return expanded;
  testing::Comparison plain = testing::compare(first, second, evaluators, options);
  return plain.verdict != testing::Verdict::incomplete || !expanded.compared_any ? plain : expanded;
}

inline std::vector<InputShape> named_sizes(const Model& model, const std::vector<Extents>& extents) {
  std::vector<InputShape> sizes;
  const std::vector<Parameter> inputs = model.graph().parameters();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].default_value()) sizes.push_back({std::string(inputs[i].name()), Shape(extents[i])});
  }
  return sizes;
}

struct FileComparison : ModelComparison {
  /// Of the `entry_graphs`, the last that was compared.
  std::size_t last_graph = 0;

  bool differs() const { return verdict == testing::Verdict::different; }

  void add(const testing::Comparison& more, const Model& first) {
    if (verdict == testing::Verdict::same || more.verdict == testing::Verdict::different) {
      verdict = more.verdict;
      message = more.message;
    }
    compared_any = compared_any || more.compared_any;
    largest_difference = std::max(largest_difference, more.largest_difference);
    if (differs()) sizes.clear();
    for (const auto& extents : more.sizes) sizes.push_back(named_sizes(first, extents));
    parting = {more.parting_before, more.parting_after};
  }
};

/// Each graph with its like in the other file, up to the first that differs. The inputs and shapes in
/// `options` are for the first graph.
template <class = void>
FileComparison compare_files(const std::vector<Model>& first, const std::vector<Model>& second,
                             testing::CompareOptions options, Extension extension) {
  FileComparison result;
  if (first.size() != second.size()) {
    const std::string message =
        cat("the number of signatures changed from ", first.size(), " to ", second.size());
    result.add({testing::Verdict::different, HUGE_VAL, message}, first[0]);
  }
  for (std::size_t i = 0; i < first.size() && !result.differs(); ++i) {
    testing::Comparison comparison = compare_graphs(first[i], second[i], options, extension);
    if (i > 0 && comparison.verdict != testing::Verdict::same)
      comparison.message = cat("in graph ", quote(first[i].graph().name()), ": ", comparison.message);
    result.add(comparison, first[i]);
    result.last_graph = i;
    options.given.clear();
    options.shapes.clear();
  }
  return result;
}

inline std::size_t place_of_input(const Model& model, const std::string& name) {
  const std::vector<Parameter> inputs = model.graph().parameters();
  return static_cast<std::size_t>(std::find(inputs.begin(), inputs.end(), find_input(model.graph(), name)) -
                                  inputs.begin());
}

/// The static ones of the shapes for `from`, for the inputs of `to` with their names or places.
inline std::vector<InputShape> moved_shapes(const std::vector<InputShape>& shapes, const Model& from,
                                            const Model& to) {
  const std::vector<Parameter> inputs = to.graph().parameters();
  std::vector<InputShape> moved;
  for (const auto& [name, shape] : shapes) {
    const std::size_t place = place_of_input(find_input(to.graph(), name) ? to : from, name);
    if (place < inputs.size() && shape.is_static())
      moved.push_back({std::string(inputs[place].name()), shape});
  }
  return moved;
}

/// A file's graphs, as a Session would see them.
template <class = void>
std::vector<Model> graphs_to_compare(const Model& source, const std::vector<InputShape>& shapes,
                                     Extension extension, const char* role) try {
  Model model = clone(source);
  onnx::inline_functions(model);
  make_room_for(model, shapes);
  return entry_graphs(std::move(model), extension);
} catch (const Error& error) {
  throw error.within(role);
}

}  // namespace detail::toolkit

template <class>
ModelComparison compare(const Model& first, const Model& second, const ComparisonOptions& options,
                        Extension extension) {
  if (options.tolerance && !(*options.tolerance >= 0)) throw UsageError("the tolerance must be zero or more");
  const auto firsts =
      detail::toolkit::graphs_to_compare(first, options.input_shapes, extension, "the first model");
  const auto seconds = detail::toolkit::graphs_to_compare(
      second, detail::toolkit::moved_shapes(options.input_shapes, first, second), extension,
      "the second model");
  std::vector<Shape> shapes(first.graph().parameters().size(), Shape::unranked());
  for (const auto& [name, shape] : options.input_shapes)
    shapes.at(detail::toolkit::place_of_input(first, name)) = shape;
  return detail::toolkit::compare_files(firsts, seconds,
                                        {.tolerance = options.tolerance,
                                         .given = options.inputs,
                                         .shapes = shapes,
                                         .are_unrelated = true,
                                         .finds_parting = true,
                                         .progress = options.progress},
                                        extension);
}

}  // namespace graft
