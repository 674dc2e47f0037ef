#pragma once

// Which fields a recipe may have, and where.

#include <graft/chef/detail/keywords.hpp>

namespace graft::chef::detail {

/// A recipe field. A block has the kind `table`, and rules for what is in it.
struct Rule {
  std::string_view name;
  Kind kind = Kind::table;
  bool is_repeated = false;
  Names names = Names::none;
  std::string_view alias = {};
  std::vector<Rule> children = {};

  const Rule* child(std::string_view wanted) const {
    for (const Rule& rule : children)
      if (rule.name == wanted || rule.alias == wanted) return &rule;
    return nullptr;
  }

  Rule& one(std::string_view field, Kind field_kind, Names field_names = Names::none) {
    children.push_back({field, field_kind, false, field_names});
    return *this;
  }

  Rule& many(std::string_view field, Kind field_kind) {
    children.push_back({field, field_kind, true});
    return *this;
  }

  /// Gives the new block, until another field is added here.
  Rule& block(std::string_view field) { return one(field, Kind::table).children.back(); }
  Rule& blocks(std::string_view field) { return many(field, Kind::table).children.back(); }
};

inline void describe_sparsity(Rule& sparsity) {
  sparsity.block("traversal_order").many("dim", Kind::int32);
  sparsity.block("block_map").many("dim", Kind::int32);
  Rule& dimension = sparsity.blocks("dim_metadata");
  dimension.one("format", Kind::int8, Names::dimension_type).one("dense_size", Kind::int32);
  for (const char* name : {"array_segments", "array_indices"})
    dimension.block(name).many("dim", Kind::int32).one("type", Kind::int8, Names::index_type);
}

inline void describe_operand(Rule& operand, Format format) {
  operand.one("name", Kind::string).one("type", Kind::int8, Names::tensor_type);
  for (const char* name : {"make_sparse", "is_variable", "has_rank"}) operand.one(name, Kind::boolean);
  operand.block("shape").many("dim", Kind::uint32);
  operand.block("shape_signature").many("dim", Kind::int32);
  operand.block("filler").one("tag", Kind::string).many("arg", Kind::string);
  Rule& quant = operand.block("quant");
  for (const char* name : {"min", "max", "scale"}) quant.many(name, Kind::float32);
  quant.many("zero_point", Kind::int64).one("quantized_dimension", Kind::int32);
  describe_sparsity(operand.block("sparsity"));
  if (format == Format::circle) operand.block("mx_quant").one("axis", Kind::int32);
}

/// Chefs may share a block.
inline void describe_options(Rule& operation, const Row& row, Format format) {
  auto& blocks = operation.children;
  const auto known =
      std::find_if(blocks.begin(), blocks.end(), [&](const Rule& rule) { return rule.name == row.block; });
  Rule& block = known != blocks.end() ? *known : operation.block(row.block);
  for (const Field* field : recipe_fields(row)) {
    const Rule* same = block.child(field->recipe_name);
    if (block.kind != Kind::table ||
        (same != nullptr && (same->kind != field->kind || same->names != field->names)))
      fail("chef ", quote(row.name), " gives ", row.block, " another meaning than it already has");
    if (same == nullptr)
      block.children.push_back(
          {field->recipe_name, field->kind, field->is_vector, field->names, recipe_name(*field, format)});
  }
}

inline void describe_graph(Rule& graph, std::span<const Row> rows, Format format) {
  graph.one("name", Kind::string).many("input", Kind::string).many("output", Kind::string);
  describe_operand(graph.blocks("operand"), format);
  Rule& operation = graph.blocks("operation").one("version", Kind::int32).one("options_type", Kind::uint8);
  for (const char* name : {"type", "custom_code", "custom_options"}) operation.one(name, Kind::string);
  for (const char* name : {"input", "output", "intermediate"}) operation.many(name, Kind::string);
  for (const Row& row : rows)
    if (row.serves(format) && !row.block.empty()) describe_options(operation, row, format);
}

inline Rule recipe_grammar(std::span<const Row> rows, Format format) {
  Rule recipe;
  describe_graph(recipe, rows, format);
  describe_graph(recipe.blocks("graph"), rows, format);
  recipe.one("version", Kind::uint32).one("ext_offset", Kind::boolean);
  recipe.blocks("metadata").one("name", Kind::string).one("data", Kind::string);
  Rule& signature =
      recipe.blocks("signature_def").one("signature_key", Kind::string).one("subgraph_index", Kind::uint32);
  for (const char* name : {"inputs", "outputs"})
    signature.blocks(name)
        .one("name", Kind::string)
        .one("tensor", Kind::string)
        .one("tensor_index", Kind::uint32);
  return recipe;
}

}  // namespace graft::chef::detail
