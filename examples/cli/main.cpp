#include <CLI/CLI.hpp>
#include <cstdio>
#include <memory>

#include "commands.hpp"
#include "output.hpp"

namespace {

/// Adds a command that calls `action` with the arguments that the caller goes on to declare, and prints the
/// result.
template <class Arguments, class Result>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, const std::string& name,
                                             const std::string& summary, Result (*action)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand(name, summary);
  const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");
  command->callback([=] { cli::print(action(*arguments), json->count() != 0); });
  return {*command, *arguments};
}

void add_opt(CLI::App& app) {
  auto [command, arguments] = add_command(app, "opt", "Simplify a model and save it", cli::opt);
  command.add_option("model", arguments.input, "The model to read")->required();
  command.add_option("-o,--output", arguments.output, "The file to write, which may be the input")
      ->required();
  command.add_option("--passes", arguments.passes, "Run just these passes (A,B), or 'none'")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--disable", arguments.disabled, "Leave out these passes (A,B)")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--opset", arguments.opset, "Raise the model to this opset first")
      ->check(CLI::Range(7, 26));
  command.add_flag("--check", arguments.check,
                   "Compare results before and after, and write nothing if they differ");
  command.add_option("--explain", arguments.explain, "Say where this pass nearly fires, and why it does not");
}

void add_run(CLI::App& app) {
  auto [command, arguments] = add_command(app, "run", "Run a model", cli::run);
  const auto has_equals = [](const std::string& text) {
    return text.find('=') == std::string::npos ? "'" + text + "' is not NAME=FILE.npy" : "";
  };
  command.add_option("model", arguments.model, "The model to run")->required();
  command.add_option("--input", arguments.inputs, "NAME=FILE.npy; other inputs get seeded random data")
      ->check(has_equals)
      ->allow_extra_args(false);
  command.add_option("--output-dir", arguments.output_folder, "Write the outputs here, as 0.npy, 1.npy, ...");
  command.add_option("--threads", arguments.threads, "Threads for each matrix product")
      ->check(CLI::Range(1, 1024));
  command.add_option("--repeat", arguments.repeat, "How many runs to take the median of")
      ->check(CLI::Range(1, 1'000'000));
  command.add_flag("--profile", arguments.profile, "List each node's time, kernel and tile");
  command.add_option("--mlgo", arguments.table, "Pick kernels by this table");
}

void add_show(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "show", "Print a summary of a model, and its graph", cli::show);
  command.add_option("model", arguments.model, "The model to show")->required();
  command.add_flag("--dot", arguments.dot, "Print the graph for Graphviz instead");
}

void add_passes(CLI::App& app) {
  add_command(app, "passes", "List the passes", +[](const std::nullptr_t&) { return cli::passes(); });
}

int fail(int status, const char* message) {
  cli::print_problem("error", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Rewrites and runs neural-network graphs", "graft");
  app.require_subcommand(0, 1);
  add_opt(app);
  add_run(app);
  add_show(app);
  add_passes(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) return fail(2, "a command is needed; 'graft --help' lists them");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(2, error.what());
  } catch (const cli::UsageError& error) {
    return fail(2, error.what());
  } catch (const std::bad_alloc&) {
    return fail(1, "there is not enough memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
  return std::fflush(stdout) == 0 ? 0 : fail(1, "cannot write to standard output");
}
