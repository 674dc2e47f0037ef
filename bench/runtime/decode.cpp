// Times a language model's prompt and tokens, and prints JSON: decode MODEL BYTES THREADS COUNT ID...

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <graft/runtime.hpp>
#include <graft/toolkit.hpp>
#include <map>
#include <thread>

using namespace graft;

namespace {

double milliseconds_in(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median_of(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times.at(times.size() / 2);
}

/// The least time in which that many threads fetch that many bytes, each in a few streams.
double reading_ms(std::size_t size, std::size_t threads) {
  constexpr std::size_t line = 64;
  const detail::AlignedBytes bytes = detail::allocate_aligned(size, line);
  std::fill_n(bytes.get(), size, std::byte{1});
  const auto read = [&](std::size_t thread, std::size_t streams) {
    const std::size_t length = size / threads / streams;
    const volatile std::byte* start = bytes.get() + size / threads * thread;
    for (std::size_t at = 0; at < length; at += line) {
      for (std::size_t stream = 0; stream < streams; ++stream) [[maybe_unused]]
        const std::byte first = start[stream * length + at];
    }
  };
  double best = HUGE_VAL;
  for (std::size_t turn = 0; turn < 16; ++turn) {
    best = std::min(best, milliseconds_in([&] {
                      std::vector<std::jthread> team(threads);
                      for (std::size_t i = 0; i < threads; ++i)
                        team[i] = std::jthread(read, i, std::size_t{1} << turn % 4);
                    }));
  }
  return best;
}

/// Greedy decoding, by any way to run the model.
struct Decoder {
  const Session& session;
  std::vector<std::int64_t> ids;
  std::int64_t past = 0;

  double step(const auto& run) {
    const std::int64_t count = std::ssize(ids);
    std::map<std::string_view, Tensor> values;
    values["input_ids"] = Tensor::of({1, count}, ids);
    values["attention_mask"] = Tensor::filled(ElementType::i64, {1, past + count}, 1);
    for (std::int64_t& position : ids) position = past++;
    values["position_ids"] = Tensor::of({1, count}, ids);
    std::vector<Tensor> inputs;
    for (const Parameter input : session.model().graph().parameters()) inputs.push_back(values[input.name()]);
    Tensor logits;
    const double time = milliseconds_in([&] { logits = run(inputs)[0]; });
    const std::span scores = logits.span<float>().last(static_cast<std::size_t>(logits.extents().back()));
    ids = {std::max_element(scores.begin(), scores.end()) - scores.begin()};
    return time;
  }
};

/// The caches are the last inputs, and the last outputs.
double fed_back_ms(Decoder decoder, const State& state, int count) {
  const std::vector<Parameter> parameters = decoder.session.model().graph().parameters();
  std::vector<Tensor> outputs(1);
  for (const Parameter input :
       std::span(parameters).last(decoder.session.model().graph().outputs().size() - 1))
    outputs.push_back(state[input.name()]);
  std::vector<double> times(static_cast<std::size_t>(count));
  for (double& time : times) {
    time = decoder.step([&](std::vector<Tensor>& inputs) {
      std::move_backward(outputs.begin() + 1, outputs.end(), inputs.end());
      return outputs = decoder.session.run(inputs);
    });
  }
  return median_of(times);
}

/// What a token spends outside its kernels: on the state, and on reshaping the plan.
double overhead_ms(Decoder decoder, State state, int count) {
  std::vector<double> times(static_cast<std::size_t>(count));
  Profile profile;
  for (double& time : times) {
    profile.clear();
    time = decoder.step([&](const auto& inputs) { return decoder.session.run(inputs, state, profile); });
    time -= 1e3 * (profile.back().start + profile.back().seconds - profile.front().start);
  }
  return median_of(times);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 6) throw Error("usage: decode MODEL BYTES THREADS COUNT ID...");
  const int threads = std::stoi(argv[3]), count = std::stoi(argv[4]);
  std::vector<std::int64_t> prompt;
  for (int i = 5; i < argc; ++i) prompt.push_back(std::stoll(argv[i]));
  const Session session(load(argv[1]), {.gemm = {.threads = {threads}}});
  State state = session.state();
  const auto run = [&](const auto& inputs) { return session.run(inputs, state); };

  Decoder{session, prompt}.step(run);
  state.reset();
  Decoder decoder{session, prompt};
  const double prompt_ms = decoder.step(run);
  const double fed_back = fed_back_ms(decoder, state, count), overhead = overhead_ms(decoder, state, count);
  std::vector<double> times(static_cast<std::size_t>(count));
  std::string tokens = std::to_string(decoder.ids[0]);
  for (double& time : times) {
    time = decoder.step(run);
    tokens += "," + std::to_string(decoder.ids[0]);
  }
  std::printf(R"({"prompt_ms": %f, "token_ms": %f, "fed_back_ms": %f, "overhead_ms": %f, )", prompt_ms,
              median_of(times), fed_back, overhead);
  std::printf("\"reading_ms\": %f, \"tokens\": [%s]}\n",
              reading_ms(std::stoull(argv[2]), static_cast<std::size_t>(threads)), tokens.c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
