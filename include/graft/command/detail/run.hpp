#pragma once

// `graft run`

#include <algorithm>
#include <chrono>
#include <graft/command/detail/input_options.hpp>
#include <graft/command/detail/opencl.hpp>
#include <graft/command/detail/run_report.hpp>
#include <graft/formats/npy.hpp>
#include <graft/testing/difference.hpp>
#include <graft/testing/seeded_inputs.hpp>
#include <graft/toolkit/running.hpp>

namespace graft::detail::cli {

struct RunArguments {
  std::string model;
  InputArguments inputs;
  std::string output_folder;
  /// Each is NAME=FILE.npy.
  std::vector<std::string> named_outputs;
  int repeat = 1;
  bool keeps_state = false;
  bool profile = false;
  RunOptions options;
  std::string table;
  std::string precision = "f32";
  std::string trace;
};

using Clock = std::chrono::steady_clock;

inline double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The fastest of `repeat` runs, which is the least disturbed.
inline Profile fastest_profile(const Session& session, std::span<const Tensor> inputs, int repeat) {
  const auto end_of = [](const Profile& run) {
    return run.empty() ? 0 : run.back().start + run.back().seconds;
  };
  Profile fastest;
  for (int i = 0; i < repeat; ++i) {
    Profile profile;
    session.run(inputs, profile);
    if (i == 0 || end_of(profile) < end_of(fastest)) fastest = std::move(profile);
  }
  return fastest;
}

inline void add_profile(const Profile& profile, RunResult& result) {
  result.profile.emplace();
  for (const ProfileEntry& entry : profile) {
    const double gflops = entry.seconds > 0 ? entry.flops / entry.seconds / 1e9 : 0;
    result.profile->push_back({entry.node.full_name(), entry.operation, entry.kernel, entry.seconds * 1e3,
                               gflops, entry.start * 1e3});
    if (!entry.fallback.empty() &&
        std::count(result.warnings.begin(), result.warnings.end(), entry.fallback) == 0)
      result.warnings.push_back(entry.fallback);
  }
}

inline void add_distance_from_f32(const Model& model, SessionOptions options, std::span<const Tensor> inputs,
                                  const std::vector<Tensor>& outputs, RunResult& result) {
  result.from_f32.assign(outputs.size(), 0);
  if (!uses_bf16(options)) {
    result.warnings.emplace_back("this device gains nothing from bf16, so the model ran in f32");
    return;
  }
  options.precision = Precision::f32;
  const std::vector<Tensor> exact = Session(model, options).run(inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    result.from_f32[i] = testing::relative_difference(exact[i], outputs[i]);
}

inline void save_trace(const std::vector<LayerTime>& layers, const std::filesystem::path& path) {
  OutputFile file(path);
  file.write(chrome_trace(layers));
  file.commit();
}

inline void save_outputs(const std::vector<Tensor>& outputs, const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error(folder.string(), "cannot make the folder: " + failure.message());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    npy::write(outputs[i], folder / (std::to_string(i) + ".npy"));
}

/// The place and the file of each `--output`. A name may hold '=', so the longest that fits counts.
inline std::vector<std::pair<std::size_t, std::string>> files_of_outputs(const RunArguments& arguments,
                                                                         std::span<const std::string> names) {
  std::vector<std::pair<std::size_t, std::string>> files;
  for (const std::string& argument : arguments.named_outputs) {
    if (argument.find('=') == std::string::npos || argument.ends_with('='))
      throw UsageError(cat("--output: ", quote(argument), " is not NAME=FILE.npy"));
    std::optional<std::size_t> place;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (argument.starts_with(names[i] + "=") && (!place || names[i].size() > names[*place].size()))
        place = i;
    }
    if (!place)
      fail("there is no output ", quote(argument.substr(0, argument.find('='))),
           "; the outputs are: ", join(names));
    const std::filesystem::path file = argument.substr(names[*place].size() + 1);
    require_distinct(arguments.model, file.string());
    for (const auto& [other, taken] : files) {
      if (other != *place && std::filesystem::path(taken).lexically_normal() == file.lexically_normal())
        throw UsageError(cat("--output: ", quote(taken), " is given for two outputs"));
    }
    files.emplace_back(*place, file.string());
  }
  return files;
}

/// Whether some input is left to be made up at a size that the model leaves open.
inline bool guesses_sizes(const Model& model, const testing::InputOptions& wanted) {
  const std::vector<Parameter> inputs = model.graph().parameters();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = wanted.shapes[i].has_rank() ? wanted.shapes[i] : inputs[i].shape();
    if (!wanted.given[i] && !inputs[i].default_value() && !shape.extents()) return true;
  }
  return false;
}

