#pragma once

// Running models.

#include <graft/toolkit/running.hpp>
#include <mutex>

#include "model.hpp"

namespace binding {

/// Runs release the GIL, so a lock keeps a State to one thread at a time.
class State {
 public:
  explicit State(graft::State state) : state_(std::move(state)) {}

  auto use(const auto& action) {
    return without_gil([&] {
      const std::lock_guard lock(mutex_);
      return action(state_);
    });
  }

  State* copy() {
    return use([](const graft::State& state) { return new State(state); });
  }

 private:
  graft::State state_;
  std::mutex mutex_;
};

/// A ProfileEntry that does not point into the Session.
struct Layer : graft::ProfileEntry {
  std::string name;
};

struct Session {
  graft::Session session;
  NameIndex index{session.model()};

  std::size_t variables() const { return session.model().graph().outputs().size() - session.output_count(); }

  std::vector<graft::Tensor> perform(const Inputs& inputs, State* state, auto&... profile) const {
    if (state == nullptr) return without_gil([&] { return session.run(inputs.tensors(), profile...); });
    return state->use(
        [&](graft::State& carried) { return session.run(inputs.tensors(), carried, profile...); });
  }
};

inline void open_session(Session* self, const Source& source, int threads, const std::string& device,
                         const std::string& precision, const std::optional<std::string>& isa,
                         const std::optional<Path>& mlgo, bool winograd) {
  using enum graft::Precision;
  const graft::RunOptions asked{
      device, threads, chosen<graft::Precision>("precision", precision, {{"f32", f32}, {"bf16", bf16}}),
      isa.value_or(""), mlgo ? path_of(*mlgo) : ""};
  const Model model = opened(source);
  graft::SessionOptions options = without_gil([&] { return graft::session_options(*model.graph, asked); });
  options.winograd = winograd;
  new (self) Session{
      working_on(source, model, [&](const graft::Model& graph) { return graft::Session(graph, options); })};
}

inline nb::list run(const Session& self, const Feed& feed, State* state) {
  const Inputs inputs(feed, self.index);  // outlives the outputs, which may be views of it
  nb::list arrays;
  for (graft::Tensor& output : self.perform(inputs, state)) arrays.append(array_of(std::move(output)));
  return arrays;
}

inline std::vector<Layer> profile(const Session& self, const Feed& feed, State* state) {
  graft::Profile entries;
  self.perform(Inputs(feed, self.index), state, entries);
  std::vector<Layer> layers;
  for (graft::ProfileEntry& entry : entries) {
    std::string name = std::exchange(entry.node, {}).full_name();
    layers.push_back({std::move(entry), std::move(name)});
  }
  return layers;
}

inline State* new_state(const Session& self, const std::optional<std::map<std::string, std::string>>& links) {
  if (!links) return new State(self.session.state());
  std::vector<graft::StateLink> named;
  for (const auto& [output, input] : *links) named.push_back({output, input});
  return new State(self.session.state(named));
}

inline void bind_state(nb::module_& module) {
  const auto value_of = [](State& self, const nb::str& input) {
    const std::string name = name_of(input);
    return array_of(self.use([&](const graft::State& state) { return state[name]; }));
  };
  nb::class_<State>(
      module, "State",
      "What one sequence carries from run to run: caches, recurrent states and the file's variables.")
      .def("__getitem__", value_of, "input"_a,
           "A copy of what that input gets next, or None before the first run.")
      .def(
          "reserve",
          [](State& self, std::int64_t tokens) {
            self.use([&](graft::State& state) { state.reserve(tokens); });
          },
          "tokens"_a, "Makes room in the caches. Otherwise they move whenever their length has doubled.")
      .def(
          "reset", [](State& self) { self.use([](graft::State& state) { state.reset(); }); },
          "Starts a new sequence.")
      .def("copy", &State::copy, "A sequence of its own from here on, as for a beam.")
      .def("__copy__", &State::copy)
      .def("__deepcopy__", [](State& self, nb::handle /*memo*/) { return self.copy(); });
}

inline void bind_session(nb::module_& module) {
  bind_state(module);
  record<Layer>(module, "Layer", "Where the time of one node went in one run.")
      .def_prop_ro("name", text_in(&Layer::name), "The node's.")
      .def_prop_ro(
          "operation", [](const Layer& self) { return text_of(self.operation); },
          R"(The operators that were fused into it, such as "Conv+Add+Relu".)")
      .def_ro("kernel", &Layer::kernel,
              R"(Such as "avx2 reshaped-only-rhs 6x16", or "plain" for an evaluator.)")
      .def_ro("start", &Layer::start, "In seconds since the run began.")
      .def_ro("seconds", &Layer::seconds, "How long it took.")
      .def_ro("flops", &Layer::flops, "The multiplications and additions of a product or convolution.")
      .def_ro("fallback", &Layer::fallback, "Why an MLGO table's choice was not used, if it was not.");

  using graft::DeviceInfo;
  record<DeviceInfo>(module, "Device", "Where a Session can run.")
      .def_ro("id", &DeviceInfo::id, R"(What a Session takes as `device`: "cpu" or "opencl:N".)")
      .def_prop_ro("name", text_in(&DeviceInfo::name), "As its driver gives it.")
      .def_ro("kind", &DeviceInfo::kind, R"(It is "cpu", "gpu" or "other".)")
      .def_ro("memory", &DeviceInfo::memory, "In bytes. Zero for graft's own CPU kernels.")
      .def_prop_ro("problem", text_in(&DeviceInfo::problem), "Why it cannot be used. Empty if it can.");
  module.def("devices", graft::list_devices<>, "Gives the CPU, and then each OpenCL device.");

  nb::class_<Session>(module, "Session", "A model made ready to run. Several threads may run it at once.")
      .def("__init__", open_session, "model"_a, nb::kw_only(), "threads"_a = 1, "device"_a = "cpu",
           "precision"_a = "f32", "isa"_a = nb::none(), "mlgo"_a = nb::none(), "winograd"_a = true,
           R"(Simplifies a copy of the model, and packs its weights. If it cannot run, the Error lists why.

Args:
    threads: For each layer on the CPU.
    device: "cpu", "opencl:N", or "opencl" for the first device that can hold the model.
    precision: With "bf16", products round their factors, on processors that are faster for it.
    isa: Force an instruction set, such as "avx2".
    mlgo: The file of an MLGO table that picks the kernels.
    winograd: Whether 3x3 convolutions may use a faster method that rounds about ten times as much.)")
      .def_prop_ro(
          "inputs", [](const Session& self) { return inputs_of(self.session.model(), self.variables()); },
          "In the order that `run` takes a list of them.")
      .def_prop_ro(
          "outputs", [](const Session& self) { return outputs_of(self.session.model(), self.variables()); },
          "In the order that `run` gives them.")
      .def(
          "run",
          [](const Session& self, const Feed& inputs, State* state) -> nb::typed<nb::list, Array> {
            return run(self, inputs, state);
          },
          "inputs"_a, "state"_a.none() = nb::none(),
          R"(Gives a list of the outputs, for arrays by name or in order. Other threads run meanwhile.

An input must have the model's dtype, and is not copied if it is C-contiguous. The outputs are
the caller's to keep and to change. The inputs that a `state` feeds may be left out, and the outputs
that go to it are None in the list.)")
      .def("profile", profile, "inputs"_a, "state"_a.none() = nb::none(),
           "Runs the model, and gives its nodes' times in the order that they ran.")
      .def("state", new_state, "links"_a = nb::none(),
           R"(Starts a sequence of runs, in which outputs feed inputs.

`links` maps each such output's name to its input's. By default an output named like
`present.0.key` feeds the input named like `past_key_values.0.key`. The file's variables keep their
values too.)");
}

}  // namespace binding
