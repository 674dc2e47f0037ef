#pragma once

// Calls on any element type that take one element at a time: copies, comparisons, casts and sums of integers.

#include <graft/runtime/detail/forms/movement.hpp>
#include <graft/runtime/detail/opencl/kernel_text.hpp>

namespace graft::detail::fast::on_opencl {

/// An operand or a result, and where the walk starts in it.
struct Array {
  std::size_t index;
  std::string_view type;
  Index offset = 0;
};

/// The walk has an array for each of the operands, which `expression` calls a, b and c, and then the result.
inline Launch mapping(KernelText kernel, const Walk& walk, std::span<const Array> operands,
                      const Array& result, std::string_view expression) {
  std::string starts, loads;
  const auto element = [&](const std::string& name, std::size_t array, Index offset) {
    kernel.strides(name + "_strides", walk, array, offset);
    starts += cat("const int ", name, "_row = place_of(at, ", name, "_strides); ");
    const Index stride = walk.column_stride(array);
    return cat(name, "[", name, "_row + column * ",
               stride == 0 || stride == 1 ? cat(stride) : name + "_strides.s1", "]");
  };
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::string name = cat("operand_", i);
    kernel.operand(name, operands[i].index, operands[i].type);
    loads += cat("const ", operands[i].type, " ", std::string(1, "abc"[i]), " = ",
                 element(name, i, operands[i].offset), "; ");
  }
  const std::string store = element("to", operands.size(), result.offset);
  kernel.result("to", result.index, result.type).sizes(walk);
  return kernel.over(walk.all_rows(), walk.columns(),
                     cat("EACH_ROW { const int8 at = coordinates_of(row, sizes); ", starts, "EACH_COLUMN { ",
                         loads, store, " = ", expression, "; } }"));
}

inline MaybeRoutine copying(const Movement& movement, const Request& request, const Target& target,
                            std::vector<Launch> launches = {}) {
  const char* const type = bits_name(request.result());
  for (const Piece& piece : movement) {
    Walk walk(piece.sizes, {piece.from.strides, piece.to.strides});
    // A few columns are too short a loop.
    if (target.facts().is_cpu && walk.columns() <= 4 && walk.rows() > 4) walk.swap_rows_and_columns();
    if (!KernelText::can_follow(walk)) return {};
    launches.push_back(mapping({target, 1}, walk, std::array{Array{piece.operand, type, piece.from.offset}},
                               {piece.result, type, piece.to.offset}, "a"));
  }
  return launches.empty() ? prepare_view() : launching("copy", std::move(launches));
}

/// Fills the result, and copies the operand into it. Without a filler, bytes become `zero`.
inline MaybeRoutine routine_for(const op::Pad& op, const Request& request, const Target& target,
                                std::byte zero = {}) {
  const Value &x = request[0], &y = request.result();
  if (op.mode != op::PadMode::constant || !has_usual_width(x) || !request[1].constant || request[3] ||
      (request[2] && request[2].byte_count() != x.width()))
    return {};
  const Extents pads = request[1].constant.to_vector<std::int64_t>();
  if (std::any_of(pads.begin(), pads.end(), [](Index pad) { return pad < 0; })) return {};
  Layout inside = dense_layout(y);
  for (std::size_t axis = 0; axis < x.extents.size(); ++axis)
    inside.offset += pads.at(axis) * inside.strides[axis];
  const std::array filler{Array{2, bits_name(x)}};
  const Launch filling =
      request[2]
          ? mapping({target, 1}, Walk({y.size()}, {{0}, {1}}), filler, {0, bits_name(x)}, "a")
          : mapping({target, 1}, Walk({y.size()}, {{1}}), {}, {0, bits_name(x)}, cat(static_cast<int>(zero)));
  return copying({{0, 0, x.extents, dense_layout(x), inside}}, request, target, {filling});
}

/// Empty where OpenCL's conversion differs from ONNX's.
inline std::string cast_expression(const Value& from, const Value& to) {
  const ElementType source = from.type.element_type(), target = to.type.element_type();
  if (source == ElementType::boolean || target == ElementType::boolean) return "a != 0";
  return is_floating(source) && !is_floating(target) ? "" : "a";
}

/// In terms of a, b and c, or empty. Sums and products of integers wrap.
inline std::string expression_of(const Request& request) {
  const Node call = request.call;
  if (call.is<op::Cast>()) return cast_expression(request[0], request.result());
  if (call.is<op::Where>()) return "a ? b : c";
  if (call.is<op::Not>()) return "!a";
  if (call.is<op::IsNaN>()) return "a != a";
  if (request.operands.size() != 2) return {};
  if (request[0].type.element_type() == ElementType::boolean) {
    return call.is<op::And>()     ? "a && b"
           : call.is<op::Or>()    ? "a || b"
           : call.is<op::Xor>()   ? "!a != !b"
           : call.is<op::Equal>() ? "!a == !b"
                                  : "";
  }
  if (call.is<op::Equal>()) return "a == b";
  if (call.is<op::Less>()) return "a < b";
  if (call.is<op::LessOrEqual>()) return "a <= b";
  if (call.is<op::Greater>()) return "a > b";
  if (call.is<op::GreaterOrEqual>()) return "a >= b";
  if (request[0].is_f32()) return call.is<op::Pow>() && request[1].is_f32() ? "pow(a, b)" : "";
  if (call.is<op::Min>()) return "min(a, b)";
  if (call.is<op::Max>()) return "max(a, b)";
  const char* sign = call.is<op::Add>() ? "+" : call.is<op::Sub>() ? "-" : call.is<op::Mul>() ? "*" : nullptr;
  const char* wide = request[0].width() == 8 ? "(ulong)" : "(uint)";
  return sign != nullptr ? cat(wide, "a ", sign, " ", wide, "b") : "";
}

/// Halves are only stored, so a Cast is all that they meet.
inline MaybeRoutine half_cast(const Request& request, const Target& target) {
  const bool widens = request[0].type.element_type() == ElementType::f16 && request.result().is_f32();
  if (!widens && (!request[0].is_f32() || request.result().type.element_type() != ElementType::f16))
    return {};
  KernelText kernel(target, 1);
  kernel.operand("from", 0, widens ? "half" : "float").result("to", 0, widens ? "float" : "half");
  const char* body = widens ? "EACH_ROW EACH_COLUMN to[column] = vload_half(column, from);"
                            : "EACH_ROW EACH_COLUMN vstore_half_rte(from[column], column, to);";
  return launching("scalar", {kernel.over(1, request[0].size(), body)});
}

inline MaybeRoutine formula_routine(const Request& request, const Target& target) {
  std::vector<Array> operands;
  operands.reserve(request.operands.size());
  for (const Value& operand : request.operands) operands.push_back({operands.size(), type_name(operand)});
  const auto is_usable = [&](const Value& value) { return can_compute_in(value, target); };
  if (!is_usable(request.result()) || !std::ranges::all_of(request.operands, is_usable))
    return request.call.is<op::Cast>() ? half_cast(request, target) : std::nullopt;
  const std::string expression = expression_of(request);
  if (expression.empty()) return {};
  const Walk walk = broadcasting_walk(request);
  if (!KernelText::can_follow(walk)) return {};
  return launching("scalar",
                   {mapping({target, 1}, walk, operands, {0, type_name(request.result())}, expression)});
}

}  // namespace graft::detail::fast::on_opencl
