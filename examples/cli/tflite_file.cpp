#include <graft/formats/tflite.hpp>

#include "model_file.hpp"

cli::FileFormat cli::tflite_files() {
  return {[](const std::string& path) { return graft::tflite::read(path); },
          [](const graft::Model& model, const std::string& path) { graft::tflite::write(model, path); },
          [](const graft::Model& model) { return graft::tflite::count_operators(model); }};
}

void cli::target_circle(graft::Model& model) {
  model.set_target(graft::tflite::target(graft::tflite::Format::circle));
}

void cli::for_each_further_signature(graft::Model& model, const std::function<void()>& action) {
  for (const std::size_t number : graft::tflite::entry_subgraphs(model)) {
    if (number == 0) continue;
    in_file("subgraph " + std::to_string(number), [&] {
      model = graft::tflite::open_subgraph(model, number);
      action();
    });
  }
}
