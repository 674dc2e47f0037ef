// What a Session does on OpenCL from run to run. The kernels' results are judged in interop/test_opencl.py.

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <graft/core/detail/scratch_folder.hpp>
#include <graft/runtime/opencl.hpp>
#include <thread>

#include "runtime/caches.hpp"

using namespace graft;
using namespace graft::test;

namespace {

struct Counts {
  int allocations = 0, uploads = 0, downloads = 0, waits = 0;
  std::size_t bytes = 0;
};

class CountingAccelerator final : public Backend, runtime::DeviceMemory {
 public:
  mutable Counts counts;

  std::optional<runtime::Routine> prepare(const runtime::Request& request) const override {
    return real_.prepare(request);
  }
  std::shared_ptr<const void> load(const runtime::Weights& weights) const override {
    return real_.load(weights);
  }
  bool fuses(const runtime::Stage& stage) const override { return real_.fuses(stage); }
  const runtime::DeviceMemory* memory() const override { return this; }

 private:
  std::shared_ptr<void> allocate(gemm::Index bytes) const override {
    ++counts.allocations;
    return real_.memory()->allocate(bytes);
  }
  void upload(std::span<const std::byte> from, runtime::Place to) const override {
    ++counts.uploads;
    counts.bytes += from.size();
    real_.memory()->upload(from, to);
  }
  void download(runtime::Place from, std::span<std::byte> to) const override {
    ++counts.downloads;
    counts.bytes += to.size();
    real_.memory()->download(from, to);
  }
  void wait() const override {
    ++counts.waits;
    real_.memory()->wait();
  }

  OpenClAccelerator real_;
};

/// The device, taken for a GPU with less than the embedded profile promises, so that small kernels pass it.
class EmbeddedAccelerator final : public Backend {
 public:
  std::optional<runtime::Routine> prepare(const runtime::Request& request) const override {
    return detail::fast::on_opencl::routine_for(request, target_);
  }
  std::shared_ptr<const void> load(const runtime::Weights& weights) const override {
    return detail::fast::on_opencl::load_weights(weights, target_);
  }
  const runtime::DeviceMemory* memory() const override { return real_.memory(); }

 private:
  gemm::opencl::Device device_;
  gemm::opencl::detail::Capabilities facts_{
      .has_long = false, .largest_buffer = 1 << 20, .largest_arguments = 192};
  detail::fast::on_opencl::Target target_{device_, facts_, {}};
  OpenClAccelerator real_{device_};
};

struct Ripple {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  float edge = 0;

  static void attributes(auto& self, auto& visit) { visit("edge", self.edge); }
  Type infer(Operands x) const { return x[0].type().without_values(); }

  auto scalar(auto x) const {
    // NOLINTNEXTLINE(misc-redundant-expression): NaN differs from itself
    if (x != x || x >= edge) return math::sin(x) / 3;
    for (int i = 0; i < 2; ++i) x *= x < -2 * edge ? x : -x;
    return x;
  }
};

struct Halved : Ripple {
  auto scalar(auto x) const {
    while (!(x < 1)) x /= 2;
    return x;
  }
};

Model gated_layers() {
  Sketch g(f32({open_size(), 32}));
  const Node hidden =
      g.call<op::Relu>(g.call<op::Add>(g.call<op::MatMul>(g.x, file_weights({32, 32})), file_weights({32})));
  return std::move(g.end(g.call<op::Softmax>(g.call<op::Mul>(hidden, g.x))));
}

}  // namespace

TEST_CASE("a steady run copies its input and its output, waits once, and allocates nothing") {
  const Model model = gated_layers();
  const auto accelerator = std::make_shared<CountingAccelerator>();
  const Session session(model, {.accelerator = accelerator});
  const std::vector<Tensor> inputs = testing::seeded_inputs(model, {.size = 5});
  check_steady_run(session, inputs);
  session.run(testing::seeded_inputs(model, {.size = 3}));
  Counts& counts = accelerator->counts = {};
  CHECK(testing::relative_difference(Session(model).run(inputs)[0], session.run(inputs)[0]) < 1e-5);
  CHECK(std::tuple(counts.allocations, counts.uploads, counts.downloads, counts.waits) ==
        std::tuple(0, 1, 1, 1));
}

TEST_CASE("a cache stays on the device, and comes back when it is read, copied or moved") {
  const auto accelerator = std::make_shared<CountingAccelerator>();
  for (const Cache kind : {Cache::read_again, Cache::after_unknown_size, Cache::private_to_attention}) {
    const Model model = cached_attention(kind, {.is_causal = true, .left_window_size = 40});
    const Session session(model, {.accelerator = accelerator});
    State state = session.state();
    FedBack plain{model};
    int seed = 0;
    for (const std::int64_t count : {5, 1, 0, 2, 118, 1, 1, 1})
      plain.check_step(session, state, new_tokens(count, ++seed));
    State fork = state;
    FedBack(plain).check_step(session, fork, new_tokens(1, 50));
    plain.check_step(session, state, new_tokens(1, 51));
    if (kind != Cache::private_to_attention) continue;
    Counts& counts = accelerator->counts = {};
    const Tensor token = new_tokens(1, 0);
    for (int i = 0; i < 10; ++i) session.run({token}, state);
    CHECK(std::tuple(counts.allocations, counts.waits, counts.bytes) ==
          std::tuple(0, 10, 20 * token.bytes().size()));
    state.reset();
    FedBack{model}.check_step(session, state, new_tokens(2, 4));
  }
}

