#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <graft/core/output_file.hpp>
#include <limits>
#include <memory>

#include "commands.hpp"
#include "output.hpp"
#include "recipe_commands.hpp"
#include "table_commands.hpp"

namespace {

/// The result has been printed, and the status is 1.
struct ModelsDiffer {};

/// What is printed must not run into a file that went to standard output, so it goes to standard error.
void print_apart_from(const std::string& output) {
  std::error_code missing;
  if (graft::is_standard_output(output) && !std::filesystem::is_character_file(output, missing))
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

/// Adds a command that calls `action` with the arguments that the caller goes on to declare, and prints the
/// result.
template <class Arguments, class Result>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, const std::string& name,
                                             const std::string& summary, Result (*action)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand(name, summary);
  const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");
  command->callback([=] {
    const Result result = action(*arguments);
    if constexpr (requires { arguments->output; }) print_apart_from(arguments->output);
    cli::print(result, json->count() != 0);
    if constexpr (std::is_same_v<Result, cli::CompareResult>) {
      if (result.differ) throw ModelsDiffer();
    }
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
CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<std::string>& list,
                      const std::string& summary) {
  return command.add_option(name, list, summary)->type_name("A,B")->delimiter(',')->allow_extra_args(false);
}

CLI::Option* add_choice(CLI::App& command, const std::string& name, std::string& choice,
                        const std::string& summary, const std::string& one, const std::string& other) {
  const auto is_either = [=](const std::string& text) {
    return text == one || text == other ? "" : "'" + text + "' is neither " + one + " nor " + other;
  };
  return command.add_option(name, choice, summary)->type_name(one + "|" + other)->check(is_either);
}

void add_input_options(CLI::App& command, cli::InputArguments& inputs, const std::string& values_summary) {
  const auto names_a_file = [](const std::string& text) {
    const bool is_assignment = text.find('=') != std::string::npos && !text.ends_with('=');
    return is_assignment || cli::extension_of(text) == ".npz"
               ? ""
               : "'" + text + "' is not NAME=FILE.npy or FILE.npz";
  };
  const auto add = [&](const char* name, auto& list, const char* form, const std::string& summary) {
    return command.add_option(name, list, summary)->type_name(form)->allow_extra_args(false);
  };
  add("--input", inputs.values, "NAME=FILE.npy|FILE.npz", values_summary)->check(names_a_file);
  add("--input-shape", inputs.shapes, "NAME=1,3,224,224", "Give an input this shape");
  add("--dim", inputs.dimensions, "NAME=SIZE", "Give a named dimension this size on every input");
}

void add_opt(CLI::App& app) {
  auto [command, arguments] = add_command(app, "opt", "Simplify a model and save it", cli::opt);
  add_path(command, "model", arguments.input, "The model to read")->required();
  add_path(command, "-o,--output", arguments.output, "The file to write, which may be the input")->required();
  add_list(command, "--passes", arguments.passes, "Run just these passes or pipelines, in order, or 'none'");
  add_list(command, "--disable", arguments.disabled, "Leave out these passes");
  add_input_options(command, arguments.inputs, "Give inputs for --check, and turn that on");
  add_number(command, "--opset", arguments.opset, "First raise an ONNX model to this opset, from 7 to 29", 7,
             29);
  add_number(command, "--max-growth", arguments.max_growth,
             "The most bytes that folding one call may add; 1 MiB by default");
  command.add_flag("--check", arguments.check,
                   "Compare results before and after, and write nothing if they differ");
  command.add_option("--explain", arguments.explain, "Say where this pass nearly fires, and why it does not")
      ->type_name("PASS");
}

void add_run(CLI::App& app) {
  auto [command, arguments] = add_command(app, "run", "Run a model", cli::run);
  add_path(command, "model", arguments.model, "The model to run")->required();
  add_input_options(command, arguments.inputs, "Give inputs; the others get seeded random data");
  add_path(command, "--output-dir", arguments.output_folder, "Write the outputs here, as 0.npy, 1.npy, ...")
      ->type_name("DIR");
  add_number(command, "--threads", arguments.threads, "Threads for each layer; 1 by default", 1, 1024);
  add_number(command, "--repeat", arguments.repeat, "How many runs to take the median of; 1 by default", 1,
             1'000'000);
  command.add_flag("--profile", arguments.profile, "List each node's time, kernel and GFLOP/s");
  add_path(command, "--trace", arguments.trace, "Write the nodes' times here, as a Chrome trace");
  add_choice(command, "--device", arguments.device, "Where layers multiply by their weights; cpu by default",
             "cpu", "opencl");
  command
      .add_option("--isa", arguments.instruction_set, "Force an instruction set, such as portable or avx2")
      ->type_name("NAME");
  add_path(command, "--mlgo", arguments.table, "Pick kernels by this table");
}

void add_compare(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "compare", "Say whether two models give the same results", cli::compare);
  add_path(command, "first", arguments.first, "The model whose inputs and results count")->required();
  add_path(command, "second", arguments.second, "The model to compare with it, of any format")->required();
  add_input_options(command, arguments.inputs, "Give inputs; the others get seeded random data");
  command
      .add_option("--tolerance", arguments.tolerance,
                  "The difference allowed, over an output's largest value")
      ->type_name("X")
      ->check(CLI::NonNegativeNumber);
}

void add_show(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "show", "Print a summary of a model, and its graph", cli::show);
  add_path(command, "model", arguments.model, "The model to show")->required();
  command.add_flag("--dot", arguments.dot, "Print the graph for Graphviz instead");
}

void add_passes(CLI::App& app) {
  add_command(app, "passes", "List the passes", +[](const std::nullptr_t&) { return cli::passes(); });
}

void add_cook_and_uncook(CLI::App& app) {
  auto [cook, cooking] = add_command(app, "cook", "Make a TFLite or Circle model from a recipe", cli::cook);
  add_path(cook, "recipe", cooking.input, "The recipe to read, or - for standard input")->required();
  add_number(cook, "--seed", cooking.seed, "For gaussian fillers; 0 by default");

  auto [uncook, uncooking] = add_command(app, "uncook", "Write a model as a recipe", cli::uncook);
  add_path(uncook, "model", uncooking.input, "The model to read, or - for standard input")->required();

  for (const auto& [command, arguments] : {std::pair(&cook, &cooking), std::pair(&uncook, &uncooking)}) {
    add_path(*command, "-o,--output", arguments->output, "The file to write, or - for standard output");
    add_choice(*command, "--format", arguments->format, "The model's format, where no extension tells it",
               "tflite", "circle");
    command->get_option("--json")->each([arguments](const std::string&) { arguments->as_json = true; });
  }
}

void add_mlgo(CLI::App& app) {
  CLI::App& group = *app.add_subcommand("mlgo", "Check, query or embed an MLGO table")->require_subcommand(1);

  auto [check, checking] = add_command(group, "check", "Say whether a table is valid", cli::check_table);
  add_path(check, "table", checking.table, "The table to check")->required();
  check.add_flag("--strict", checking.strict, "Accept only what Arm Compute Library does");
  check.add_flag("--dot", checking.dot, "Print the trees for Graphviz");

  auto [query, asking] = add_command(group, "query", "Print a tree's answer, or 'none'", cli::query_table);
  add_path(query, "table", asking.table, "The table to ask")->required();
  query.add_option("--ip", asking.device, "The device, such as g78 or avx2")->type_name("NAME")->required();
  query.add_option("--dtype", asking.data_type, "f32, f16 or qasymm8")->type_name("T")->required();
  query
      .add_option("--type", asking.tree_type,
                  "gemm-type, or gemm-config- and native, reshaped-only-rhs or reshaped")
      ->type_name("TYPE")
      ->required();
  query.add_option("--shape", asking.shape, "The product's sizes; the batch may be left out")
      ->type_name("M,N,K,B")
      ->required();

  auto [embed, embedding] = add_command(group, "embed", "Write a table as a C++ header", cli::embed_table);
  add_path(embed, "table", embedding.table, "The table to embed")->required();
  add_path(embed, "-o,--output", embedding.output, "The header to write")->required();
  embed.add_option("--name", embedding.name, "The constant to define; mlgo_table by default")
      ->type_name("NAME");
}

void add_tune(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "tune", "Time GEMM kernels and write an MLGO table", cli::tune);
  add_path(command, "-o,--output", arguments.output, "The table to write")->required();
  CLI::Option* model = add_path(command, "--model", arguments.model,
                                "Tune for this model's shapes, instead of a general sweep");
  add_path(command, "--shapes", arguments.shapes, "Tune for a file of lines M,N,K or M,N,K,B")
      ->excludes(model);
  add_choice(command, "--device", arguments.device, "Where to run; cpu by default", "cpu", "opencl");
  add_list(command, "--dtype", arguments.data_types, "Any of f32, f16 and qasymm8; f32 by default");
  command.add_option("--isa", arguments.instruction_set, "The instruction set; the best one by default")
      ->type_name("NAME");
  add_number(command, "--threads", arguments.threads, "Threads for each product; 1 by default", 1, 1024);
  add_number(command, "--rounds", arguments.rounds, "Take the best of at least this many timings", 1, 1000);
}

