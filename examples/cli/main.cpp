#include <CLI/CLI.hpp>
#include <cstdio>
#include <memory>

#include "commands.hpp"
#include "output.hpp"
#include "recipe_commands.hpp"
#include "table_commands.hpp"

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
  command
      .add_option("--passes", arguments.passes,
                  "Run just these passes or pipelines, in order (A,B), or 'none'")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--disable", arguments.disabled, "Leave out these passes (A,B)")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--input-shape", arguments.input_shapes, "Give an input this shape (NAME=1,3,224,224)")
      ->allow_extra_args(false);
  command.add_option("--opset", arguments.opset, "Raise the model to this opset first")
      ->check(CLI::Range(7, 26));
  command.add_option("--max-growth", arguments.max_growth, "The most bytes that folding one call may add")
      ->check(CLI::NonNegativeNumber);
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
  command.add_option("--threads", arguments.threads, "Threads for each layer")->check(CLI::Range(1, 1024));
  command.add_option("--repeat", arguments.repeat, "How many runs to take the median of")
      ->check(CLI::Range(1, 1'000'000));
  command.add_flag("--profile", arguments.profile, "List each node's time, kernel and GFLOP/s");
  command.add_option("--trace", arguments.trace, "Write the nodes' times here, as a Chrome trace");
  command.add_option("--device", arguments.device, "Where layers multiply by their weights")
      ->check(CLI::IsMember({"cpu", "opencl"}));
  command.add_option("--isa", arguments.instruction_set,
                     "Force an instruction set, such as portable or avx2");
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

void add_cook_and_uncook(CLI::App& app) {
  auto [cook, cooking] = add_command(app, "cook", "Make a TFLite or Circle model from a recipe", cli::cook);
  cook.add_option("recipe", cooking.input, "The recipe to read, or - for standard input")->required();
  cook.add_option("--seed", cooking.seed, "For gaussian fillers")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();

  auto [uncook, uncooking] = add_command(app, "uncook", "Write a model as a recipe", cli::uncook);
  uncook.add_option("model", uncooking.input, "The model to read, or - for standard input")->required();

  for (const auto& [command, arguments] : {std::pair(&cook, &cooking), std::pair(&uncook, &uncooking)}) {
    command->add_option("-o,--output", arguments->output, "The file to write, or - for standard output");
    command->add_option("--format", arguments->format, "The model's format, where no extension tells it")
        ->check(CLI::IsMember({"tflite", "circle"}));
    command->get_option("--json")->each([arguments](const std::string&) { arguments->as_json = true; });
  }
}

void add_mlgo(CLI::App& app) {
  CLI::App& group = *app.add_subcommand("mlgo", "Check, query or embed an MLGO table")->require_subcommand(1);

  auto [check, checking] = add_command(group, "check", "Say whether a table is valid", cli::check_table);
  check.add_option("table", checking.table, "The table to check")->required();
  check.add_flag("--strict", checking.strict, "Accept only what Arm Compute Library does");
  check.add_flag("--dot", checking.dot, "Print the trees for Graphviz");

  auto [query, asking] = add_command(group, "query", "Print a tree's answer, or 'none'", cli::query_table);
  query.add_option("table", asking.table, "The table to ask")->required();
  query.add_option("--ip", asking.device, "The device, such as g78 or avx2")->required();
  query.add_option("--dtype", asking.data_type, "f32, f16 or qasymm8")->required();
  query.add_option("--type", asking.tree_type, "gemm-type, or gemm-config- and a family")->required();
  query.add_option("--shape", asking.shape, "M,N,K,B")->required();

  auto [embed, embedding] = add_command(group, "embed", "Write a table as a C++ header", cli::embed_table);
  embed.add_option("table", embedding.table, "The table to embed")->required();
  embed.add_option("-o,--output", embedding.output, "The header to write")->required();
  embed.add_option("--name", embedding.name, "The constant to define")->capture_default_str();
}

void add_tune(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "tune", "Time GEMM kernels and write an MLGO table", cli::tune);
  command.add_option("-o,--output", arguments.output, "The table to write")->required();
  command.add_option("--model", arguments.model, "Tune for this model's shapes, instead of a general sweep")
      ->excludes(
          command.add_option("--shapes", arguments.shapes, "Tune for a file of lines M,N,K or M,N,K,B"));
  command.add_option("--device", arguments.device, "Where to run")->check(CLI::IsMember({"cpu", "opencl"}));
  command.add_option("--dtype", arguments.data_types, "Any of f32,f16,qasymm8; f32 by default")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--isa", arguments.instruction_set, "The instruction set; the best one by default");
  command.add_option("--threads", arguments.threads, "Threads for each product")->check(CLI::Range(1, 1024));
  command.add_option("--rounds", arguments.rounds, "Take the best of at least this many timings")
      ->check(CLI::Range(1, 1000));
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
  add_cook_and_uncook(app);
  add_mlgo(app);
  add_tune(app);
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
