#pragma once

// What a user is told about an ONNX model's opset.

#include <graft/toolkit/detail/formats.hpp>
#include <graft/toolkit/optimize.hpp>

namespace graft::detail::toolkit {

inline void warn_of_unknown_opset(const Model& model, OptimizeResult& result) {
  if (onnx::has_known_opset(model)) return;
  result.warnings.push_back(cat("the model has opset ", model.format().version(), ", and graft knows ",
                                onnx::oldest_opset, " to ", onnx::newest_opset,
                                ", so its operators pass through unchanged"));
}

inline std::string why_unloadable(const onnx::RuntimeLimits& limits, int opset) {
  std::string text = cat(limits.runtime, " will not load the result: ");
  if (opset > limits.newest_opset) text += cat("it has no opset ", opset, "; ");
  for (const auto& [name, last_opset] : limits.operators) {
    if (opset > last_opset) text += cat("it cannot load ", name, " at this opset; ");
  }
  return cat(text, "the highest opset that loads is ", limits.highest_opset);
}

/// Warns if ONNX Runtime is known not to load the model at the opset that was `asked` for, and takes back
/// advice to go to any such opset.
inline void heed_runtime_limits(const Model& model, std::optional<int> asked, Extension extension,
                                OptimizeResult& result) {
  const std::vector<Report::Entry> entries = result.report.entries();
  const auto advises = [](const Report::Entry& entry) { return entry.needs_version != 0; };
  if (!is_onnx(model) || (!asked && std::none_of(entries.begin(), entries.end(), advises))) return;
  const onnx::RuntimeLimits limits = onnx::detail::limits_of(model, FormatTables::of(extension).for_onnx());
  if (asked && *asked > limits.highest_opset) result.warnings.push_back(why_unloadable(limits, *asked));
  result.report = {};
  for (Report::Entry entry : entries) {
    if (entry.needs_version > limits.highest_opset) entry.needs_version = 0;
    result.report.add(entry);
  }
}

}  // namespace graft::detail::toolkit
