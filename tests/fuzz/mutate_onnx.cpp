#include <bit>
#include <graft/formats/onnx/detail/fields.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "mutation.hpp"

namespace {

using Wire = protozero::pbf_wire_type;

/// A field of a message. With no schema at hand, any bytes that parse are taken as a message.
struct Part {
  std::uint32_t number = 0;
  Wire wire = Wire::length_delimited;
  std::uint64_t scalar = 0;
  std::string bytes = {};
  std::vector<Part> parts = {};
};

void split(Part& message, int depth) try {
  const bool is_name =
      std::all_of(message.bytes.begin(), message.bytes.end(), [](char c) { return c >= ' '; });
  std::vector<Part> parts;
  for (protozero::pbf_reader reader(message.bytes); !is_name && depth < 16 && reader.next();) {
    Part& part = parts.emplace_back(Part{reader.tag(), reader.wire_type()});
    if (part.wire == Wire::fixed64) return;
    if (part.wire == Wire::varint) part.scalar = reader.get_uint64();
    if (part.wire == Wire::fixed32) part.scalar = reader.get_fixed32();
    if (part.wire == Wire::length_delimited) part.bytes = reader.get_bytes();
    split(part, depth + 1);
  }
  if (!parts.empty()) message.bytes.clear();
  message.parts = std::move(parts);
} catch (const protozero::exception&) {
  return;
}

/// If this is a small tensor, gives it as many bytes as its dims ask for.
void fit_data(Part& tensor) {
  using Field = graft::onnx::detail::TensorField;
  static constexpr double widths[] = {0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 8, 16, 2};
  double size = 1;
  for (Part& part : tensor.parts) {
    if (part.wire == Wire::varint && part.number == Field::dims) size *= static_cast<double>(part.scalar);
    if (part.wire == Wire::varint && part.number == Field::data_type)
      size *= part.scalar < std::size(widths) ? widths[part.scalar] : 1;
    if (part.number == Field::raw_data && part.parts.empty() && size <= 2048)
      part.bytes.resize(static_cast<std::size_t>(size));
  }
}

std::string joined(Part& message, bool fits_data) {
  if (fits_data) fit_data(message);
  std::string bytes = message.bytes;
  protozero::pbf_writer writer(bytes);
  for (Part& part : message.parts) {
    if (part.wire == Wire::varint) writer.add_uint64(part.number, part.scalar);
    if (part.wire == Wire::fixed32) writer.add_fixed32(part.number, static_cast<std::uint32_t>(part.scalar));
    if (part.wire == Wire::length_delimited) writer.add_bytes(part.number, joined(part, fits_data));
  }
  return bytes;
}

/// Each field's message and index there, by the numbers that lead to it.
using Places = std::map<std::string, std::vector<std::pair<Part*, std::size_t>>>;

void collect(Part& message, const std::string& path, Places& places) {
  for (std::size_t i = 0; i < message.parts.size(); ++i) {
    const std::string inner = path + static_cast<char>(message.parts[i].number);
    places[inner].emplace_back(&message, i);
    collect(message.parts[i], inner, places);
  }
}

void change_field(std::string& bytes, fuzz::Dice& dice) {
  static fuzz::Pool<Part> pool;
  Part model{.bytes = bytes};
  split(model, 0);
  Places all;
  collect(model, "", all);
  if (all.empty()) return;
  const auto& [path, places] = dice.any_of(all);
  const auto [message, index] = dice.any_of(places);
  const auto [other_message, other_index] = dice.any_of(places);
  const auto place = message->parts.begin() + static_cast<long>(index);
  Part other = dice.one_in(3) ? other_message->parts[other_index] : pool.exchange(path, *place, dice);
  if (dice.one_in(6)) {
    dice.one_in(2) ? message->parts.erase(place) : message->parts.insert(place, std::move(other));
  } else if (place->wire == Wire::varint && !dice.one_in(4)) {
    place->scalar = static_cast<std::uint64_t>(dice.integer());
  } else if (place->wire == Wire::fixed32) {
    place->scalar = std::bit_cast<std::uint32_t>(dice.real());
  } else if (place->number == graft::onnx::detail::TensorField::raw_data) {
    dice.change_element(place->bytes);
  } else {
    *place = std::move(other);
  }
  bytes = joined(model, !dice.one_in(8));
}

}  // namespace

extern "C" std::size_t mutate_onnx(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  return fuzz::mutate(data, size, room, seed, change_field);
}
