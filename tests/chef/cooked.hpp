#pragma once

#include <graft/chef.hpp>
#include <graft/formats/tflite/detail/read_file.hpp>
#include <graft/formats/tflite/detail/write_file.hpp>

#include "support/errors.hpp"

namespace graft::test {

namespace wire = tflite::detail;
using tflite::Format;
using Numbers = std::vector<wire::Bits>;

inline std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A cooked recipe, read back. Its accessors look at the first subgraph.
struct Cooked {
  std::vector<std::byte> bytes;
  wire::File file;

  explicit Cooked(std::vector<std::byte> model)
      : bytes(std::move(model)), file(wire::read_file({text_of(bytes), nullptr})) {}
  explicit Cooked(std::string_view recipe, Format format = Format::tflite)
      : Cooked(chef::cook(recipe, {.format = format})) {}
  Cooked(const Cooked&) = delete;

  const wire::Table& graph() const { return file.model.tables("subgraphs")[0]; }
  const wire::Table& tensor(std::size_t index = 0) const { return graph().tables("tensors")[index]; }
  const wire::Table& operation(std::size_t index = 0) const { return graph().tables("operators")[index]; }
  std::string data(std::size_t index = 0) const {
    return std::string(wire::contents(file.model.tables("buffers")[tensor(index).scalar("buffer")]).view);
  }

  /// For changing what no recipe can say.
  wire::Table& first(const char* list) { return file.model.put("subgraphs").tables[0].put(list).tables[0]; }

  bool survives_uncooking() const {
    const chef::Uncooked back = chef::uncook(bytes);
    return back.losses.empty() && chef::cook(back.recipe, {.format = back.format}) == bytes;
  }
};

inline std::string mistake_in(std::string_view recipe, Format format = Format::tflite) {
  return error_of([&] { chef::cook(recipe, {.format = format}); });
}

inline std::string constant(std::string_view type, std::string_view dims, std::string_view tag,
                            std::string_view args, std::string_view more = "") {
  return detail::cat("operand { name: 'k' type: ", type, " shape { dim: [", dims, "] } filler { tag: '", tag,
                     "' arg: [", args, "] } ", more, " }");
}

template <class T>
std::string bytes_of(std::initializer_list<T> elements) {
  return {reinterpret_cast<const char*>(elements.begin()), elements.size() * sizeof(T)};
}

}  // namespace graft::test
