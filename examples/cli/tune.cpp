#include "tune.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <graft/core/output_file.hpp>
#include <graft/gemm/tuning/cpu.hpp>
#include <graft/gemm/tuning/measure.hpp>
#include <graft/gemm/tuning/read_problems.hpp>
#include <graft/gemm/tuning/sweep.hpp>
#include <graft/mlgo/train.hpp>

#include "keyword.hpp"
#include "table_commands.hpp"

namespace cli {
namespace {

namespace gemm = graft::gemm;
namespace mlgo = graft::mlgo;
namespace tuning = gemm::tuning;

struct Plan {
  std::vector<tuning::Problem> training;
  /// Measured only to judge the table.
  std::vector<tuning::Problem> held_out;
};

Plan plan_for(const TuneArguments& arguments) {
  constexpr std::size_t sweep_size = 800, sweep_held_out = 200, least_held_out = 8;
  if (!arguments.model && !arguments.shapes) {
    const std::vector<tuning::Problem> training = tuning::sweep(sweep_size);
    return {training, tuning::sweep(sweep_held_out, training)};
  }
  const std::vector<tuning::Problem> given =
      arguments.model ? problems_of_model(*arguments.model) : tuning::read_problems(*arguments.shapes);
  return {given, tuning::neighbors(given, std::max(given.size() / 2, least_held_out))};
}

gemm::Options cpu_options(const TuneArguments& arguments) {
  gemm::Options options{.threads = {arguments.threads}};
  if (!arguments.instruction_set.empty())
    options.instruction_set = instruction_set_named(arguments.instruction_set);
  return options;
}

tuning::Candidates cpu_candidates(mlgo::DataType data_type, const gemm::Options& options) {
  if (data_type == mlgo::DataType::f32) return tuning::cpu_candidates<float>(options);
  return narrow_cpu_candidates(data_type, options);
}

std::vector<tuning::Candidates> candidates_for(const TuneArguments& arguments) {
  const bool is_cpu = arguments.device == "cpu";
  if (!is_cpu && (arguments.threads != 1 || !arguments.instruction_set.empty()))
    throw UsageError("--threads and --isa are only for --device cpu");
  std::vector<tuning::Candidates> all;
  for (const std::string& name : arguments.data_types) {
    const mlgo::DataType data_type = data_type_named(name);
    if (std::count(arguments.data_types.begin(), arguments.data_types.end(), name) > 1)
      throw UsageError("--dtype names " + name + " twice");
    all.push_back(is_cpu ? cpu_candidates(data_type, cpu_options(arguments)) : opencl_candidates(data_type));
  }
  return all;
}

/// So that a bad path does not come to light only after the measuring.
void check_paths(const TuneArguments& arguments) {
  require_distinct(arguments.model.value_or(arguments.shapes.value_or("")), arguments.output);
  if (std::error_code missing; !std::filesystem::is_fifo(arguments.output, missing))
    const graft::OutputFile probe(arguments.output);
}

/// One line that is rewritten on a terminal, and otherwise a line for each tenth.
class Progress {
 public:
  Progress(const tuning::Candidates& candidates, std::size_t total)
      : subject_(candidates.device + " " + std::string(to_string(candidates.data_type))), total_(total) {
    show();
  }

  void advance() {
    ++done_;
    if (is_terminal_ || done_ * 10 / total_ != (done_ - 1) * 10 / total_) show();
  }

 private:
  void show() const {
    std::fprintf(stderr, "%s: measured %zu of %zu shapes%c", subject_.c_str(), done_, total_,
                 is_terminal_ && done_ < total_ ? '\r' : '\n');
  }

  std::string subject_;
  std::size_t total_;
  std::size_t done_ = 0;
  bool is_terminal_ = ::isatty(STDERR_FILENO) != 0;
};

}  // namespace

TuneResult tune(const TuneArguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const std::vector<tuning::Candidates> all = candidates_for(arguments);
  check_paths(arguments);
  const Plan plan = plan_for(arguments);

  const bool is_cpu = arguments.device == "cpu";
  const int usual_rounds = is_cpu ? 5 : 10;  // a driver's timings scatter more
  std::vector<mlgo::Measurements> training, held_out;
  for (const tuning::Candidates& candidates : all) {
    Progress progress(candidates, plan.training.size() + plan.held_out.size());
    const tuning::MeasureOptions options{.rounds = arguments.rounds.value_or(usual_rounds),
                                         .progress = [&](const tuning::Problem&) { progress.advance(); }};
    training.push_back(measure(candidates, plan.training, options));
    held_out.push_back(measure(candidates, plan.held_out, options));
  }

  TuneResult result;
  result.output = arguments.output;
  result.table = train(is_cpu ? mlgo::IpType::cpu : mlgo::IpType::gpu, training);
  write(result.table, arguments.output);
  for (const tuning::Problem& problem : plan.training) result.shapes.push_back(to_string(problem));
  for (std::size_t i = 0; i < all.size(); ++i) {
    result.scores.push_back({all[i].data_type, all[i].variants.size(), regret(result.table, training[i]),
                             regret(result.table, held_out[i])});
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace cli
