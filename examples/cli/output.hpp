#pragma once

// Results go to standard output, as text or as one JSON object. Warnings and errors go to standard error.

#include <string_view>

#include "commands.hpp"

namespace cli {

void print(const OptResult& result, bool as_json);
void print(const CompareResult& result, bool as_json);
void print(const RunResult& result, bool as_json);
void print(const ShowResult& result, bool as_json);
void print(const PassList& list, bool as_json);

/// With control characters and stray bytes escaped, so that a name cannot break a line or steer a terminal.
std::string printable(std::string_view text);

/// Always one line. It never throws.
void print_problem(std::string_view severity, std::string_view message);

}  // namespace cli
