#pragma once

#include <filesystem>
#include <graft/core/detail/file_kind.hpp>
#include <graft/formats/openvino/detail/graph_reader.hpp>
#include <graft/formats/openvino/detail/opened_pair.hpp>
#include <graft/formats/openvino/detail/standard_rows.hpp>
#include <graft/formats/openvino/detail/target.hpp>
#include <graft/formats/openvino/detail/variables.hpp>
#include <graft/ir/detail/running_form.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops.hpp>

namespace graft::openvino {
namespace detail {

inline Element parse_net(std::string_view text, pugi::xml_document& document) {
  check_kind(text, openvino_kind);
  const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
  if (!parsed) {
    const std::string_view before = text.substr(0, static_cast<std::size_t>(parsed.offset));
    fail("not XML, or cut off: ", lower_case(parsed.description()), " on line ",
         std::count(before.begin(), before.end(), '\n') + 1);
  }
  const Element net = document.document_element();
  if (!same_word(net.name(), "net"))
    fail("not OpenVINO IR: the root element is ", quote(net.name()), ", not 'net'");
  check_depth(net);
  return net;
}

inline Model read_net(Element net, const SourceWeights& weights, const RowTable& table) {
  const std::int64_t version = required_integer(text_at(net, "version"), "the net's version");
  if (version != 10 && version != 11) fail("graft reads IR versions 10 and 11, and this is ", version);
  ModelRecord record{static_cast<int>(version), weights};
  std::unordered_set<const void*> passed_through;
  DeclaredShapes shapes(record.version);
  Reading reading{table, record, &read_nested_graph, passed_through, shapes};
  Model model;
  model.graph().set_name(std::string(text_at(net, "name")));
  Builder builder(model.graph());
  GraphReader(reading, net, builder).read_whole();
  FuncGraphManager::manage(model.graph()).drop_dead_nodes();
  const int least = version == 10 ? last_opset_of_version_10 : newest_opset;
  model.set_target(target_for(table, std::max(least, reading.highest_opset)));
  model.user_data().set(std::move(record));
  const Operands outputs = model.graph().outputs();
  if (std::any_of(outputs.begin(), outputs.end(), [](Node sink) { return is_opaque_layer(sink, "Assign"); }))
    model.user_data().set(graft::detail::ir::RunningForm{expose_variables});
  return model;
}

inline Model read_file(const std::filesystem::path& path, const RowTable& table) {
  const OpenedPair pair = open_pair(path);
  try {
    pugi::xml_document document;
    return read_net(parse_net(pair.xml.text(), document), pair.weights, table);
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

}  // namespace detail

/// Reads NAME.xml. Its weights stay in NAME.bin, which is mapped. A layer that no node type of `Ops` holds
/// exactly becomes an `op::Opaque`. Throws an Error placed at the path.
template <class Ops = op::All>
Model read(const std::filesystem::path& path) {
  return detail::read_file(path, detail::table_of<Ops>());
}

}  // namespace graft::openvino
