#pragma once

// What the toolkit says of its work.

#include <graft/toolkit.hpp>

#include "values.hpp"

namespace binding {

/// Of `optimize` or of `convert`.
struct Report {
  graft::Report changes;
  std::vector<std::string> warnings;
  std::optional<graft::ModelComparison> check;
  std::optional<std::vector<std::string>> near_misses;
  std::optional<graft::WeightSavings> weights;
};

/// A getter for the passes whose entry has that field set.
template <class Number>
auto by_pass(Number graft::Report::Entry::* field) {
  return [field](const Report& report) {
    nb::typed<nb::dict, nb::str, int> numbers;
    for (const graft::Report::Entry& entry : report.changes.entries()) {
      if (entry.*field != 0) numbers[text_of(entry.pass)] = entry.*field;
    }
    return numbers;
  };
}

inline void bind_reports(nb::module_& module) {
  using Comparison = graft::ModelComparison;
  record<Comparison>(module, "Comparison", "What comparing two models found. It is true if they agree.")
      .def("__bool__", &Comparison::agree)
      .def_prop_ro("agree", &Comparison::agree, "Whether something was compared, and nothing differed.")
      .def_prop_ro(
          "complete", [](const Comparison& self) { return self.verdict == graft::testing::Verdict::same; },
          "Whether every output was compared, and agreed.")
      .def_ro("largest_difference", &Comparison::largest_difference,
              "As a share of an output's largest element.")
      .def_prop_ro("message", text_in(&Comparison::message),
                   "Names the outputs that differ or went unchecked.")
      .def_prop_ro(
          "first_difference",
          [](const Comparison& self) {
            const auto& [first, second] = self.parting;
            return first.empty() ? std::nullopt : std::optional(texts_of({first, second}));
          },
          "The node of each model at which their values first part, if that is known.");

  using graft::WeightSavings;
  record<WeightSavings>(module, "WeightSavings", "What storing weights smaller did.")
      .def_ro("bytes_before", &WeightSavings::bytes_before, "Of the weights that changed.")
      .def_ro("bytes_after", &WeightSavings::bytes_after, "Of the same weights, with their scales.")
      .def_ro("error", &WeightSavings::error,
              "The largest change of an output, as a share of its largest element.");

  record<Report>(module, "Report", "What `optimize` or `convert` did to a model.")
      .def_prop_ro("passes", by_pass(&graft::Report::Entry::count), "How many changes each pass made.")
      .def_prop_ro("needs_opset", by_pass(&graft::Report::Entry::needs_version),
                   "The passes that would have done more at a later opset, with that opset.")
      .def_prop_ro(
          "warnings", [](const Report& self) { return texts_of(self.warnings); },
          "These were also issued as Python warnings.")
      .def_ro("check", &Report::check, "The comparison that `check` asked for.")
      .def_prop_ro(
          "near_misses",
          [](const Report& self) {
            return self.near_misses ? std::optional(texts_of(*self.near_misses)) : std::nullopt;
          },
          "Where the rule named by `explain` nearly fired, and why it did not.")
      .def_ro("weights", &Report::weights, "What `weights` saved and cost.");
}

}  // namespace binding
