#pragma once

// `graft devices`

#include <graft/command/detail/parsing.hpp>
#include <graft/command/detail/printing.hpp>
#include <graft/toolkit/running.hpp>

namespace graft::detail::cli {

struct DeviceList {
  std::vector<DeviceInfo> entries;
};

inline void print(const DeviceList& list, bool as_json) {
  Json object;
  for (const DeviceInfo& entry : list.entries) {
    object["devices"].push_back({{"device", entry.id},
                                 {"name", entry.name},
                                 {"kind", entry.kind},
                                 {"table_name", entry.table_name},
                                 {"memory_bytes", entry.memory},
                                 {"problem", entry.problem}});
    if (as_json) continue;
    fmt::print("{:<9} {:<5} {}{}{}\n", entry.id, entry.kind, printable(entry.name),
               entry.memory > 0 ? cat(", ", entry.memory >> 20, " MiB") : "",
               entry.problem.empty() ? "" : "; unusable, since " + printable(entry.problem));
  }
  if (as_json) print_json(object);
}

inline void add_devices(CLI::App& app) {
  add_command<std::nullptr_t>(app, "devices", "List what --device can name",
                              [](std::nullptr_t) { return DeviceList{list_devices()}; });
}

}  // namespace graft::detail::cli
