// graft and OpenBLAS on one thread. They take turns within each benchmark, so both meet the same noise.

#include <benchmark/benchmark.h>
#include <cblas.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <graft/gemm.hpp>
#include <random>
#include <vector>

namespace {

using namespace graft::gemm;

std::vector<float> random_values(Index count) {
  std::mt19937 random(count);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

bool agree(const std::vector<float>& x, const std::vector<float>& y) {
  return std::equal(x.begin(), x.end(), y.begin(), [](float a, float b) { return std::abs(a - b) < 1e-3F; });
}

/// Times one contender's turns.
class Stopwatch {
 public:
  explicit Stopwatch(double flops) : flops_(flops) {}

  /// A turn repeats a small product until the clock's own cost is lost in it.
  void time(const auto& product) {
    const int repeats = 1 + static_cast<int>(1e7 / flops_);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) product();
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    gigaflops_.push_back(flops_ * repeats / elapsed.count());
  }

  double median_gigaflops() {
    std::sort(gigaflops_.begin(), gigaflops_.end());
    return gigaflops_[gigaflops_.size() / 2];
  }

 private:
  double flops_;
  std::vector<double> gigaflops_;
};

void sgemm(benchmark::State& state) {
  const auto m = static_cast<int>(state.range(0));
  const auto n = static_cast<int>(state.range(1));
  const auto k = static_cast<int>(state.range(2));
  const std::vector<float> a_values = random_values(Index{m} * k);
  const std::vector<float> b_values = random_values(Index{k} * n);
  std::vector<float> blas_c(Index{m} * n), graft_c(blas_c), ahead_c(blas_c);

  const Engine<float> engine;
  const Matrix a{a_values.data(), m, k};
  const Matrix b{b_values.data(), k, n};
  const PackedB<float> packed = engine.pack_b(b);

  Stopwatch blas(2.0 * m * n * k), graft(blas), ahead(blas);
  for ([[maybe_unused]] auto turn : state) {
    blas.time([&] {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.data, k, b.data, n, 0,
                  blas_c.data(), n);
    });
    graft.time([&] { engine.multiply(a, b, {graft_c.data(), m, n}); });
    ahead.time([&] { engine.multiply(a, packed, {ahead_c.data(), m, n}); });
  }
  if (!agree(graft_c, blas_c) || !agree(ahead_c, blas_c)) return state.SkipWithError("the results differ");

  state.SetLabel(to_string(engine.choose(a, b)));
  state.counters["openblas"] = blas.median_gigaflops();
  state.counters["graft"] = graft.median_gigaflops();
  state.counters["ratio"] = graft.median_gigaflops() / blas.median_gigaflops();
  state.counters["ratio_b_ahead"] = ahead.median_gigaflops() / blas.median_gigaflops();
}

}  // namespace

BENCHMARK(sgemm)
    ->ArgNames({"m", "n", "k"})
    ->Unit(benchmark::kMillisecond)
    ->Iterations(41)
    ->Args({1024, 1024, 1024})
    ->Args({256, 256, 256})
    ->Args({32, 32, 32})
    ->Args({128, 3072, 768})  // BERT's feed-forward layers at 128 tokens
    ->Args({128, 768, 3072})
    ->Args({16, 1536, 384})   // MiniLM's at 16 tokens
    ->Args({64, 12544, 147})  // ResNet's convolutions, first to last
    ->Args({256, 3136, 64})
    ->Args({128, 784, 1152})
    ->Args({512, 49, 4608})
    ->Args({1, 1000, 2048})   // ResNet's classifier
    ->Args({1, 4096, 4096});  // decoding one token of a language model

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  openblas_set_num_threads(1);
  benchmark::AddCustomContext("OpenBLAS", openblas_get_config());
  benchmark::AddCustomContext("OpenBLAS core", openblas_get_corename());
  benchmark::AddCustomContext("Counters",
                              "median GFLOP/s, and graft's over OpenBLAS's; Time is one turn of each");
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
