// graft and CLBlast on one OpenCL queue. They take turns within each benchmark, so both meet the same noise.
// A turn runs from the call until the queue is finished, so it includes packing and launching.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <graft/gemm/opencl.hpp>
#include <random>
#include <vector>
// After graft, which tells the OpenCL headers their version.
#include <clblast.h>

namespace {

using namespace graft::gemm;

/// That of the first call, by its number in `graft devices`.
const opencl::Device& device(const char* number = nullptr) {
  static const opencl::Device chosen(number != nullptr ? opencl::devices().at(std::stoul(number))
                                                       : opencl::first_usable_device());
  return chosen;
}

opencl::Matrix<float> random_matrix(Index rows, Index columns) {
  std::minstd_rand random(rows + columns);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(rows * columns);
  for (float& value : values) value = uniform(random);
  return opencl::upload(device(), Matrix{values.data(), rows, columns});
}

bool agree(const opencl::Matrix<float>& x, const opencl::Matrix<float>& y) {
  std::vector<float> xs(x.rows * x.columns), ys(xs);
  opencl::download(device(), x, Matrix{xs.data(), x.rows, x.columns});
  opencl::download(device(), y, Matrix{ys.data(), y.rows, y.columns});
  return std::equal(xs.begin(), xs.end(), ys.begin(),
                    [](float a, float b) { return std::abs(a - b) < 1e-3F; });
}

/// Times one contender's turns.
class Stopwatch {
 public:
  explicit Stopwatch(double flops) : flops_(flops) {}

  void time(const auto& product) {
    const auto start = std::chrono::steady_clock::now();
    product();
    device().finish();
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    gigaflops_.push_back(flops_ / elapsed.count());
  }

  double median_gigaflops() {
    std::sort(gigaflops_.begin(), gigaflops_.end());
    return gigaflops_[gigaflops_.size() / 2];
  }

 private:
  double flops_;
  std::vector<double> gigaflops_;
};

/// CLBlast as its users run it at its best: with its scratch memory allocated once.
class Clblast {
 public:
  Clblast(std::size_t m, std::size_t n, std::size_t k) : m_(m), n_(n), k_(k) {
    std::size_t bytes = 0;
    clblast::GemmTempBufferSize<float>(row_major, plain, plain, m, n, k, 0, k, 0, n, 0, n, &queue_, bytes);
    if (bytes != 0) scratch_ = cl::Buffer(device().context(), CL_MEM_READ_WRITE, bytes);
  }

  bool multiply(const cl::Buffer& a, const cl::Buffer& b, const cl::Buffer& c) {
    return clblast::Gemm(row_major, plain, plain, m_, n_, k_, 1.0F, a(), 0, k_, b(), 0, n_, 0.0F, c(), 0, n_,
                         &queue_, nullptr, scratch_()) == clblast::StatusCode::kSuccess;
  }

 private:
  static constexpr auto row_major = clblast::Layout::kRowMajor;
  static constexpr auto plain = clblast::Transpose::kNo;

  std::size_t m_, n_, k_;
  cl_command_queue queue_ = device().queue()();
  cl::Buffer scratch_;
};

void sgemm(benchmark::State& state) {
  const Index m = state.range(0), n = state.range(1), k = state.range(2);
  const auto a = random_matrix(m, k), b = random_matrix(k, n);
  const auto peer_c = random_matrix(m, n), graft_c = random_matrix(m, n), ahead_c = random_matrix(m, n);
  const opencl::Engine<float> engine(device());
  const opencl::PackedB<float> packed = engine.pack_b(b, m);
  Clblast clblast(m, n, k);

  // The first calls build the programs.
  if (!clblast.multiply(a.buffer, b.buffer, peer_c.buffer)) return state.SkipWithError("CLBlast failed");
  state.SetLabel(to_string(engine.multiply(a, b, graft_c)));
  engine.multiply(a, packed, ahead_c);
  if (!agree(graft_c, peer_c) || !agree(ahead_c, peer_c)) return state.SkipWithError("the results differ");

  Stopwatch peer(2.0 * static_cast<double>(m * n * k)), graft(peer), ahead(peer);
  for ([[maybe_unused]] auto turn : state) {
    peer.time([&] { clblast.multiply(a.buffer, b.buffer, peer_c.buffer); });
    graft.time([&] { engine.multiply(a, b, graft_c); });
    ahead.time([&] { engine.multiply(a, packed, ahead_c); });
  }
  state.counters["clblast"] = peer.median_gigaflops();
  state.counters["graft"] = graft.median_gigaflops();
  state.counters["ratio"] = graft.median_gigaflops() / peer.median_gigaflops();
  state.counters["ratio_b_ahead"] = ahead.median_gigaflops() / peer.median_gigaflops();
}

}  // namespace

BENCHMARK(sgemm)
    ->ArgNames({"m", "n", "k"})
    ->Unit(benchmark::kMillisecond)
    ->Iterations(11)
    ->Args({2048, 2048, 2048})
    ->Args({1024, 1024, 1024})
    ->Args({512, 512, 512})
    ->Args({256, 256, 256})
    ->Args({128, 128, 128})
    ->Args({32, 32, 32})
    ->Args({128, 3072, 768})  // BERT's feed-forward layers at 128 tokens
    ->Args({128, 768, 3072})
    ->Args({16, 1536, 384})   // MiniLM's at 16 tokens
    ->Args({64, 12544, 147})  // ResNet's convolutions, first to last
    ->Args({256, 3136, 64})
    ->Args({128, 784, 1152})
    ->Args({512, 49, 4608})
    ->Args({96, 12544, 16})  // MobileNet's pointwise convolutions
    ->Args({320, 49, 960})
    ->Args({1, 1000, 2048})   // ResNet's classifier
    ->Args({1, 4096, 4096});  // decoding one token of a language model

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const char* const number = argc == 2 && argv[1][0] != '-' ? argv[--argc] : nullptr;
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    benchmark::AddCustomContext("Device", device(number).name());
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 77;  // Meson reports it as skipped
  }
  benchmark::AddCustomContext("CLBlast", "as installed, which on PoCL means untuned");
  benchmark::AddCustomContext("Counters",
                              "median GFLOP/s, and graft's over CLBlast's; Time is one turn of each");
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
