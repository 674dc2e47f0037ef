#pragma once

// `graft passes`

#include <graft/command/detail/parsing.hpp>
#include <graft/command/detail/printing.hpp>
#include <graft/toolkit/optimize.hpp>

namespace graft::detail::cli {

struct PassList : KnownPasses {};

inline void print(const PassList& list, bool as_json) {
  if (!as_json) {
    for (const KnownPass& pass : list.passes) fmt::print("{:<31} {}\n", pass.info.name, pass.description());
    return;
  }
  Json object;
  for (const KnownPass& pass : list.passes) {
    const std::string name(pass.info.name);
    object["passes"][name] = pass.description();
    if (pass.is_default) object["default"].push_back(name);
    if (const Synopsis& row = pass.info.synopsis; !row.before.empty()) {
      object["catalogue"][name] = {{"before", row.before},
                                   {"after", row.after},
                                   {"formats", row.formats},
                                   {"exactness", to_string(row.exactness)}};
    }
  }
  for (const PassInfo& pipeline : list.pipelines)
    object["pipelines"][std::string(pipeline.name)] = pipeline.description;
  print_json(object);
}

inline void add_passes(CLI::App& app, Extension extension) {
  add_command<std::nullptr_t>(app, "passes", "List the passes",
                              [=](std::nullptr_t) { return PassList{known_passes(extension)}; });
}

}  // namespace graft::detail::cli
