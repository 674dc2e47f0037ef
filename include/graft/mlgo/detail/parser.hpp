#pragma once

// The grammar. The same code runs in the compiler and at run time.

#include <cstddef>
#include <graft/mlgo/detail/diagnosis.hpp>
#include <graft/mlgo/detail/field_reader.hpp>
#include <graft/mlgo/detail/tree_linker.hpp>
#include <graft/mlgo/table.hpp>
#include <string_view>
#include <vector>

namespace graft::mlgo::detail {

inline constexpr std::size_t max_trees = 100;
inline constexpr std::size_t max_nodes_per_tree = 100000;

struct ParsedTree {
  /// Its `nodes` are unset, and its `device` points into the text.
  Tree row;
  Position position;
  std::vector<Node> nodes;
};

struct ParsedTable {
  Header header;
  std::vector<ParsedTree> trees;
  Diagnosis diagnosis;
};

class Parser {
 public:
  constexpr Parser(std::string_view text, Mode mode, ParsedTable& table)
      : fields_(text, mode, table.diagnosis), table_(table), diagnosis_(table.diagnosis) {}

  constexpr void read_file() {
    read_header();
    fields_.expect("<heuristics-table>");
    while (!diagnosis_.failed() && !fields_.accept("</heuristics-table>")) read_row();
    while (!diagnosis_.failed() && fields_.next().kind != TokenKind::end) read_body();
    for (const ParsedTree& tree : table_.trees) {
      if (tree.nodes.empty())
        diagnosis_.report(Fault::missing_tree, tree.position, "tree ", tree.row.id, " has a row but no body");
    }
  }

 private:
  constexpr void read_header() {
    fields_.expect("<header>");
    fields_.expect("gemm-version");
    fields_.expect("[");
    for (std::uint32_t& number : table_.header.version) number = fields_.integer("the three-part version");
    fields_.expect("]");
    fields_.expect("ip-type");
    table_.header.ip_type = fields_.keyword<IpType>();
    fields_.expect("</header>");
  }

  constexpr void read_row() {
    const Position position = fields_.next().position;
    if (fields_.next().kind != TokenKind::integer) fields_.unexpected("a tree id or '</heuristics-table>'");
    const Tree row{.id = fields_.integer("the tree id"),
                   .device = fields_.word("a device name that starts with no digit or point"),
                   .cores = fields_.integer("the core count"),
                   .data_type = fields_.keyword<DataType>(),
                   .priority = fields_.keyword<Priority>(),
                   .behavior = fields_.keyword<Behavior>(),
                   .type = fields_.keyword<TreeType>()};
    fields_.expect("[");
    while (!diagnosis_.failed() && !fields_.accept("]")) fields_.word("a variable's name or ']'");
    check_new_row(row, position);
    table_.trees.push_back({row, position, {}});
  }

  constexpr void check_new_row(const Tree& row, Position position) {
    if (table_.trees.size() == max_trees)
      diagnosis_.report(Fault::too_many_trees, position, "a table holds at most ", max_trees, " trees");
    for (const ParsedTree& other : table_.trees) {
      if (other.row.id == row.id)
        diagnosis_.report(Fault::duplicate_tree_id, position, "there is already a tree ", row.id);
      if (other.row.type == row.type && other.row.data_type == row.data_type &&
          other.row.device == row.device)
        diagnosis_.report(Fault::duplicate_key, position, "tree ", row.id,
                          " has the same device, data type and heuristic type as tree ", other.row.id);
    }
  }

  constexpr void read_body() {
    const Position position = fields_.next().position;
    if (!fields_.accept("<heuristic")) fields_.unexpected("'<heuristic,' or the end of the text");
    const std::uint32_t id = fields_.integer("the tree id");
    fields_.expect(">");
    for (ParsedTree& tree : table_.trees) {
      if (tree.row.id == id) return read_nodes(tree, position);
    }
    diagnosis_.report(Fault::undeclared_tree, position, "tree ", id, " has no row in the table");
  }

  constexpr void read_nodes(ParsedTree& tree, Position body) {
    // A second body for one id adds to the first.
    std::vector<WrittenNode> written;
    for (Node node : tree.nodes) {
      if (!node.is_leaf) {
        node.if_true = tree.nodes[node.if_true].id;
        node.if_false = tree.nodes[node.if_false].id;
      }
      written.push_back({node, body});
    }
    while (!diagnosis_.failed() && !fields_.accept("</heuristic>")) {
      const Position position = fields_.next().position;
      written.push_back({read_node(tree.row), position});
      if (written.size() > max_nodes_per_tree)
        diagnosis_.report(Fault::too_many_nodes, position, "a tree holds at most ", max_nodes_per_tree,
                          " nodes");
    }
    tree.nodes = TreeLinker(tree.row.id, written, diagnosis_).link(body);
  }

  constexpr Node read_node(const Tree& row) {
    if (fields_.accept("b")) return read_branch();
    if (!fields_.accept("l")) fields_.unexpected("'b', 'l' or '</heuristic>'");
    const std::uint32_t id = fields_.integer("the node id");
    const Position position = fields_.next().position;
    if (const auto type = fields_.keyword<TreeType>(); type != row.type)
      diagnosis_.report(Fault::leaf_type_mismatch, position, "a ", to_string(type), " leaf in tree ", row.id,
                        ", whose row says ", to_string(row.type));
    if (row.type == TreeType::gemm_type) return {.id = id, .answer = {.family = fields_.keyword<Family>()}};
    return {.id = id, .answer = read_config(row.type)};
  }

  constexpr Node read_branch() {
    Node node{.id = fields_.integer("the node id"), .is_leaf = false};
    fields_.expect("var");
    node.condition.feature = fields_.keyword<Feature>();
    node.condition.comparison = fields_.keyword<Comparison>();
    fields_.expect("num");
    node.condition.threshold = fields_.threshold();
    node.if_true = fields_.integer("the node taken when true");
    node.if_false = fields_.integer("the node taken when false");
    return node;
  }

  constexpr Answer read_config(TreeType type) {
    Answer config{.type = type, .family = static_cast<Family>(static_cast<int>(type) - 1)};
    const bool packs_lhs = config.family == Family::reshaped;
    fields_.expect("[");
    config.m0 = fields_.integer("m0");
    config.n0 = fields_.integer("n0");
    config.k0 = fields_.integer("k0");
    if (config.family == Family::work_group) {
      config.v0 = fields_.integer("v0");
      config.h0 = fields_.integer("h0");
    } else if (config.family != Family::native) {
      if (packs_lhs) config.v0 = fields_.integer("v0");
      config.h0 = fields_.integer("h0");
      if (packs_lhs) config.interleave_lhs = fields_.flag("interleave_lhs");
      config.interleave_rhs = fields_.flag("interleave_rhs");
      config.transpose_rhs = fields_.flag("transpose_rhs");
      config.export_cl_image = fields_.flag("export_cl_image");
    }
    fields_.expect("]");
    return config;
  }

  FieldReader fields_;
  ParsedTable& table_;
  Diagnosis& diagnosis_;
};

}  // namespace graft::mlgo::detail
