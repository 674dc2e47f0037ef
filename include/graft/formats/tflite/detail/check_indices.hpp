#pragma once

#include <graft/formats/tflite/detail/file.hpp>

namespace graft::tflite::detail {

inline void check_index(Bits index, std::size_t count, const char* user, std::size_t user_index,
                        const char* what) {
  if (index < 0 || static_cast<std::size_t>(index) >= count)
    fail(user, " ", user_index, " refers to ", what, " ", index, ", but there are only ", count);
}

inline void check_tensor_indices(const Table& owner, std::initializer_list<const char*> lists,
                                 std::size_t count, const char* user, std::size_t user_index) {
  for (const char* list : lists)
    for (const Bits index : owner.scalars(list))
      if (index != -1) check_index(index, count, user, user_index, "tensor");
}

inline void check_buffer_indices(std::span<const Table> users, std::size_t count, const char* user) {
  for (std::size_t i = 0; i < users.size(); ++i)
    if (const Bits buffer = users[i].scalar("buffer"); buffer != 0)
      check_index(buffer, count, user, i, "buffer");
}

/// After this, indices of operator codes are in range, those of tensors in lists too unless -1, and those of
/// buffers unless 0. Indices in options and signatures are not looked at.
inline void check_indices(const Table& model) {
  const std::size_t buffer_count = model.tables("buffers").size();
  check_buffer_indices(model.tables("metadata"), buffer_count, "metadata entry");
  const auto graphs = model.tables("subgraphs");
  for (std::size_t number = 0; number < graphs.size(); ++number) {
    const auto tensors = graphs[number].tables("tensors");
    const auto operators = graphs[number].tables("operators");
    check_tensor_indices(graphs[number], {"inputs", "outputs"}, tensors.size(), "subgraph", number);
    try {
      check_buffer_indices(tensors, buffer_count, "tensor");
      for (std::size_t i = 0; i < operators.size(); ++i) {
        check_index(operators[i].scalar("opcode_index"), model.tables("operator_codes").size(), "operator", i,
                    "operator code");
        check_tensor_indices(operators[i], {"inputs", "outputs", "intermediates"}, tensors.size(), "operator",
                             i);
      }
    } catch (const Error& error) {
      throw error.within(cat("subgraph ", number));
    }
  }
}

}  // namespace graft::tflite::detail
