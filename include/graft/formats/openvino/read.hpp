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

/// Reads `NAME.xml`. Its weights stay in `NAME.bin`, which is mapped. A layer that no node type of `Ops`
/// holds exactly becomes an `op::Opaque`, whose bodies are Body operands after its inputs. Throws an Error
/// that names the file, the layer and the cause.
///
/// Most layers differ from their node types only in name. These differ in more:
///
/// - A constant axis or order of Gather, Split, Transpose or a scatter becomes an attribute. So does a
///   constant coefficient of HardSigmoid, Swish, Selu or attention, compressed or not.
/// - GroupConvolution and its transpose become Conv and ConvTranspose with `group`. Their weights get ONNX's
///   layout, as a view of a constant or through a Reshape that `write` takes out.
/// - Clamp becomes a Clip with constant bounds, and Pad gets one list of pads.
/// - Divide becomes FloorDiv for integers with `m_pythondiv`, and otherwise Div.
/// - An attention mask that may have one column gets an Expand over the keys, which `write` takes out.
///   Attention that is not of rank 4, may broadcast or has a computed scale is
///   `ov::ScaledDotProductAttention`.
/// - Bitwise layers on booleans become And, Or, Xor and Not, and are written back as they were.
///   ReduceLogicalAnd and ReduceLogicalOr become ReduceMin and ReduceMax.
/// - A PReLU's slope for each channel gets the shape `[C,1,...]`.
/// - A value that an If or a Loop hands to its body unchanged is used there directly.
/// - Compressed weights are a Constant and a Cast that is marked `decompression`.
/// - Assign, ReadValue and layers without outputs become extra outputs after the Results, so that no pass
///   drops them. In a Session, a variable whose first value is computed takes that value whenever it is
///   empty.
///
/// A layer's name is `Node::label`, and its type and version are a Spelling, such as `Spelling{"openvino",
/// "Gather", 7}`. `Node::name` is one of its tensor names, and `input_names` lists all those of an input. Its
/// `rt_info` is in `Node::metadata`, as XML where an entry has more than a `value`. Whatever else graft does
/// not know is kept as user data, which a rewrite hands on to a layer of the same type.
///
/// Types are inferred. Operands that do not fit are an error in the main graph, and make the layer Opaque in
/// a body. A body's parameter gets a type that covers both its operand and its back edge. An Opaque layer has
/// the shapes of its ports only if every earlier port and edge agrees with inference; otherwise its results
/// have no rank.
template <class Ops = op::All>
Model read(const std::filesystem::path& path) {
  return detail::read_file(path, detail::table_of<Ops>());
}

}  // namespace graft::openvino
