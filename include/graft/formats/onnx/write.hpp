#pragma once

#include <filesystem>
#include <graft/formats/onnx/detail/disputed_sizes.hpp>
#include <graft/formats/onnx/detail/operator_counter.hpp>
#include <graft/formats/onnx/detail/saving.hpp>
#include <graft/formats/onnx/detail/standard_rows.hpp>
#include <graft/formats/operator_counts.hpp>
#include <vector>

namespace graft::onnx {
namespace detail {

inline void write_file(const Model& model, const OperatorTable& table,
                       const std::filesystem::path& path) try {
  save(*Undisputed(model, table), table, path);
} catch (const Error& error) {
  if (is_placed_at(error, path)) throw;
  throw error.within(path.string());
} catch (const protozero::exception&) {
  fail_damaged();
}

inline std::vector<std::byte> write_bytes(const Model& model, const OperatorTable& table) try {
  const Undisputed written(model, table);
  const EncodedModel encoded(*written, table, nullptr);
  check_size(encoded, ": write it to a file");
  std::vector<std::byte> bytes;
  bytes.reserve(encoded.size());
  encoded.for_each_piece([&](std::string_view piece) {
    const auto more = std::as_bytes(std::span(piece));
    bytes.insert(bytes.end(), more.begin(), more.end());
  });
  return bytes;
} catch (const protozero::exception&) {
  fail_damaged();
}

inline OperatorCounts operators_in(const Model& model, const OperatorTable& table) {
  return OperatorCounter(*Undisputed(model, table), table).counts();
}

}  // namespace detail

/// From now on the model is written with the inferred type of each value, for viewers and tools that do not
/// infer.
inline void declare_all_types(Model& model) {
  model.user_data().set(detail::DeclaresAllTypes());
  detail::mark_as_changed(model);
}

/// Writes a model at its own opset, whole or not at all; `path` may be the file that it was read from.
/// Weights go to a side file if the model came with external data or is over 2 GB: PATH.data, or a name made
/// from their bytes if that file holds others. Throws an Error placed at the path.
template <class Ops = op::All>
void write(const Model& model, const std::filesystem::path& path) {
  detail::write_file(model, detail::table_of<Ops>(), path);
}

/// The bytes of a file that holds the model and all its weights.
template <class Ops = op::All>
std::vector<std::byte> to_bytes(const Model& model) {
  return detail::write_bytes(model, detail::table_of<Ops>());
}

/// The nodes that `write` would put in the file, those of bodies included. An operator outside the standard
/// domain is "domain.Name".
template <class Ops = op::All>
OperatorCounts count_operators(const Model& model) {
  return detail::operators_in(model, detail::table_of<Ops>());
}

}  // namespace graft::onnx
