// A back end from outside the library: a device with a memory of its own, which knows Softmax alone.

#include <cstdio>
#include <cstring>
#include <graft/eval.hpp>
#include <graft/runtime.hpp>
#include <graft/runtime/backend.hpp>
#include <graft/testing.hpp>

using namespace graft;

namespace acme {

class Toy final : public Backend, runtime::DeviceMemory {
 public:
  std::optional<runtime::Routine> prepare(const runtime::Request& request) const override {
    const auto softmax = request.call.as<op::Softmax>();
    if (!softmax || softmax->axis != -1 || !request[0].is_f32()) return {};
    const auto run = [size = request[0].size(),
                      length = request[0].extents.back()](const runtime::Frame& frame) {
      const float* x = at(frame.operand_place(0));
      float* y = at(frame.result_place());
      for (const float* end = x + size; x != end; x += length, y += length) {
        const float largest = *std::max_element(x, x + length);
        float sum = 0;
        for (std::int64_t i = 0; i < length; ++i) sum += y[i] = std::exp(x[i] - largest);
        for (std::int64_t i = 0; i < length; ++i) y[i] /= sum;
      }
    };
    return runtime::Routine{.kernel = "toy softmax", .run = run};
  }

  const runtime::DeviceMemory* memory() const override { return this; }

 private:
  static float* at(runtime::Place place) {
    return reinterpret_cast<float*>(static_cast<char*>(place.memory) + place.offset);
  }

  std::shared_ptr<void> allocate(gemm::Index bytes) const override {
    return std::make_shared<float[]>(static_cast<std::size_t>(bytes) / sizeof(float) + 1);
  }
  void upload(std::span<const std::byte> from, runtime::Place to) const override {
    std::memcpy(at(to), from.data(), from.size());
  }
  void download(runtime::Place from, std::span<std::byte> to) const override {
    std::memcpy(to.data(), at(from), to.size());
  }
  void wait() const override {}
};

}  // namespace acme

int main() {
  const Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("rows"), 30}});
  b.outputs({b.call<op::Neg>(b.call<op::Softmax>(b.call<op::Abs>(x)))});

  const Session session(model, {.accelerator = std::make_shared<acme::Toy>()});
  const std::vector<Tensor> inputs = testing::seeded_inputs(model, {.size = 10});
  Profile profile;
  const double difference =
      testing::relative_difference(Session(model).run(inputs)[0], session.run(inputs, profile)[0]);
  for (const ProfileEntry& entry : profile) std::puts(entry.kernel.c_str());
  return difference < 1e-6 && profile.at(1).kernel == "toy softmax" ? 0 : 1;
}
