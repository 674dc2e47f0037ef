#include <graft/toolkit/convert.hpp>
#include <graft/toolkit/files.hpp>

#include "harness.hpp"
#include "models.hpp"

void fuzz::exercise_conversions(const graft::Model& model) {
  for (const std::string_view format : {"onnx", "tflite", "circle", "openvino"}) {
    if (format == model.format().format()) continue;
    const auto path = scratch(graft::detail::cat("converted.", format == "openvino" ? "xml" : format));
    if (accepts([&] { graft::save(graft::convert(model, format).model, path); }))
      must_accept(graft::detail::cat("reading back as ", format), [&] { graft::load(path); });
  }
}