int fail(int status, const std::string& message) {
  cli::print_problem("error", message);
  return status;
}

/// With where to find help on the command that was being parsed.
int fail_to_parse(const CLI::App& app, std::string message) {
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
  return fail(2, message + "; see '" + name + " --help'");
}

int run_command(CLI::App& app, int argc, char** argv) try {
  app.parse(argc, argv);
  return app.get_subcommands().empty() ? fail_to_parse(app, "a command is needed") : 0;
} catch (const ModelsDiffer&) {
  return 1;
} catch (const CLI::Success& request) {
  return app.exit(request);
} catch (const CLI::ParseError& error) {
  return fail_to_parse(app, error.what());
} catch (const cli::UsageError& error) {
  return fail(2, error.what());
} catch (const std::bad_alloc&) {
  return fail(1, "there is not enough memory");
} catch (const std::exception& error) {
  // A failure of standard output is reported once, in `main`.
  return std::ferror(stdout) != 0 ? 1 : fail(1, error.what());
}

}  // namespace

int main(int argc, char** argv) {
  // A limit on file sizes is then an error like a full disk, instead of a kill that leaves a draft behind.
  std::signal(SIGXFSZ, SIG_IGN);
  graft::clean_up_on_interrupt();
  CLI::App app("Rewrites and runs neural-network graphs", "graft");
  app.set_version_flag("--version", [] { return cli::version(); }, "Print the version and exit");
  add_opt(app);
  add_run(app);
  add_compare(app);
  add_show(app);
  add_passes(app);
  add_cook_and_uncook(app);
  add_mlgo(app);
  add_tune(app);
  app.require_subcommand(0, 1);
  app.footer(
      "Models are .onnx, .tflite, .circle or OpenVINO's .xml. 'graft SUBCOMMAND --help' lists the options.\n"
      "Exit status: 0 done, 1 bad input, a failed check or models that differ, 2 wrong usage.");
  const int status = run_command(app, argc, argv);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  return fail(1, std::string("cannot write to standard output: ") + std::strerror(errno));
}