TEST_CASE("a bad index on the device fails that run alone") {
  Sketch g({ElementType::i64, {2}});
  g.end(g.call<op::Gather>(Tensor::of<float>({2, 2}, {1, 2, 3, 4}), g.x));
  const Session session(g, {.accelerator = std::make_shared<OpenClAccelerator>()});
  CHECK(error_of([&] { session.run({ints({0, -5000000000})}); }) ==
        has("index -5000000000 is out of range for an axis of 2"));
  CHECK(session.run({ints({-1, 0})})[0] == Tensor::of<float>({2, 2}, {3, 4, 1, 2}));
}

TEST_CASE("a forced config that packs B serves a product of two values as well") {
  Sketch g(f32({3, 3}));
  g.end(g.call<op::MatMul>(g.call<op::MatMul>(g.x, file_weights({3, 3})), g.x));
  const gemm::opencl::Config config{.family = mlgo::Family::reshaped, .m0 = 4, .n0 = 8, .k0 = 4, .h0 = 1};
  const auto accelerator =
      std::make_shared<OpenClAccelerator>(gemm::opencl::Device(), gemm::opencl::Options{.config = config});
  const std::vector<Tensor> inputs = testing::seeded_inputs(g);
  Profile profile;
  const Tensor result = Session(g, {.accelerator = accelerator}).run(inputs, profile)[0];
  CHECK(testing::relative_difference(Session(g).run(inputs)[0], result) < 1e-5);
  CHECK(profile.back().kernel == "opencl native [3,3,4]");
}

TEST_CASE("a node type's own scalar is generated into the layer before it, unless it has no end") {
  Sketch g(f32({4, 5}));
  g.end(g.call(Halved(), g.call(Ripple{0.125F}, g.call<op::MatMul>(g.x, file_weights({5, 19})))));
  const Join<op::All, TypeList<Ripple, Halved>> ops;
  const std::vector<Tensor> inputs = testing::seeded_inputs(g);
  Profile profile;
  const Tensor result =
      Session(g, {.accelerator = std::make_shared<OpenClAccelerator>()}, ops).run(inputs, profile)[0];
  CHECK(testing::relative_difference(Session(g, {}, ops).run(inputs)[0], result) < 1e-5);
  REQUIRE(profile.size() == 2);
  CHECK(profile[0].kernel.starts_with("opencl "));
  CHECK(!profile[1].kernel.starts_with("opencl "));
}

TEST_CASE("a device needs neither 64-bit integers nor more than 256 bytes of arguments") {
  const Model model = cached_attention(Cache::private_to_attention, {.is_causal = true});
  const detail::ScratchFolder folder;
  setenv("GRAFT_OPENCL_CACHE", folder.path().c_str(), 1);
  const SessionOptions options{.accelerator = std::make_shared<EmbeddedAccelerator>()};
  setenv("GRAFT_OPENCL_CACHE", "", 1);
  const Session session(model, options);
  State state = session.state();
  FedBack{model}.check_step(session, state, new_tokens(3, 1));
  Sketch g(f32({1, 2, 5, 4}));
  g.end(g.call<op::Conv>(g.x, file_weights({3, 2, 2, 3}), file_weights({3})));
  const std::vector<Tensor> inputs = testing::seeded_inputs(g);
  CHECK(testing::relative_difference(Session(g).run(inputs)[0], Session(g, options).run(inputs)[0]) < 1e-5);
  int spilled = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    const MappedFile file(entry.path());
    const std::string_view source = file.text().substr(0, file.text().find('\0'));
    spilled += source.find("int8* numbers") != std::string_view::npos ? 1 : 0;
    for (const char* use : {"long ", "long*", "long)"})
      CHECK(source.find(use, source.find("void run(")) == std::string_view::npos);
  }
  CHECK(spilled > 0);
}

TEST_CASE("several threads run one Session on a device") {
  const Model model = gated_layers();
  const Session session(model, {.accelerator = std::make_shared<OpenClAccelerator>()});
  std::array<int, 3> agreements{};
  std::vector<std::jthread> threads;
  for (int& agreed : agreements) {
    const std::vector<Tensor> inputs = testing::seeded_inputs(model, {.size = 2 + std::ssize(threads)});
    threads.emplace_back([&, inputs, expected = session.run(inputs)] {
      for (int i = 0; i < 50; ++i) agreed += session.run(inputs) == expected ? 1 : 0;
    });
  }
  threads.clear();
  CHECK(agreements == std::array{50, 50, 50});
}

TEST_CASE("a second start compiles nothing, and a damaged or foreign program is compiled again") {
  const detail::ScratchFolder scratch;
  const std::filesystem::path folder = scratch.path() / "programs";
  const Model model = gated_layers();
  const std::vector<Tensor> inputs = testing::seeded_inputs(model, {.size = 5});
  const auto compiled_with = [&](const std::filesystem::path& cache) {
    setenv("GRAFT_OPENCL_CACHE", cache.c_str(), 1);
    const gemm::opencl::Device device;
    setenv("GRAFT_OPENCL_CACHE", "", 1);
    const Session session(model, {.accelerator = std::make_shared<OpenClAccelerator>(device)});
    CHECK(testing::relative_difference(Session(model).run(inputs)[0], session.run(inputs)[0]) < 1e-5);
    return device.compiled_count();
  };
  REQUIRE(compiled_with(folder) == 3);
  CHECK(compiled_with(folder) == 0);
  const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder), {});
  REQUIRE(files.size() == 3);
  std::filesystem::copy_file(files[0], files[1], std::filesystem::copy_options::overwrite_existing);
  std::fstream(files[0], std::ios::in | std::ios::out).seekp(-9, std::ios::end) << "damage";
  std::filesystem::resize_file(files[2], 5);
  CHECK(compiled_with(folder) == 3);
  CHECK(compiled_with(folder) == 0);
  CHECK(compiled_with(files[0] / "no folder") == 3);
}
