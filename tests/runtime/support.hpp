#pragma once

#include <graft/eval.hpp>
#include <graft/runtime.hpp>
#include <graft/testing/equivalence.hpp>

#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/graphs.hpp"

namespace graft::test {

/// Misaligned, as in a mapped file.
inline Tensor file_weights(const Extents& extents, float scale = 1, float offset = 0) {
  const auto storage = std::make_shared<std::vector<std::byte>>(element_count(extents) * sizeof(float) + 1);
  for (std::size_t i = 0; i < element_count(extents); ++i) {
    const float value = std::sin(static_cast<float>(i * i % 10007 + extents.size())) * scale + offset;
    std::memcpy(&(*storage)[1 + i * sizeof value], &value, sizeof value);
  }
  return Tensor::share(ElementType::f32, extents, std::span(*storage).subspan(1), storage);
}

inline Tensor integer_list(const Extents& values) { return Tensor::list(values); }

inline Dim open_size() { return Dim::symbol("n"); }

/// Three tasks, run backwards on the calling thread, so that their shares are uneven and must not overlap.
inline gemm::Threads three_tasks() {
  return {3, [](gemm::Index tasks, gemm::Task task) {
            while (tasks-- > 0) task(tasks);
          }};
}

/// "Conv+Relu on avx2 depthwise; ..."
inline std::string kernels_in(const Profile& profile) {
  std::string list;
  for (const ProfileEntry& entry : profile) list += entry.operation + " on " + entry.kernel + "; ";
  return list;
}

/// Once it has seen the shapes, a run into the caller's memory gives the same and allocates nothing.
inline void check_steady_run(const Session& session, std::span<const Tensor> inputs) {
  const std::vector<Tensor> expected = session.run(inputs);
  std::vector<std::vector<std::byte>> memory;
  memory.reserve(expected.size());
  for (const Tensor& output : expected) memory.emplace_back(output.bytes().size());
  const std::vector<std::span<std::byte>> outputs(memory.begin(), memory.end());
  const std::size_t before = allocations;
  session.run_into(inputs, outputs);
  const std::size_t after = allocations;
  CHECK(after == before);
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(Tensor::share(expected[i].element_type(), expected[i].extents(), outputs[i], nullptr) ==
          expected[i]);
}

/// On each instruction set and at each size of the open axes, the model agrees with the plain evaluators, and
/// uses `kernel`. At the last size, whose profile is returned, it needs no evaluator and no allocation.
inline Profile check_against_plain(const Model& model, const char* kernel, double tolerance = 1e-5,
                                   const Extents& sizes = {0, 1, 7}) {
  CAPTURE(to_string(model));
  std::vector<Session> sessions{Session(model)};
  for (const auto set : {gemm::InstructionSet::portable, gemm::InstructionSet::neon,
                         gemm::InstructionSet::avx2, gemm::InstructionSet::avx512}) {
    if (is_supported(set))
      sessions.emplace_back(model, SessionOptions{{.instruction_set = set, .threads = three_tasks()}});
  }
  const std::vector<Parameter> parameters = model.graph().parameters();
  const bool is_static =
      std::all_of(parameters.begin(), parameters.end(), [](Node x) { return x.shape().is_static(); });
  Profile profile;
  std::vector<Tensor> inputs;
  for (const std::int64_t size : is_static ? Extents{1} : sizes) {
    CAPTURE(size);
    inputs = testing::seeded_inputs(model, {.size = size});
    const std::vector<Tensor> expected = interpret(model, inputs, standard_evaluators());
    for (const Session& session : sessions) {
      profile.clear();
      const std::vector<Tensor> results = session.run(inputs, profile);
      CAPTURE(kernels_in(profile));
      for (std::size_t i = 0; i < expected.size(); ++i)
        CHECK(testing::relative_difference(expected[i], results.at(i)) <= tolerance);
    }
  }
  CHECK(kernels_in(profile) == has(kernel));
  CHECK(kernels_in(profile).find("plain") == std::string::npos);
  check_steady_run(sessions.back(), inputs);
  return profile;
}

inline Node call_any(Sketch& g, const AnyOp& op, const std::vector<Node>& operands) {
  return g.call_erased(op.info(), op.erased(), operands);
}

/// One model for all of them, since a Session takes longer to make than to run.
inline void check_all(Sketch& g, const std::vector<Node>& results, const char* kernel,
                      double tolerance = 1e-6) {
  std::vector<Output> outputs;
  outputs.reserve(results.size());
  for (const Node result : results) outputs.emplace_back(result, "y" + std::to_string(outputs.size()));
  g.outputs(outputs);
  check_against_plain(g, kernel, tolerance, {1, 3});
}

}  // namespace graft::test
