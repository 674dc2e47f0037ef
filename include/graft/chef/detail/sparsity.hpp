#pragma once

#include <graft/chef/detail/filler.hpp>

namespace graft::chef::detail {

inline constexpr const char* index_vector_names[] = {"array_segments", "array_indices"};

inline void cook_index_vector(const Block& block, const char* name, Table& dimension) {
  const Bits tag = block.number("type");
  if (tag == 0) return;
  Table& vector = dimension.choose(name, tag);
  const Kind kind = vector.field("values").kind;
  for (const Scalar& index : block.scalars("dim"))
    if (kind != Kind::int32 && index.bits >> (8 * wire::size_of(kind)) != 0)
      refuse(index.source, index.bits, " does not fit a ", vector.schema().name);
  vector.set_scalars("values", block.numbers("dim"));
}

inline void cook_sparsity(const Block& block, Table& sparsity) {
  for (const char* name : {"traversal_order", "block_map"})
    sparsity.set_scalars(name, block.block(name).numbers("dim"));
  sparsity.put("dim_metadata");
  for (const Block& given : block.blocks("dim_metadata")) {
    Table& dimension = sparsity.add("dim_metadata");
    for (const char* name : {"format", "dense_size"}) dimension.set(name, given.number(name));
    for (const char* name : index_vector_names) cook_index_vector(given.block(name), name, dimension);
  }
}

/// What `make_sparse` does: gives the non-zero values of dense floats, and describes their rows in
/// `sparsity`. The shape has at least one dimension, and none of 0.
inline std::string sparsify(const TensorType& type, std::span<const Bits> shape, std::string_view dense,
                            Table& sparsity) {
  const std::size_t width = type.bits / 8;
  const Bits ignored_bits = type.bits == 32 ? wire::bits_of(-0.0F) : 0;
  const auto row_length = static_cast<std::size_t>(shape.back());
  std::string values;
  std::vector<Bits> segments{0};
  std::vector<Bits> indices;
  for (std::size_t i = 0; i < dense.size() / width; ++i) {
    if ((load_element(type, dense, i) & ~ignored_bits) != 0) {
      values += dense.substr(i * width, width);
      indices.push_back(static_cast<Bits>(i % row_length));
    }
    if ((i + 1) % row_length == 0) segments.push_back(static_cast<Bits>(indices.size()));
  }
  std::vector<Bits> order;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    order.push_back(static_cast<Bits>(axis));
    if (axis + 1 < shape.size()) sparsity.add("dim_metadata").set("dense_size", shape[axis]);
  }
  sparsity.set_scalars("traversal_order", order);
  sparsity.set_scalars("block_map", {});
  constexpr Bits int32_vector = 1;
  Table& last = sparsity.add("dim_metadata");
  last.set("format", sparse_csr);
  last.choose("array_segments", int32_vector).set_scalars("values", segments);
  last.choose("array_indices", int32_vector).set_scalars("values", indices);
  return values;
}

/// Whether two tables of one schema read alike, taking an absent field as an empty or default one.
/// The dense data from which `sparsify` gives exactly these values and this table, if there is any.
inline std::optional<std::string> densify(const TensorType& type, std::span<const Bits> shape,
                                          std::string_view values, const Table& sparsity) {
  constexpr std::size_t most_worth_printing = std::size_t{1} << 22;
  const std::size_t count = product(shape);
  const auto dimensions = sparsity.tables("dim_metadata");
  if (type.element != Element::floating || shape.empty() || count == 0 || count > most_worth_printing ||
      dimensions.empty())
    return std::nullopt;
  const Table* segment_table = dimensions.back().child("array_segments");
  const Table* index_table = dimensions.back().child("array_indices");
  if (segment_table == nullptr || index_table == nullptr) return std::nullopt;
  const std::vector<Bits> segments = segment_table->scalars("values");
  const std::vector<Bits> indices = index_table->scalars("values");
  if (values.size() != type.byte_count(indices.size())) return std::nullopt;

  std::string dense(type.byte_count(count), '\0');
  std::size_t row = 0;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    while (row + 1 < segments.size() && segments[row + 1] <= static_cast<Bits>(i)) ++row;
    const std::size_t position =
        row * static_cast<std::size_t>(shape.back()) + static_cast<std::size_t>(indices[i]);
    if (position < count) store_element(type, dense, position, load_element(type, values, i));
  }
  Table again(sparsity.schema());
  if (sparsify(type, shape, dense, again) != values || !say_the_same(again, sparsity)) return std::nullopt;
  return dense;
}

}  // namespace graft::chef::detail
