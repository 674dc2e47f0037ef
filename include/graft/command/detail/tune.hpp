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
  std::vector<std::string> data_types{"f32"};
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

inline Plan plan_for(const TuneArguments& arguments, Extension extension) {
  constexpr std::size_t sweep_size = 800, sweep_held_out = 200, least_held_out = 8;
  if (!arguments.model && !arguments.shapes) {
    const std::vector<tuning::Problem> training = tuning::sweep(sweep_size);
    return {training, tuning::sweep(sweep_held_out, training)};
  }
  const std::vector<tuning::Problem> given = arguments.model ? problems_of_model(*arguments.model, extension)
                                                             : tuning::read_problems(*arguments.shapes);
  return {given, tuning::neighbors(given, std::max(given.size() / 2, least_held_out))};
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
  return tuning::cpu_candidates<std::uint8_t>(options);
}

inline std::vector<tuning::Candidates> candidates_for(const TuneArguments& arguments) {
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
  const std::vector<tuning::Candidates> all = candidates_for(arguments);
  check_paths(arguments);
  const Plan plan = plan_for(arguments, extension);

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
  add_choice(command, "--device", arguments.device, "Where to run; cpu by default", "cpu", "opencl");
  add_list(command, "--dtype", arguments.data_types, "Any of f32, f16 and qasymm8; f32 by default");
  command.add_option("--isa", arguments.instruction_set, "The instruction set; the best one by default")
      ->type_name("NAME");
  add_number(command, "--threads", arguments.threads, "Threads for each product; 1 by default", 1, 1024);
  add_number(command, "--rounds", arguments.rounds, "Take the best of at least this many timings", 1, 1000);
}

}  // namespace graft::detail::cli
