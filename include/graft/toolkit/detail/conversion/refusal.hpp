#pragma once

#include <graft/ir/detail/file_names.hpp>
#include <graft/legalize/legalize.hpp>
#include <graft/toolkit/convert.hpp>
#include <graft/toolkit/detail/formats.hpp>

namespace graft::detail::toolkit {

/// What the TFLite writer has against a call, which says more than its target does.
inline std::string tflite_objection(Node call, std::string_view format, Extension extension) try {
  tflite::detail::encode_call(call, format == "circle" ? tflite::Format::circle : tflite::Format::tflite,
                              FormatTables::of(extension).for_tflite());
  return "it needs known ranks";
} catch (const Error& error) {
  const std::string cause = error.what();
  return cause.ends_with("no such operator") ? cat(format, " has no operator for this form of it") : cause;
}

inline bool is_untyped(Node x) {
  return x && x.kind() == NodeKind::call && x.element_type() == ElementType::unknown;
}

/// Calls of one operator with one reason are listed together.
[[noreturn]] inline void refuse(const std::vector<IllegalCall>& left, const Target& format,
                                Extension extension) {
  std::vector<Obstacle> obstacles;
  std::vector<std::pair<std::string, std::string>> groups;
  const bool has_unknown =
      std::ranges::any_of(left, [](const IllegalCall& each) { return each.call.is<op::Opaque>(); });
  for (auto [call, reason] : left) {
    // Nothing can be said of what follows an unknown operator.
    if (has_unknown && !call.is<op::Opaque>() && std::ranges::any_of(call.inputs().to_vector(), is_untyped))
      continue;
    if (const auto opaque = call.as<op::Opaque>()) {
      reason = opaque->reason.empty() ? "graft has no definition of it"
                                      : "graft has no definition of it " + opaque->reason;
    } else if (is_tflite_or_circle(format.format())) {
      reason.replace(0, reason.find(';'), tflite_objection(call, format.format(), extension));
    }
    obstacles.push_back({ir::as_in_file(call), reason});
    const auto group = std::ranges::find(groups, reason, &std::pair<std::string, std::string>::second);
    if (group == groups.end()) {
      groups.emplace_back(obstacles.back().call, reason);
    } else {
      group->first += ", " + obstacles.back().call;
    }
  }
  std::string message = cat(DeviceTarget(format).name(), " cannot express ", obstacles.size(),
                            obstacles.size() == 1 ? " node" : " nodes");
  for (const auto& [calls, reason] : groups) message += cat(". ", calls, ": ", reason);
  throw ConversionError(message, std::move(obstacles));
}

}  // namespace graft::detail::toolkit
