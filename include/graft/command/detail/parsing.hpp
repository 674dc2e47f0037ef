#pragma once

// The kinds of option, and a subcommand that prints its result.

#include <charconv>
#include <graft/command/detail/libraries.hpp>
#include <graft/command/detail/problems.hpp>
#include <graft/core/detail/system/process.hpp>
#include <graft/core/output_file.hpp>
#include <graft/toolkit/extension.hpp>
#include <limits>
#include <memory>

namespace graft::detail::cli {

/// The result has been printed, and the status is 1.
struct Negative {};

/// What is printed must not run into a file that went to standard output, so it goes to standard error.
inline void print_apart_from(const std::string& output) {
  std::error_code missing;
  if (is_standard_output(output) && !std::filesystem::is_character_file(output, missing))
    os::send_output_to_error();
}

/// Adds a command that calls `action(arguments)` with the arguments that the caller goes on to declare, and
/// prints the result.
template <class Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, const std::string& name,
                                             const std::string& summary, auto action) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand(name, summary);
  const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");
  command->callback([=] {
    const auto result = action(*arguments);
    if constexpr (requires { arguments->output; }) print_apart_from(arguments->output);
    print(result, json->count() != 0);
  });
  return {*command, *arguments};
}

template <class Text>
CLI::Option* add_path(CLI::App& command, const std::string& name, Text& path, const std::string& summary) {
  return command.add_option(name, path, summary)->type_name("FILE")->check([](const std::string& text) {
    return std::string(text.empty() ? "the name is empty" : "");
  });
}

/// In decimal, where CLI11 would take 010 for 8.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& name, Number& number,
                        const std::string& summary, std::uint64_t least = 0,
                        std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) {
  const auto in_range = [=](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most)
      return "'" + text + "' is not a whole number from " + std::to_string(least) + " to " +
             std::to_string(most);
    text = std::to_string(value);
    return "";
  };
  return command.add_option(name, number, summary)->type_name("N")->transform(CLI::Validator(in_range, ""));
}

/// It may be repeated, and each value may be a list with commas.
inline CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<std::string>& list,
                             const std::string& summary) {
  return command.add_option(name, list, summary)->type_name("A,B")->delimiter(',')->allow_extra_args(false);
}

inline CLI::Option* add_choice(CLI::App& command, const std::string& name, std::string& choice,
                               const std::string& summary, const std::string& one, const std::string& other) {
  const auto is_either = [=](const std::string& text) {
    return text == one || text == other ? "" : "'" + text + "' is neither " + one + " nor " + other;
  };
  return command.add_option(name, choice, summary)->type_name(one + "|" + other)->check(is_either);
}

/// It may be repeated.
inline CLI::Option* add_each(CLI::App& command, const std::string& name, std::vector<std::string>& list,
                             const std::string& form, const std::string& summary) {
  return command.add_option(name, list, summary)->type_name(form)->allow_extra_args(false);
}

}  // namespace graft::detail::cli
