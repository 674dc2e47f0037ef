#pragma once

#include <filesystem>
#include <graft/formats/openvino/detail/graph_writer.hpp>
#include <graft/formats/openvino/detail/standard_rows.hpp>
#include <graft/formats/operator_counts.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops.hpp>
#include <string>

namespace graft::openvino {
namespace detail {

inline const ModelRecord& record_of(const Model& model) {
  static const ModelRecord of_new_model;
  const auto* record = model.user_data().get<ModelRecord>();
  return record != nullptr ? *record : of_new_model;
}

inline GraphPlan plan_model(const Model& model, const RowTable& table) {
  return {model.graph(), table, record_of(model).version, nullptr};
}

inline void count_layers(const GraphPlan& plan, OperatorCounts& counts) {
  for (const GraphPlan::Step& step : plan.steps()) {
    if (step.is_missing) ++counts[operator_name(step.encoding.node())];
    for (const Layer& layer : step.encoding.layers()) {
      if (!same_word(layer.type, "Const")) ++counts[layer.type];
    }
    for (const GraphPlan& body : step.bodies) count_layers(body, counts);
  }
  for (const Layer& layer : plan.ending().layers()) ++counts[layer.type];
}

/// Both files are complete on disk before either takes its place.
inline void save_pair(const pugi::xml_document& document, const Weights& weights,
                      const std::filesystem::path& path) {
  struct Sink : pugi::xml_writer {
    OutputFile file;

    explicit Sink(const std::filesystem::path& path) : file(path) {}
    void write(const void* data, std::size_t size) override {
      file.write(std::string_view(static_cast<const char*>(data), size));
    }
  } xml(path);
  OutputFile bin(weights_path(path));
  document.save(xml);
  weights.write(bin);
  xml.file.close();
  bin.commit();
  xml.file.commit();
}

inline void write_file(const Model& model, const RowTable& table, const std::filesystem::path& path) try {
  if (weights_path(path) == path) fail("that is the name for the weights: the model's must end in .xml");
  const ModelRecord& record = record_of(model);
  pugi::xml_document document;
  Element net = document.append_child("net");
  set_text(net, "name", model.graph().name());
  net.append_attribute("version") = record.version;
  Weights weights(record.weights);
  GraphWriter::write_model(plan_model(model, table), net, weights, record.version);
  save_pair(document, weights, path);
} catch (const Error& error) {
  if (error.place() == path.string() || error.place() == weights_path(path).string()) throw;
  throw error.within(path.string());
}

}  // namespace detail

/// Writes NAME.xml and NAME.bin in the IR version that the model was read in, or else 11. If either cannot be
/// written, neither changes. They may be the files that the model was read from. Throws an Error placed at
/// the path.
template <class Ops = op::All>
void write(const Model& model, const std::filesystem::path& path) {
  detail::write_file(model, detail::table_of<Ops>(), path);
}

/// The layers that `write` would put in the file, those of bodies included, but for Parameter, Const and
/// Result.
template <class Ops = op::All>
OperatorCounts count_operators(const Model& model) {
  OperatorCounts counts;
  detail::count_layers(detail::plan_model(model, detail::table_of<Ops>()), counts);
  return counts;
}

}  // namespace graft::openvino
