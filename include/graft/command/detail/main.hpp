#pragma once

#include <cerrno>
#include <cstring>
#include <graft/command/detail/compare.hpp>
#include <graft/command/detail/convert.hpp>
#include <graft/command/detail/devices.hpp>
#include <graft/command/detail/entry.hpp>
#include <graft/command/detail/opt.hpp>
#include <graft/command/detail/passes.hpp>
#include <graft/command/detail/recipes.hpp>
#include <graft/command/detail/run.hpp>
#include <graft/command/detail/show.hpp>
#include <graft/command/detail/tables.hpp>
#include <graft/command/detail/tune.hpp>

namespace graft::detail::cli {

inline int report_failure(int status, const std::string& message) {
  print_problem("error", message);
  return status;
}

/// With where to find help on the command that was being parsed.
inline int fail_to_parse(const CLI::App& app, std::string message) {
  const CLI::App* command = &app;
  std::string name = app.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    name += " " + command->get_name();
  }
  const std::vector<std::string> rest = command->remaining();
  const bool is_group = !command->get_subcommands({}).empty();
  if (is_group && !rest.empty() && !rest.front().starts_with('-'))
    message = "there is no command '" + rest.front() + "'";
  return report_failure(2, message + "; see '" + name + " --help'");
}

inline int parse_and_run(CLI::App& app, int argc, char** argv) try {
  app.parse(argc, argv);
  return app.get_subcommands().empty() ? fail_to_parse(app, "a command is needed") : 0;
} catch (const Negative&) {
  return 1;
} catch (const CLI::Success& request) {
  return app.exit(request);
} catch (const CLI::ParseError& error) {
  return fail_to_parse(app, error.what());
} catch (const UsageError& error) {
  return report_failure(2, error.what());
} catch (const std::bad_alloc&) {
  return report_failure(1, "there is not enough memory");
} catch (const std::exception& error) {
  // A failure of standard output is reported once, at the end.
  return std::ferror(stdout) != 0 ? 1 : report_failure(1, error.what());
}

template <class>
int run_main(int argc, char** argv, Extension extension) {
  os::prepare_streams();
  clean_up_on_interrupt();
  CLI::App app("Rewrites, converts and runs neural-network graphs", "graft");
  app.set_version_flag("--version", "graft " GRAFT_VERSION_STRING, "Print the version and exit");
  add_opt(app, extension);
  add_convert(app, extension);
  add_run(app, extension);
  add_compare(app, extension);
  add_show(app, extension);
  add_passes(app, extension);
  add_devices(app);
  add_cook_and_uncook(app);
  add_mlgo(app);
  add_tune(app, extension);
  app.require_subcommand(0, 1);
  app.footer(
      "Models are .onnx, .tflite, .circle or OpenVINO's .xml. 'graft SUBCOMMAND --help' lists the options.\n"
      "Exit status: 0 done, 1 bad input, a failed check or models that differ, 2 wrong usage.");
  const int status = parse_and_run(app, argc, argv);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  return report_failure(1, std::string("cannot write to standard output: ") + std::strerror(errno));
}

}  // namespace graft::detail::cli
