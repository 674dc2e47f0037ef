#pragma once

#include <filesystem>
#include <graft/formats/detail/folder_lock.hpp>
#include <graft/formats/openvino/detail/graph_writer.hpp>
#include <graft/formats/openvino/detail/neighbours.hpp>
#include <graft/formats/openvino/detail/pair_switch.hpp>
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

inline void check_destination(const std::filesystem::path& path, const SourceWeights& source) {
  if (weights_path(path) == path) fail("that is the name for the weights: the model's must end in .xml");
  if (source.would_be_lost_to(path)) fail("its .bin would replace that of the model that was read");
  require_regular_file(path);
  require_regular_file(weights_path(path));
}

inline void save_pair(const pugi::xml_document& document, const Weights& weights,
                      const std::filesystem::path& path) {
  // Writing through a link could change one file of some other pair.
  struct Sink : pugi::xml_writer {
    DraftFile file;

    explicit Sink(const std::filesystem::path& path) : file(path, Symlink::replaced) {}
    void write(const void* data, std::size_t size) override {
      file.write(std::string_view(static_cast<const char*>(data), size));
    }
  } xml(path);
  DraftFile bin(weights_path(path), Symlink::replaced);
  document.save(xml);
  weights.write(bin);
  xml.file.close_synced();
  bin.close_synced();
  const FolderLock lock(path);
  Neighbours(path, bin.location()).check();
  PairSwitch(xml.file, bin).commit();
}

inline void write_file(const Model& model, const RowTable& table, const std::filesystem::path& path) try {
  const ModelRecord& record = record_of(model);
  check_destination(path, record.weights);
  pugi::xml_document document;
  Element net = document.append_child("net");
  set_text(net, "name", model.graph().name());
  net.append_attribute("version") = record.version;
  Weights weights(record.weights);
  GraphWriter::write_model(plan_model(model, table), net, weights, record.version);
  save_pair(document, weights, path);
} catch (const Error& error) {
  if (is_placed_at(error, path) || is_placed_at(error, weights_path(path))) throw;
  throw error.within(path.string());
}

inline OperatorCounts operators_in(const Model& model, const RowTable& table) {
  OperatorCounts counts;
  count_layers(plan_model(model, table), counts);
  return counts;
}

}  // namespace detail

/// Writes `NAME.xml` and `NAME.bin` in the IR version that the model was read in, or else in version 11. Both
/// files change at one instant, or neither does, and they may be the ones that the model was read from.
///
/// A layer keeps the version that it was read with if that still means the same, and otherwise gets the
/// oldest that does:
///
/// - Indices that may be negative need Gather-8, ScatterElementsUpdate-12 or ScatterNDUpdate-15.
/// - Pads that may be negative need Pad-12, and a negative axis of an unknown rank needs SoftMax-8.
/// - Dilations need MaxPool-8 or AvgPool-16, and a last window that `ceil_mode` drops needs version 14.
///
/// Repeated layer names get a number, and equal constants share their bytes. If two inputs or outputs have
/// become one value, a Convert to the same type keeps them apart. ConvolutionIE and DeconvolutionIE, which no
/// runtime loads, are written as a convolution and an Add.
///
/// Throws an Error that names the file if `NAME.bin` holds another model's weights, or if no layers express a
/// node, as for another format's Opaque, a quantised tensor or an input with a default value. It also refuses
/// a model whose file had an unknown attribute on an edge, a size or a port map, since that would be lost.
template <class Ops = op::All>
void write(const Model& model, const std::filesystem::path& path) {
  detail::write_file(model, detail::table_of<Ops>(), path);
}

/// The layers that `write` would put in the file, those of bodies included, but for Parameter, Const and
/// Result.
template <class Ops = op::All>
OperatorCounts count_operators(const Model& model) {
  return detail::operators_in(model, detail::table_of<Ops>());
}

}  // namespace graft::openvino
