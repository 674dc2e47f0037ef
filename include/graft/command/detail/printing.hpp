#pragma once

// Results go to standard output, as text or as one JSON object. Warnings and errors go to standard error.

#include <cstdio>
#include <graft/command/detail/libraries.hpp>
#include <graft/core/error.hpp>
#include <graft/formats/operator_counts.hpp>
#include <string>
#include <vector>

namespace graft::detail::cli {

using Json = nlohmann::ordered_json;

inline void print_json(const Json& object) {
  fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

/// Always one line.
inline void print_problem(std::string_view severity, std::string_view message) {
  std::fputs(cat("graft: ", severity, ": ", printable(message), "\n").c_str(), stderr);
}

inline void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) print_problem("warning", warning);
}

inline std::size_t total(const OperatorCounts& counts) {
  std::size_t sum = 0;
  for (const auto& [name, count] : counts) sum += count;
  return sum;
}

/// An input or output.
struct Port {
  std::string name;
  std::string type;
};

inline Json json_of(const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports) list.push_back({{"name", port.name}, {"type", port.type}});
  return list;
}

inline void print_ports(std::string_view role, const std::vector<Port>& ports) {
  for (const Port& port : ports)
    fmt::print("{:<8} {}: {}\n", role, printable(port.name), printable(port.type));
}

}  // namespace graft::detail::cli