inline RunResult run_command(const RunArguments& arguments, Extension extension) {
  for (const std::string& input : {arguments.model, arguments.table})
    require_distinct(input, arguments.trace);
  RunOptions asked = arguments.options;
  asked.table = arguments.table;
  if (arguments.precision == "bf16") asked.precision = Precision::bf16;
  RunResult result;
  const Clock::time_point opened = Clock::now();
  Model model = load(arguments.model, extension);
  const SessionOptions options = session_options(model, asked, extension);
  testing::InputOptions wanted;
  in_file(arguments.model, [&] {
    const std::vector<InputShape> shapes = requested_shapes(arguments.inputs, model);
    wanted.shapes = by_position(shapes, model);
    make_room_for(model, shapes);
  });
  const Session session = in_file(arguments.model, [&] { return Session(model, options); });
  result.load_ms = milliseconds_since(opened);
  const std::span names = std::span(session.model().graph().output_names()).first(session.output_count());
  const auto named_files = in_file(arguments.model, [&] { return files_of_outputs(arguments, names); });

  std::vector<Tensor> outputs;
  std::vector<double> times;
  in_file(arguments.model, [&] {
    wanted.given = given_inputs(arguments.inputs, model, result.warnings);
    const std::vector<Tensor> inputs = testing::seeded_inputs(model, wanted);
    State variables = session.state({});
    try {
      for (int i = 0; i < arguments.repeat; ++i) {
        outputs.clear();
        const Clock::time_point start = Clock::now();
        outputs = arguments.keeps_state ? session.run(inputs, variables) : session.run(inputs);
        times.push_back(milliseconds_since(start));
      }
    } catch (const Error& error) {
      if (!guesses_sizes(model, wanted)) throw;
      throw Error(
          cat(error.what(), "; some input sizes were guessed, and --dim or --input-shape gives them"));
    }
    if (options.precision != Precision::f32)
      add_distance_from_f32(model, options, inputs, session.run(inputs), result);
    if (arguments.profile || !arguments.trace.empty())
      add_profile(fastest_profile(session, inputs, arguments.repeat), result);
  });
  if (!arguments.trace.empty()) save_trace(*result.profile, arguments.trace);
  if (!arguments.profile) result.profile.reset();
  result.first_ms = times.front();
  std::sort(times.begin(), times.end());
  result.median_ms = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  result.best_ms = times.front();

  for (std::size_t i = 0; i < outputs.size(); ++i)
    result.outputs.push_back({names[i], outputs[i].describe()});
  if (!arguments.output_folder.empty()) save_outputs(outputs, arguments.output_folder);
  for (const auto& [place, file] : named_files) npy::write(outputs[place], file);
  return result;
}

inline void add_run(CLI::App& app, Extension extension) {
  auto [command, arguments] = add_command<RunArguments>(
      app, "run", "Run a model", [=](const auto& given) { return run_command(given, extension); });
  add_path(command, "model", arguments.model, "The model to run")->required();
  add_input_options(command, arguments.inputs, "Give inputs; the others get seeded random data");
  add_path(command, "--output-dir", arguments.output_folder, "Write the outputs here, as 0.npy, 1.npy, ...")
      ->type_name("DIR");
  add_each(command, "--output", arguments.named_outputs, "NAME=FILE.npy", "Write the output of that name");
  add_number(command, "--threads", arguments.options.threads, "Threads for each layer; 1 by default", 1,
             1024);
  add_number(command, "--repeat", arguments.repeat, "How many runs to take the median of; 1 by default", 1,
             1'000'000);
  command.add_flag("--keep-state", arguments.keeps_state,
                   "Let the file's variables keep their values between repeats");
  command.add_flag("--profile", arguments.profile, "List each node's time, kernel and GFLOP/s");
  add_path(command, "--trace", arguments.trace, "Write the nodes' times here, as a Chrome trace");
  add_device_option(command, arguments.options.device);
  add_choice(command, "--precision", arguments.precision, "What products multiply in; f32 by default", "f32",
             "bf16");
  command
      .add_option("--isa", arguments.options.instruction_set,
                  "Force an instruction set, such as portable or avx2")
      ->type_name("NAME");
  add_path(command, "--mlgo", arguments.table, "Pick kernels by this table");
}

}  // namespace graft::detail::cli
