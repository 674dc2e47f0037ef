#pragma once

// ONNX Runtime's weights of 2, 4 and 8 bits, in blocks along each row. The earliest has a byte's low bits.

#include <graft/eval/detail/unpack.hpp>
#include <graft/legalize/detail/definitions/unknown_call.hpp>

namespace graft::legal::detail {

/// Marks a DequantizeLinear whose file lets the other factor of its product be rounded to 8 bits.
struct MayRoundInput {};

inline std::int64_t packed_bits(UnknownCall& call) {
  const std::int64_t bits = call.count("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) undefined("with attribute 'bits' = ", bits);
  return bits;
}

inline Tensor blocks_of_columns(std::int64_t columns, std::int64_t block_size) {
  Extents blocks = first_places(columns);
  for (std::int64_t& block : blocks) block /= block_size;
  return ints(blocks);
}

/// The first `columns` fields of each row, as u4 or u8. They share the constant's bytes if they can.
inline Tensor packed_matrix(Node bytes, std::int64_t bits, std::int64_t rows, std::int64_t columns,
                            std::int64_t stride) {
  const auto packed = bytes.as<Constant>();
  if (!packed || packed->element_type() != ElementType::u8 ||
      std::ssize(*packed) != rows * (stride * bits / 8))
    undefined("with weights that are no constant bytes of its sizes");
  const ElementType type = bits == 8 ? ElementType::u8 : ElementType::u4;
  const std::span from = packed->bytes();
  if (bits == bit_width(type) && stride == columns)
    return Tensor::share(type, {rows, columns}, from, packed->owner());
  return Tensor::generate_bytes(type, {rows, columns}, [&](std::span<std::byte> to) {
    std::fill(to.begin(), to.end(), std::byte{});
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const std::int64_t source = (i / columns * stride + i % columns) * bits, target = i * bit_width(type);
      const std::byte field =
          from.begin()[source / 8] >> source % 8 & static_cast<std::byte>((1 << bits) - 1);
      to.begin()[target / 8] |= field << target % 8;
    }
  });
}

inline Results mat_mul_n_bits(Builder& b, UnknownCall& call) {
  call.expect("weight_prepacked", 0);
  const std::int64_t n = call.count("N"), k = call.count("K"), block_size = call.count("block_size"),
                     bits = packed_bits(call), blocks = (k + block_size - 1) / block_size,
                     per_byte = 8 / bits;
  if (block_size % 16 != 0) undefined("with attribute 'block_size' = ", block_size);
  const Tensor levels = packed_matrix(call[1], bits, n, k, blocks * block_size);
  const Node scales = reshaped(b, call[2], {n, blocks}), given = call.optional(3);
  const bool has_real_zeros = given && is_floating(given.element_type());
  Node zeros;
  if (!given) {
    const auto middle = static_cast<std::byte>(bits == 8 ? 0x80 : 0x11 << (bits - 1));
    zeros =
        b.constant(Tensor::generate_bytes(levels.element_type(), {n, blocks}, [&](std::span<std::byte> to) {
          std::fill(to.begin(), to.end(), middle);
        }));
  } else if (!has_real_zeros) {
    zeros = b.constant(packed_matrix(given, bits, n, blocks, (blocks + per_byte - 1) / per_byte * per_byte));
  }
  Node weights = b.call(op::DequantizeLinear{1, block_size}, levels, scales, zeros);
  if (call.integer("accuracy_level") == 4) weights.set_user_data(MayRoundInput());
  if (has_real_zeros) {
    const Node offsets = b.call<op::Mul>(reshaped(b, given, {n, blocks}), scales);
    weights = b.call<op::Sub>(weights, b.call(op::Gather{1}, offsets, blocks_of_columns(k, block_size)));
  }
  return {plus(b, b.call<op::MatMul>(call[0], b.call(op::Transpose{{1, 0}}, weights)), call.optional(5))};
}

/// The fields of the bytes along the last axis, as reals. Each byte is looked up in a table.
inline Node unpacked_fields(Builder& b, Node bytes, std::int64_t bits, bool is_signed, ElementType type) {
  const std::int64_t per_byte = 8 / bits, sign = is_signed ? 1 << (bits - 1) : 0;
  Extents fields;
  for (std::int64_t i = 0; i < 256 * per_byte; ++i)
    fields.push_back((((i / per_byte >> i % per_byte * bits) & ((1 << bits) - 1)) ^ sign) - sign);
  Extents sizes(known_rank(bytes), 0);
  sizes.back() = static_size(bytes, -1) * per_byte;
  const Tensor table = cast(ints(fields).reshaped({256, per_byte}), type);
  return b.call<op::Reshape>(b.call<op::Gather>(table, in_type(b, bytes, ElementType::i32)), ints(sizes));
}

/// Only the rows that are picked are widened.
inline Results gather_block_quantized(Builder& b, UnknownCall& call) {
  if (normalize_axis(call.integer("gather_axis"), 2) != 0 ||
      normalize_axis(call.integer("quantize_axis", 1), 2) != 1)
    undefined("along other axes than a table's");
  Node table = call.of_rank(0, 2), zeros = call.optional(3);
  const ElementType stored = table.element_type(), type = call[2].element_type();
  const bool has_nibbles = stored == ElementType::i4 || stored == ElementType::u4;
  const std::int64_t given_bits = packed_bits(call), bits = has_nibbles ? 4 : given_bits;
  if (const auto nibbles = table.as<Constant>(); has_nibbles && nibbles && static_size(table, 1) % 2 == 0) {
    const Extents sizes{nibbles->extents()[0], nibbles->extents()[1] / 2};
    table = b.constant(Tensor::share(ElementType::u8, sizes, nibbles->bytes(), nibbles->owner()));
  }
  if (table.element_type() != ElementType::u8 || (has_nibbles && zeros && !zeros.is<Constant>()))
    undefined("on a table of ", table.type());
  const auto picked = [&](Node rows) -> Node { return b.call<op::Gather>(rows, call[1]); };
  Node steps = unpacked_fields(b, picked(table), bits, stored == ElementType::i4, type);
  const Tensor blocks = blocks_of_columns(static_size(steps, -1), call.count("block_size", 128));
  if (zeros) {
    zeros = has_nibbles ? in_type(b, picked(b.constant(unpacked_integers(*zeros.as<Constant>()))), type)
                        : unpacked_fields(b, picked(zeros), bits, false, type);
    steps = b.call<op::Sub>(steps, b.call(op::Gather{-1}, zeros, blocks));
  } else if (!has_nibbles) {
    steps = b.call<op::Sub>(steps, 1 << (bits - 1));
  }
  return {b.call<op::Mul>(steps, b.call(op::Gather{-1}, picked(call[2]), blocks))};
}

inline constexpr Definition small_weight_definitions[] = {
    {microsoft, "MatMulNBits", mat_mul_n_bits},
    {microsoft, "GatherBlockQuantized", gather_block_quantized},
};

}  // namespace graft::legal::detail
