#include <graft/runtime/backend.hpp>
#include <numeric>

#include "runtime/support.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// A device that does nothing until it is waited for. It knows dense layers without stages.
class LazyDevice final : public Backend, public runtime::DeviceMemory {
 public:
  mutable int uploads = 0, downloads = 0, loads = 0;
  bool is_full = false, is_lost = false, cannot_build = false;

  std::shared_ptr<const void> load(const runtime::Weights& weights) const override {
    if (weights.reals.empty() || weights.layer.layout.taps > 1 || !weights.layer.stages.empty()) return {};
    ++loads;
    return std::make_shared<std::vector<float>>(weights.reals.begin(), weights.reals.end());
  }

  std::optional<runtime::Routine> prepare(const runtime::Request& request) const override {
    const auto layer = request.call.as<runtime::Linear>();
    if (!layer || !layer->filters || !layer->filters->loaded) return {};
    if (cannot_build) throw Error("no compiler");
    const float* weights = static_cast<const std::vector<float>*>(layer->filters->loaded.get())->data();
    const gemm::Index depth = layer->layout.channels, filters = layer->layout.filters,
                      size = request.result().size();
    const auto run = [=, this](const runtime::Frame& frame) {
      pending_.emplace_back([=, x = at(frame.operand_place(0)), y = at(frame.result_place())] {
        for (gemm::Index i = 0; i < size; ++i)
          y[i] = std::inner_product(x + i / filters * depth, x + (i / filters + 1) * depth,
                                    weights + i % filters * depth, 0.0F);
      });
    };
    return runtime::Routine{"lazy", run};
  }

  const runtime::DeviceMemory* memory() const override { return this; }

  std::shared_ptr<void> allocate(gemm::Index bytes) const override {
    if (is_full) throw Error("the device is full");
    return std::make_shared<float[]>(static_cast<std::size_t>(bytes) / sizeof(float) + 1);
  }
  void upload(std::span<const std::byte> from, runtime::Place to) const override {
    ++uploads;
    pending_.emplace_back([=] { std::memcpy(at(to), from.data(), from.size()); });
  }
  void download(runtime::Place from, std::span<std::byte> to) const override {
    ++downloads;
    pending_.emplace_back([=] { std::memcpy(to.data(), at(from), to.size()); });
  }
  void wait() const override {
    const auto commands = std::exchange(pending_, {});
    if (is_lost) throw Error("the device is lost");
    for (const auto& command : commands) command();
  }

 private:
  static float* at(runtime::Place place) { return static_cast<float*>(place.memory) + place.offset / 4; }

  mutable std::vector<std::function<void()>> pending_;
};

Node dense(Sketch& g, Node x, float offset) {
  return g.call<op::MatMul>(x, file_weights({6, 6}, 0.4F, offset));
}

void check_beside_plain(const Session& session, const Model& model, std::int64_t size) {
  const std::vector<Tensor> inputs = testing::seeded_inputs(model, {.size = size});
  const std::vector<Tensor> expected = interpret(model, inputs, standard_evaluators()),
                            results = session.run(inputs);
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(testing::relative_difference(expected[i], results.at(i)) < 1e-5);
}

}  // namespace

TEST_CASE("values cross to a device and back only at the borders") {
  Sketch g(f32({open_size(), 6}));
  const Node early = dense(g, dense(g, g.call<op::Tanh>(g.x), 0), 0.1F);
  // The host reuses the place of what is still to be uploaded, unless it waits.
  const Node beside = g.call<op::Softmax>(g.call<op::Softmax>(g.call<op::Sin>(g.x)));
  const Node late = dense(g, g.call<op::Add>(early, beside), 0.2F);
  g.outputs({{late, "late"}, {early, "early"}, {late, "again"}, {g.x, "same"}});
  const auto device = std::make_shared<LazyDevice>();
  const Session session(g, {.accelerator = device});
  for (std::int64_t size = 0; size < 20; ++size) check_beside_plain(session, g, size);
  device->uploads = device->downloads = 0;
  check_beside_plain(session, g, 19);
  CHECK(std::tuple(device->loads, device->uploads, device->downloads) == std::tuple(3, 2, 2));
}

TEST_CASE("a back end is asked again about the same weights in another kind of layer") {
  for (const bool plain_is_first : {false, true}) {
    Sketch g(f32({1, 1, 1, 6}));
    const Node weights = g.constant(file_weights({6, 1, 1, 6}));
    const Node plain = g.call<op::ChannelsLastConv>(g.x, weights);
    const Node biased = g.call<op::ChannelsLastConv>(g.x, weights, file_weights({6}));
    g.outputs({plain_is_first ? plain : biased, plain_is_first ? biased : plain});
    const auto device = std::make_shared<LazyDevice>();
    check_beside_plain(Session(g, {.accelerator = device}), g, 1);
    CHECK(device->downloads == 1);
  }
}

TEST_CASE("a device's layer runs there after a size that depends on values") {
  Sketch g(f32({open_size(), 6}));
  const Node firsts = g.call(op::Gather{1}, g.x, Tensor::scalar<std::int64_t>(0));
  g.end(dense(g, g.call(op::Compress{0}, g.x, g.call<op::Greater>(firsts, 0)), 0));
  const auto device = std::make_shared<LazyDevice>();
  check_beside_plain(Session(g, {.accelerator = device}), g, 30);
  CHECK(device->downloads == 1);
}

TEST_CASE("a device's failure is the run's, and the next run starts afresh") {
  Sketch g(f32({open_size(), 6}));
  g.end(dense(g, g.x, 0));
  const auto device = std::make_shared<LazyDevice>();
  const Session session(g, {.accelerator = device});
  std::int64_t size = 1;
  for (const auto& [fault, cause] : {std::pair{&device->is_full, "the device is full"},
                                     {&device->is_lost, "the device is lost"},
                                     {&device->cannot_build, "no compiler"}}) {
    const std::vector<Tensor> inputs = testing::seeded_inputs(g, {.size = ++size});
    *fault = true;
    CHECK(error_of([&] { session.run(inputs); }) == has(cause));
    *fault = false;
    check_beside_plain(session, g, size);
  }
}
