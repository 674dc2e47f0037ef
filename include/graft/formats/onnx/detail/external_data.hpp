#pragma once

// Tensors whose bytes lie in files beside the model.

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <graft/formats/detail/weights_file.hpp>
#include <graft/formats/onnx/detail/fields.hpp>
#include <graft/formats/onnx/detail/wire.hpp>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace graft::onnx::detail {

/// Bytes, and what keeps them alive.
struct SharedBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

inline bool is_external(std::string_view tensor) {
  return integer_field(tensor, TensorField::data_location) == 1;
}

inline void add_entry(Message& out, std::uint32_t number, std::string_view key, std::string_view value) {
  Message entry;
  entry.add_bytes(EntryField::key, key);
  entry.add_bytes(EntryField::value, value);
  out.add_message(number, entry);
}

/// Maps the side files of a model being read, each once.
class ExternalData {
 public:
  /// The path is empty for a model in memory.
  explicit ExternalData(std::filesystem::path model) : model_(std::move(model)) {}

  /// A tensor that states no length takes `default_length` bytes, or else the rest of the file.
  [[gnu::cold]] SharedBytes bytes_of(std::string_view tensor, std::optional<std::size_t> default_length) {
    std::string_view location;
    std::size_t offset = 0;
    std::optional<std::size_t> length = default_length;
    for (const std::string_view entry : repeated_field(tensor, TensorField::external_data)) {
      const std::string_view key = bytes_field(entry, EntryField::key);
      const std::string_view value = bytes_field(entry, EntryField::value);
      if (key == "location") location = value;
      if (key == "offset") offset = parse_size(value);
      if (key == "length" && parse_size(value) != 0) length = parse_size(value);
    }
    const MappedFile& file = open(location);
    if (offset > file.text().size() || length.value_or(0) > file.text().size() - offset)
      fail("its data runs past the end of ", quote(location), ", which may be cut off");
    return {file.text().substr(offset, length.value_or(std::string_view::npos)), file.owner()};
  }

  [[gnu::cold]] std::vector<std::filesystem::path> files() const {
    std::vector<std::filesystem::path> paths;
    paths.reserve(files_.size());
    for (const auto& entry : files_) paths.push_back(folder() / entry.first);
    return paths;
  }

 private:
  static std::size_t parse_size(std::string_view text) {
    std::size_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc() || end != text.data() + text.size())
      fail("its external data has ", quote(text), " for an offset or length");
    return size;
  }

  std::filesystem::path folder() const { return std::filesystem::absolute(model_).parent_path(); }

  [[gnu::cold]] const MappedFile& open(std::string_view location) {
    if (const auto found = files_.find(location); found != files_.end()) return found->second;
    if (model_.empty()) fail("its data is in ", quote(location), ", but the model was not read from a file");
    try {
      return files_.emplace(location, map_weights(model_, location)).first->second;
    } catch (const Error& error) {
      fail("external data ", quote(location), ": ", error.cause());
    }
  }

  std::filesystem::path model_;
  std::map<std::string, MappedFile, std::less<>> files_;
};

/// The side file of a model being written.
class SideFile {
 public:
  explicit SideFile(std::string location) : location_(std::move(location)) {}

  /// Small tensors stay in the model, where other tools' shape inference looks for them.
  static bool takes(std::string_view bytes) { return bytes.size() >= 1024; }

  /// Borrows `bytes`, and gives `tensor` the fields that say where they are.
  void add(std::string_view bytes, Message& tensor) {
    const std::size_t alignment = bytes.size() >= (std::size_t{1} << 20) ? 4096 : 64;
    contents_.append(std::string(-contents_.size() % alignment, '\0'));
    add_entry(tensor, TensorField::external_data, "location", location_);
    add_entry(tensor, TensorField::external_data, "offset", text_of(contents_.size()));
    add_entry(tensor, TensorField::external_data, "length", text_of(bytes.size()));
    tensor.add_integer(TensorField::data_location, 1);
    contents_.borrow(bytes);
  }

  bool empty() const { return contents_.size() == 0; }

  std::vector<std::string_view> pieces() const {
    std::vector<std::string_view> all;
    contents_.for_each_piece([&](std::string_view piece) { all.push_back(piece); });
    return all;
  }

 private:
  std::string location_;
  Message contents_;
};

/// The messages in which a tensor can lie.
enum class Holder : std::uint8_t { none, tensor, sparse, attribute, node, graph, function, training };

inline Holder holder_at(Holder outer, const Field& field) {
  const auto when = [&](std::initializer_list<std::uint32_t> numbers, Holder inner, Holder otherwise = {}) {
    return field.is_any_of(numbers) ? inner : otherwise;
  };
  switch (outer) {
    case Holder::sparse: return when({SparseField::values, SparseField::indices}, Holder::tensor);
    case Holder::attribute:
      return when(
          {AttributeField::tensor, AttributeField::tensors}, Holder::tensor,
          when({AttributeField::graph, AttributeField::graphs}, Holder::graph,
               when({AttributeField::sparse_tensor, AttributeField::sparse_tensors}, Holder::sparse)));
    case Holder::node: return when({NodeField::attribute}, Holder::attribute);
    case Holder::graph:
      return when({GraphField::node}, Holder::node,
                  when({GraphField::initializer}, Holder::tensor,
                       when({GraphField::sparse_initializer}, Holder::sparse)));
    case Holder::function:
      return when({FunctionField::node}, Holder::node,
                  when({FunctionField::default_attribute}, Holder::attribute));
    case Holder::training:
      return when({TrainingField::initialization, TrainingField::algorithm}, Holder::graph);
    default: return Holder::none;
  }
}

/// How deep graphs may lie within one another. Protocol Buffers' own parsers stop at about half of it.
inline constexpr int max_nesting = 64;

inline void check_nesting(int depth) {
  if (depth > max_nesting) fail("graphs are nested more than ", max_nesting, " deep");
}

/// A message that is kept whole, with the external data of its tensors moved into it.
inline Message self_contained(Holder kind, std::string_view message, ExternalData& external, int depth = 0) {
  check_nesting(depth);
  Message out;
  if (kind == Holder::tensor && is_external(message)) {
    out.borrow_except(message, {TensorField::external_data, TensorField::data_location});
    out.add_bytes(TensorField::raw_data, external.bytes_of(message, std::nullopt).bytes);
    return out;
  }
  for (Field field(message); field.next();) {
    const Holder inner = holder_at(kind, field);
    if (inner == Holder::none) {
      out.borrow(field.whole());
    } else {
      out.add_message(field.number(), self_contained(inner, field.bytes(), external,
                                                     depth + (inner == Holder::graph ? 1 : 0)));
    }
  }
  return out;
}

}  // namespace graft::onnx::detail
