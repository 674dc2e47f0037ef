#pragma once

// The products of matrices that a Session computes for a model, for `graft tune --model`.

#include <algorithm>
#include <graft/command/detail/input_options.hpp>
#include <graft/command/detail/printing.hpp>
#include <graft/gemm/tuning/problem.hpp>
#include <graft/runtime.hpp>
#include <graft/runtime/backend.hpp>
#include <graft/testing/seeded_inputs.hpp>
#include <graft/toolkit/files.hpp>
#include <graft/toolkit/surgery.hpp>
#include <map>
#include <mutex>

namespace graft::detail::cli {

using gemm::tuning::Problem;
using ProblemsByType = std::map<mlgo::DataType, std::vector<Problem>>;

/// Notes the distinct products of a Session, in the order that it first computes them.
class ProductLog {
 public:
  void add(const gemm::Observed& product) {
    const auto [m, n, k, batch] = product.sizes;
    if (k == 0) return;
    const Problem problem{m, n, k, batch, product.packed};
    const std::lock_guard lock(mutex_);
    std::vector<Problem>& known = problems_[product.data_type];
    if (std::count(known.begin(), known.end(), problem) == 0) known.push_back(problem);
  }

  const ProblemsByType& problems() const { return problems_; }

 private:
  std::mutex mutex_;
  ProblemsByType problems_;
};

/// Notes the layers that a device would multiply for, and leaves them to the CPU.
class LoggingBackend final : public Backend {
 public:
  explicit LoggingBackend(ProductLog& log) : log_(&log) {}

  std::optional<runtime::Routine> prepare(const runtime::Request& request) const override {
    const auto layer = request.call.as<runtime::Linear>();
    if (!layer || !layer->filters || layer->filters->bits < 16) return {};
    const auto& layout = layer->layout;
    if (layout.groups == 1 || layout.channels * layout.filters > 1) {
      log_->add(
          {{request.result().size() / layout.all_filters(), layout.filters, layout.depth(), layout.groups},
           mlgo::DataType::f32,
           mlgo::PackedAhead::b,
           {}});
    }
    return {};
  }

 private:
  ProductLog* log_;
};

/// `shapes`, with a size of 1 for each open first axis that other open axes follow: a batch of sentences or
/// images, whose length is what varies.
inline std::vector<Shape> with_single_samples(std::vector<Shape> shapes, const Model& model) {
  const std::vector<Parameter> inputs = model.graph().parameters();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::vector<Dim> dims = (shapes[i].has_rank() ? shapes[i] : inputs[i].shape()).dims();
    const auto is_open = [](const Dim& size) { return !size.is_constant(); };
    if (dims.empty() || !is_open(dims[0]) || std::none_of(dims.begin() + 1, dims.end(), is_open)) continue;
    dims[0] = 1;
    shapes[i] = std::move(dims);
  }
  return shapes;
}

/// Runs the model at each size that it takes. Throws the last failure if it takes none.
inline void run_at_open_sizes(const Session& session, const Model& model, testing::InputOptions wanted) {
  // Past a few images, more of them cost time and teach nothing.
  constexpr std::size_t enough_elements = std::size_t{1} << 18;
  std::optional<Error> failure;
  std::vector<std::int64_t> sizes;
  std::size_t last_elements = 0;
  for (const std::int64_t size : {1, 4, 16, 64, 256}) try {
      wanted.size = size;
      const std::vector<Tensor> inputs = testing::seeded_inputs(model, wanted);
      std::size_t elements = 0;
      for (const Tensor& input : inputs) elements += input ? input.size() : 0;
      if (!sizes.empty() && elements == last_elements) return;
      session.run(inputs);
      sizes.push_back(size);
      last_elements = elements;
      if (elements >= enough_elements && size > 1) break;
    } catch (const Error& error) {
      failure = error;
    }
  if (sizes.empty()) throw Error(*failure);
  print_problem("warning", "the model leaves some sizes open, so they are tried at " + join(sizes));
}

/// Those that a Session with these options computes on its CPU, or else hands to a device.
inline ProblemsByType problems_of_model(const std::string& path, const InputArguments& inputs,
                                        const gemm::Options& cpu, bool is_for_cpu, Extension extension) {
  Model model = load(path, extension);
  ProductLog log;
  SessionOptions options{.gemm = cpu, .evaluators = &evaluators_of(extension)};
  if (is_for_cpu) options.gemm.observer = std::bind_front(&ProductLog::add, &log);
  if (!is_for_cpu) options.accelerator = std::make_shared<LoggingBackend>(log);
  in_file(path, [&] {
    const std::vector<InputShape> requested = requested_shapes(inputs, model);
    const std::vector<Shape> shapes = by_position(requested, model);
    make_room_for(model, requested);
    std::vector<std::string> warnings;
    const std::vector<Tensor> given = given_inputs(inputs, model, warnings);
    for (const std::string& warning : warnings) print_problem("warning", warning);
    run_at_open_sizes(
        Session(model, options), model,
        {.given = given, .shapes = inputs.values.empty() ? with_single_samples(shapes, model) : shapes});
  });
  if (log.problems().empty())
    throw Error(path, "a Session multiplies no matrices for it, so there is nothing to tune for");
  return log.problems();
}

}  // namespace graft::detail::cli
