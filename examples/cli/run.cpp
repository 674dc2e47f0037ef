#include "run.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <graft/core/output_file.hpp>
#include <graft/formats/npy.hpp>
#include <graft/mlgo/read.hpp>
#include <graft/runtime.hpp>
#include <graft/testing/seeded_inputs.hpp>

#include "commands.hpp"
#include "input_options.hpp"
#include "keyword.hpp"
#include "model_file.hpp"

namespace cli {
namespace {

using Clock = std::chrono::steady_clock;
using graft::Tensor;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

graft::SessionOptions options_from(const RunArguments& arguments) {
  graft::SessionOptions options;
  options.gemm.threads.count = arguments.threads;
  if (!arguments.table.empty())
    options.gemm.table = graft::mlgo::read(std::filesystem::path(arguments.table));
  if (arguments.device == "opencl")
    options.accelerator = opencl_accelerator(std::exchange(options.gemm.table, {}));
  if (!arguments.instruction_set.empty())
    options.gemm.instruction_set = instruction_set_named(arguments.instruction_set);
  return options;
}

/// The fastest of `repeat` runs, which is the least disturbed.
graft::Profile fastest_profile(const graft::Session& session, std::span<const Tensor> inputs, int repeat) {
  const auto end_of = [](const graft::Profile& run) {
    return run.empty() ? 0 : run.back().start + run.back().seconds;
  };
  graft::Profile fastest;
  for (int i = 0; i < repeat; ++i) {
    graft::Profile profile;
    session.run(inputs, profile);
    if (i == 0 || end_of(profile) < end_of(fastest)) fastest = std::move(profile);
  }
  return fastest;
}

void add_profile(const graft::Profile& profile, RunResult& result) {
  result.profile.emplace();
  for (const graft::ProfileEntry& entry : profile) {
    const double gflops = entry.seconds > 0 ? entry.flops / entry.seconds / 1e9 : 0;
    result.profile->push_back({entry.node.full_name(), entry.operation, entry.kernel, entry.seconds * 1e3,
                               gflops, entry.start * 1e3});
    if (!entry.fallback.empty() &&
        std::count(result.warnings.begin(), result.warnings.end(), entry.fallback) == 0)
      result.warnings.push_back(entry.fallback);
  }
}

void save_trace(const std::vector<LayerTime>& layers, const std::filesystem::path& path) {
  graft::OutputFile file(path);
  file.write(chrome_trace(layers));
  file.commit();
}

void save_outputs(const std::vector<Tensor>& outputs, const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw graft::Error(folder.string(), "cannot make the folder: " + failure.message());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    graft::npy::write(outputs[i], folder / (std::to_string(i) + ".npy"));
}

}  // namespace

RunResult run(const RunArguments& arguments) {
  for (const std::string& input : {arguments.model, arguments.table})
    require_distinct(input, arguments.trace);
  const graft::SessionOptions options = options_from(arguments);
  RunResult result;
  const Clock::time_point opened = Clock::now();
  graft::Model model = load(arguments.model);
  graft::testing::InputOptions wanted;
  in_file(arguments.model, [&] {
    if (model.target().format() == "onnx") inline_functions(model);
    wanted.shapes = requested_shapes(arguments.inputs, model);
    make_room_for(wanted.shapes, model);
  });
  const graft::Session session = in_file(arguments.model, [&] { return graft::Session(model, options); });
  result.load_ms = milliseconds_since(opened);

  std::vector<Tensor> outputs;
  std::vector<double> times;
  in_file(arguments.model, [&] {
    wanted.given = given_inputs(arguments.inputs, model, result.warnings);
    const std::vector<Tensor> inputs = graft::testing::seeded_inputs(model, wanted);
    for (int i = 0; i < arguments.repeat; ++i) {
      const Clock::time_point start = Clock::now();
      outputs = session.run(inputs);
      times.push_back(milliseconds_since(start));
    }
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
    result.outputs.push_back({model.graph().output_names()[i], outputs[i].describe()});
  if (!arguments.output_folder.empty()) save_outputs(outputs, arguments.output_folder);
  return result;
}

}  // namespace cli
