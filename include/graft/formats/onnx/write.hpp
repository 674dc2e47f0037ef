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

/// Makes `write` store the inferred type of each value as a `value_info`, for viewers and other tools that do
/// not infer types.
inline void declare_all_types(Model& model) {
  model.user_data().set(detail::DeclaresAllTypes());
  detail::mark_as_changed(model);
}

/// Writes a model at its own opset, whole or not at all; `path` may be the file that it was read from.
/// Weights go to a second file if the model came with external data or is over 2 GB. That is `PATH.data`, or
/// has a name made from its bytes if `PATH.data` holds other bytes. Tensors inside functions and Opaque nodes
/// always stay in the model. Throws an Error that names the file, also for a node that has no row, has a
/// quantised type, or is an Opaque from another format.
///
/// - A model that was built in code is written at opset 18, or the nearest that has all its nodes.
///   `raise_opset` chooses another.
/// - A node that was read is written back even if it oversteps its operator's definition.
/// - Once the model has changed, each declared type that inference contradicts is brought up to date. A
///   `value_info` stays if its value does.
/// - An Identity is added where an output is an input, an earlier output, or a value from outside its body.
/// - Values get names that are unique across all bodies. Only in an unchanged model may two bodies share one.
/// - An optional output that nothing uses is left out, unless runtimes need it.
///
/// For a few calls ONNX's shape inference disagrees with ONNX Runtime, which then loads the file only as long
/// as inference knows too little to try. In a changed model they are written in a way that both agree on:
///
/// - Before opset 22, a pool whose `ceil_mode` would start a window past the input loses `ceil_mode` if no
///   axis needs it. Otherwise it is followed by a Slice that cuts nothing, as is a ConvTranspose with `SAME`
///   and `output_padding`.
/// - The scales of a Resize or Upsample go behind an Identity if size times scale is whole in float but not
///   in double. So does the limit of a float Range whose length depends on rounding.
/// - A Range on lists of one number gets scalars, and a Pad with a matrix of pads gets a list.
/// - A backward Slice to the largest integer goes to the lowest, and a Squeeze loses an empty list of axes.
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
