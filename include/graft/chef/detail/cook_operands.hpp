#pragma once

#include <graft/chef/detail/sparsity.hpp>

namespace graft::chef::detail {

inline void cook_quantization(const Block& operand, Table& tensor) {
  if (operand.has("quant") && operand.has("mx_quant"))
    refuse(operand.block("mx_quant").source, "an operand cannot have both quant and mx_quant");
  if (operand.has("quant")) {
    const Block& quant = operand.block("quant");
    Table& table = tensor.add("quantization");
    for (const char* name : {"min", "max", "scale", "zero_point"})
      table.set_scalars(name, quant.numbers(name));
    table.set("quantized_dimension", quant.number("quantized_dimension"));
  } else if (operand.has("mx_quant")) {
    constexpr Bits mx_quantization = 2;
    tensor.add("quantization")
        .choose("details", mx_quantization)
        .set("axis", operand.block("mx_quant").number("axis"));
  }
}

/// All of a tensor but its data.
inline void cook_tensor(const Block& operand, Table& tensor) {
  tensor.set_bytes("name", operand.text("name"));
  for (const char* name : {"type", "is_variable", "has_rank"}) tensor.set(name, operand.number(name));
  for (const Scalar& extent : operand.block("shape").scalars("dim"))
    if (extent.bits > INT32_MAX)
      refuse(extent.source, "dim ", extent.bits, " is too large; the most is ", INT32_MAX);
  for (const char* name : {"shape", "shape_signature"})
    if (operand.has(name)) tensor.set_scalars(name, operand.block(name).numbers("dim"));
  cook_quantization(operand, tensor);
  if (operand.has("sparsity")) cook_sparsity(operand.block("sparsity"), tensor.add("sparsity"));
}

/// The data of an operand that has a filler. `make_sparse` adds to the tensor.
inline std::string cook_data(const Block& operand, const Filler& filler, std::uint64_t seed, Table& tensor) {
  if (operand.number("make_sparse") == 0) return filler.fill(seed);
  const std::string_view place = operand.place("make_sparse");
  const std::vector<Bits> shape = tensor.scalars("shape");
  if (operand.has("sparsity")) refuse(place, "an operand cannot have both make_sparse and sparsity");
  if (filler.is_raw()) refuse(place, "make_sparse does not work on a bytes filler");
  if (filler.type().element != Element::floating)
    refuse(place, "make_sparse needs FLOAT32 or FLOAT16, not ", filler.type().name);
  if (shape.empty() || product(shape) == 0)
    refuse(place, "make_sparse needs a shape of rank 1 or more, with no dim of 0");
  return sparsify(filler.type(), shape, filler.fill(seed), tensor.add("sparsity"));
}

}  // namespace graft::chef::detail
