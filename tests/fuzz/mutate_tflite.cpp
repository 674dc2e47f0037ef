#include <graft/formats/tflite/detail/check_indices.hpp>
#include <graft/formats/tflite/detail/read_file.hpp>
#include <graft/formats/tflite/detail/write_file.hpp>

#include "harness.hpp"
#include "mutation.hpp"

namespace {

namespace wire = graft::tflite::detail;

/// The tables that have each field, or could have it.
using Holders = std::map<std::string, std::vector<std::pair<wire::Table*, const wire::Field*>>>;

void collect(wire::Table& table, Holders& holders) {
  const bool is_options = table.schema().name.ends_with("Options");
  for (const wire::Field& field : table.schema().fields()) {
    const bool is_there = field.kind != wire::Kind::foreign && table.has(field.name);
    const bool may_be_added =
        is_options || field.name.starts_with("shape") || field.name == "type" || field.name == "is_variable";
    if (field.kind == wire::Kind::string || (!is_there && !may_be_added)) continue;
    holders[graft::detail::cat(table.schema().name, field.name)].emplace_back(&table, &field);
    if (!is_there) continue;
    for (wire::Table& child : table.put(field).tables) collect(child, holders);
  }
}

void change_list(auto& list, const auto& element, fuzz::Dice& dice) {
  const auto place = list.begin() + static_cast<long>(dice.below(list.size() + 1));
  if (place == list.end() || dice.one_in(8)) {
    list.insert(place, element);
  } else if (dice.one_in(6)) {
    list.erase(place);
  } else {
    *place = element;
  }
}

void change_value(wire::Table& table, const wire::Field& field, fuzz::Dice& dice) {
  const wire::Bits number = field.kind == wire::Kind::float32 ? wire::bits_of(dice.real()) : dice.integer();
  wire::Value& value = table.put(field);
  if (field.name.ends_with("builtin_code")) {
    wire::set_builtin_code(table, wire::first_operator_code + static_cast<wire::Bits>(dice.below(170)));
  } else if (field.is_scalar()) {
    value.bits = number;
  } else if (!value.tables.empty()) {
    if (field.is_vector) change_list(value.tables, wire::Table(dice.any_of(value.tables)), dice);
  } else if (field.kind == wire::Kind::uint8) {
    std::string bytes(value.bytes.view);
    dice.change_element(bytes);
    table.set_bytes(field.name, bytes);
  } else if (field.kind != wire::Kind::table) {
    std::vector<wire::Bits> list = table.scalars(field.name);
    change_list(list, number, dice);
    table.set_scalars(field.name, list);
  }
}

/// Gives each small constant as many bytes as its shape asks for.
void fit_data(wire::Table& model) {
  static constexpr double widths[] = {4, 2, 4, 1, 8, 4, 1, 2, 8, 1, 8};
  std::vector<wire::Table>& buffers = model.put("buffers").tables;
  for (const wire::Table& subgraph : model.tables("subgraphs")) {
    for (const wire::Table& tensor : subgraph.tables("tensors")) {
      const auto type = static_cast<std::size_t>(tensor.scalar("type"));
      const auto buffer = static_cast<std::size_t>(tensor.scalar("buffer"));
      if (type >= std::size(widths) || buffer >= buffers.size() || tensor.has("sparsity")) continue;
      double size = widths[type];
      for (const wire::Bits extent : tensor.scalars("shape")) size *= static_cast<double>(extent);
      std::string bytes(buffers[buffer].bytes("data"));
      if (bytes.empty() || !(size >= 0 && size <= 2048)) continue;
      bytes.resize(static_cast<std::size_t>(size));
      buffers[buffer].set_bytes("data", bytes);
    }
  }
}

void change_field(std::string& bytes, fuzz::Dice& dice) {
  fuzz::accepts([&] {
    wire::File file = wire::read_file(wire::Bytes::own(bytes));
    Holders all;
    collect(file.model, all);
    if (all.empty()) return;
    const auto [table, field] = dice.any_of(dice.any_of(all).second);
    change_value(*table, *field, dice);
    if (!dice.one_in(8)) fit_data(file.model);
    wire::check_indices(file.model);  // the writer relies on them
    const std::vector<std::byte> changed = wire::to_bytes(file);
    bytes.assign(reinterpret_cast<const char*>(changed.data()), changed.size());
  });
}

}  // namespace

extern "C" std::size_t mutate_tflite(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  return fuzz::mutate(data, size, room, seed, change_field);
}
