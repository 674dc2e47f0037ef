#pragma once

// `graft tune`

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <graft/command/detail/model_products.hpp>
#include <graft/command/detail/opencl.hpp>
#include <graft/command/detail/tables.hpp>
#include <graft/core/detail/system/process.hpp>
#include <graft/gemm/tuning/cpu.hpp>
#include <graft/gemm/tuning/measure.hpp>
#include <graft/gemm/tuning/read_problems.hpp>
#include <graft/gemm/tuning/sweep.hpp>
#include <graft/mlgo/train.hpp>

namespace graft::detail::cli {

struct TuneArguments {
  std::string output;
  std::optional<std::string> model;
  std::optional<std::string> shapes;
  std::string device = "cpu";
  InputArguments inputs;
  std::vector<std::string> data_types;
  std::string instruction_set;
  int threads = 1;
  std::optional<int> rounds;
};

/// How well the trees of one data type pick.
struct TuningScore {
  mlgo::DataType data_type{};
  std::size_t variants = 0;
  mlgo::Regret trained;
  mlgo::Regret held_out;
};

struct TuneResult {
  std::string output;
  mlgo::Table table;
  /// Those that it was trained on.
  std::vector<std::string> shapes;
  std::vector<TuningScore> scores;
  double seconds = 0;
};

namespace tuning = gemm::tuning;

struct Plan {
  std::vector<tuning::Problem> training;
  /// Measured only to judge the table.
  std::vector<tuning::Problem> held_out;
};

/// Without any problems, a general one.
inline Plan plan_for(const std::vector<tuning::Problem>& given) {
  constexpr std::size_t sweep_size = 800, sweep_held_out = 200, least_held_out = 8;
  if (!given.empty()) return {given, tuning::neighbors(given, std::max(given.size() / 2, least_held_out))};
  const std::vector<tuning::Problem> training = tuning::sweep(sweep_size);
  return {training, tuning::sweep(sweep_held_out, training)};
}

inline gemm::Options cpu_options(const TuneArguments& arguments) {
  gemm::Options options{.threads = {arguments.threads}};
  if (!arguments.instruction_set.empty())
    options.instruction_set = instruction_set_named(arguments.instruction_set);
  return options;
}

inline tuning::Candidates cpu_candidates(mlgo::DataType data_type, const gemm::Options& options) {
  if (data_type == mlgo::DataType::f32) return tuning::cpu_candidates<float>(options);
  if (data_type == mlgo::DataType::f16) return tuning::cpu_candidates<Half>(options);
  if (data_type == mlgo::DataType::bf16) return tuning::cpu_candidates<BFloat16>(options);
  if (data_type == mlgo::DataType::qasymm8) return tuning::cpu_candidates<std::uint8_t>(options);
  return tuning::weight_candidates(data_type, options);
}

inline std::vector<mlgo::DataType> named_data_types(const TuneArguments& arguments) {
  std::vector<mlgo::DataType> types;
  for (const std::string& name : arguments.data_types) {
    types.push_back(data_type_named(name));
    if (std::count(types.begin(), types.end(), types.back()) > 1)
      throw UsageError("--dtype names " + name + " twice");
  }
  return types;
}

struct TuningJob {
  tuning::Candidates candidates;
  Plan plan;
};

/// A model's products of a type, or all of them for a type that it does not use.
inline std::vector<tuning::Problem> problems_for(mlgo::DataType type, const ProblemsByType& of_model) {
  if (const auto own = of_model.find(type); own != of_model.end()) return own->second;
  std::vector<tuning::Problem> all;
  for (const auto& [other, problems] : of_model) {
    std::copy_if(
        problems.begin(), problems.end(), std::back_inserter(all),
        [&](const tuning::Problem& problem) { return std::count(all.begin(), all.end(), problem) == 0; });
  }
  return all;
}

/// By default there is one for each type that the model multiplies in, or for f32.
inline std::vector<TuningJob> jobs_for(const TuneArguments& arguments, std::vector<mlgo::DataType> types,
                                       const gemm::Options& options, Extension extension) {
  const bool is_cpu = arguments.device == "cpu";
  ProblemsByType problems{{mlgo::DataType::f32, {}}};
  if (arguments.shapes) problems.begin()->second = tuning::read_problems(*arguments.shapes);
  if (arguments.model)
    problems = problems_of_model(*arguments.model, arguments.inputs, options, is_cpu, extension);
  if (types.empty()) {
    for (const auto& [type, unused] : problems) types.push_back(type);
  }
  std::vector<TuningJob> jobs;
  jobs.reserve(types.size());
  for (const mlgo::DataType type : types)
    jobs.push_back({is_cpu ? cpu_candidates(type, options) : opencl_candidates(arguments.device, type),
                    plan_for(problems_for(type, problems))});
  return jobs;
}

/// So that a bad path does not come to light only after the measuring.
inline void check_paths(const TuneArguments& arguments) {
  require_distinct(arguments.model.value_or(arguments.shapes.value_or("")), arguments.output);
  if (std::error_code missing; !std::filesystem::is_fifo(arguments.output, missing))
    const OutputFile probe(arguments.output);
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
  bool is_terminal_ = os::is_error_terminal();
};

inline TuneResult tune_command(const TuneArguments& arguments, Extension extension) {
  const auto start = std::chrono::steady_clock::now();
  const bool is_cpu = arguments.device == "cpu";
  if (!is_cpu && (arguments.threads != 1 || !arguments.instruction_set.empty()))
    throw UsageError("--threads and --isa are only for --device cpu");
  const std::vector<mlgo::DataType> types = named_data_types(arguments);
  const gemm::Options for_cpu = cpu_options(arguments);
  check_paths(arguments);
  const std::vector<TuningJob> jobs = jobs_for(arguments, types, for_cpu, extension);

  const int usual_rounds = is_cpu ? 5 : 10;  // a driver's timings scatter more
  std::vector<mlgo::Measurements> training, held_out;
  for (const auto& [candidates, plan] : jobs) {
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
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (const tuning::Problem& problem : jobs[i].plan.training) {
      if (std::count(result.shapes.begin(), result.shapes.end(), to_string(problem)) == 0)
        result.shapes.push_back(to_string(problem));
    }
    result.scores.push_back({training[i].data_type, training[i].variants.size(),
                             regret(result.table, training[i]), regret(result.table, held_out[i])});
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

inline Json json_of(const mlgo::Regret& regret) {
  return {{"shapes", regret.shapes},
          {"mean_percent", 100 * regret.mean},
          {"worst_percent", 100 * regret.worst},
          {"unanswered", regret.unanswered}};
}

inline void print_regret(const char* role, const mlgo::Regret& regret) {
  if (regret.shapes != 0) {
    std::printf("  %-9s %4zu shapes: %.1f%% slower than the best variant on average, %.1f%% at worst\n", role,
                regret.shapes, 100 * regret.mean, 100 * regret.worst);
  }
  if (regret.unanswered != 0)
    std::printf("  %-9s %4zu shapes: left to the built-in choice\n", role, regret.unanswered);
}

inline void print(const TuneResult& result, bool as_json) {
  if (as_json) {
    Json scores;
    for (const TuningScore& score : result.scores) {
      scores[spelled(score.data_type)] = {{"variants", score.variants},
                                          {"trained", json_of(score.trained)},
                                          {"held_out", json_of(score.held_out)}};
    }
    return print_json({{"output", result.output},
                       {"seconds", result.seconds},
                       {"trees", trees_of(result.table)},
                       {"scores", scores},
                       {"shapes", result.shapes}});
  }
  print_trees(result.table);
  for (const TuningScore& score : result.scores) {
    std::printf("\n%s, %zu variants\n", spelled(score.data_type).c_str(), score.variants);
    print_regret("trained", score.trained);
    print_regret("held out", score.held_out);
  }
  std::printf("\nwrote %s in %.1f s\n", result.output.c_str(), result.seconds);
}

inline void add_tune(CLI::App& app, Extension extension) {
  auto [command, arguments] =
      add_command<TuneArguments>(app, "tune", "Time GEMM kernels and write an MLGO table",
                                 [=](const auto& given) { return tune_command(given, extension); });
  add_path(command, "-o,--output", arguments.output, "The table to write")->required();
  CLI::Option* model = add_path(command, "--model", arguments.model,
                                "Tune for this model's shapes, instead of a general sweep");
  add_path(command, "--shapes", arguments.shapes, "Tune for a file of lines M,N,K or M,N,K,B")
      ->excludes(model);
  add_input_options(command, arguments.inputs, "Give the model's inputs; the others get seeded random data");
  for (const char* option : {"--input", "--input-shape", "--dim"}) command.get_option(option)->needs(model);
  add_device_option(command, arguments.device);
  add_list(command, "--dtype", arguments.data_types,
           "Such as f32, f16, qasymm8, bf16 or f32-q4; the model's, or f32, by default");
  command.add_option("--isa", arguments.instruction_set, "The instruction set; the best one by default")
      ->type_name("NAME");
  add_number(command, "--threads", arguments.threads, "Threads for each product; 1 by default", 1, 1024);
  add_number(command, "--rounds", arguments.rounds, "Take the best of at least this many timings", 1, 1000);
}

}  // namespace graft::detail::cli
