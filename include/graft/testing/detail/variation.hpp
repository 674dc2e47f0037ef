#pragma once

#include <graft/ir/any_op.hpp>
#include <graft/testing/detail/choices.hpp>
#include <string_view>

namespace graft::testing::detail {

/// Gives some of a node type's attributes other values, which are likely to suit its first operand. An
/// attribute's name is taken to mean what it does in ONNX.
class Variation {
 public:
  Variation(Choices& choices, Shape operand)
      : choices_(choices), shape_(std::move(operand)), sixths_(choices.one_of<std::size_t>({1, 2, 4})) {}

  template <class Op>
  static AnyOp of(Variation& variation) {
    Op op{};
    if constexpr (ListsAttributes<Op>) Op::attributes(op, variation);
    return op;
  }

  template <class T>
  void operator()(std::string_view name, T& field) {
    const bool is_needed =
        name == "kernel_shape" || name == "to" || name == "equation" || name == "hidden_size";
    if (choices_.below(6) < sixths_ || (is_needed && !choices_.one_in(4))) vary(name, field);
  }

 private:
  std::size_t rank() const { return shape_.dims().size(); }
  std::size_t spatial_rank() const { return std::max<std::size_t>(rank(), 2) - 2; }

  template <class T>
  void vary(std::string_view name, T& field) {
    if constexpr (is_optional<T>) {
      vary(name, field.emplace());
    } else if constexpr (std::is_same_v<T, bool>) {
      field = !field;
    } else if constexpr (std::is_same_v<T, ElementType>) {
      using enum ElementType;
      if (name != "stash_type" && !name.ends_with("precision"))
        field = choices_.one_of({f32, f32, f64, f16, i32, i64, i8, boolean});
    } else if constexpr (std::is_enum_v<T>) {
      // Automatic pads would mostly hide those that are listed.
      if (name != "auto_pad" || choices_.one_in(2))
        field = static_cast<T>(choices_.below(enum_names(field).size()));
    } else if constexpr (std::is_integral_v<T>) {
      field = static_cast<T>(integer_for(name));
    } else if constexpr (std::is_floating_point_v<T>) {
      field = name.starts_with("eps")
                  ? choices_.one_of({0.125F, 1.0F})
                  : choices_.one_of({-0.5F, 0.0F, 1.0F / 6, 0.25F, 0.5F, 1.0F, 1.5F, 2.0F});
    } else if constexpr (std::is_same_v<T, Extents>) {
      field = list_for(name);
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (name == "equation")
        field = choices_.one_of(
            {"ij,jk->ik", "ij->ji", "bij,bkj->bik", "ij,ij->i", "...i,...i->...", "abc,abc->ca"});
    }
  }

  std::int64_t integer_for(std::string_view name) {
    const auto axes = static_cast<std::int64_t>(rank());
    if (name.ends_with("axis")) return choices_.between(-axes, axes - 1);
    if (name == "group")
      return choices_.one_of<std::int64_t>(
          {2, 2, shape_[1].constant().value_or(1), shape_[-1].constant().value_or(1)});
    if (name == "levels") return choices_.one_of<std::int64_t>({2, 255, 256});
    if (name == "hidden_size") return 2;
    if (name.ends_with("_mask")) return choices_.between(0, 3);
    return choices_.one_of<std::int64_t>({-1, 0, 1, 2, 2, 2, 3, 4});
  }

  Extents list_for(std::string_view name) {
    if (name == "kernel_shape") return kernel_ = choices_.list(spatial_rank(), 1, 3);
    if (name == "strides") return strides_ = choices_.list(spatial_rank(), 1, 3);
    if (name == "dilations") return choices_.list(spatial_rank(), 1, 2);
    if (name == "perm") return choices_.axes(rank(), rank());
    if (name.ends_with("axes")) return choices_.axes(rank(), 1 + choices_.below(rank()));
    Extents list(name == "pads" ? 2 * spatial_rank() : spatial_rank());
    for (std::size_t i = 0; i < list.size(); ++i) {
      const std::int64_t stride = strides_.empty() ? 1 : strides_[i % spatial_rank()];
      // Runtimes differ on a window that holds nothing but padding.
      if (name == "pads")
        list[i] = choices_.between(0, kernel_.empty() ? 1 : kernel_[i % spatial_rank()] - 1);
      if (name == "output_padding") list[i] = choices_.between(0, stride - 1);
      if (name == "output_shape")
        list[i] = (shape_[static_cast<std::int64_t>(i) + 2].constant().value_or(1) - 1) * stride + 1;
    }
    return name == "pads" || name.starts_with("output_") ? list : choices_.list(1 + choices_.below(4), 0, 2);
  }

  Choices& choices_;
  Shape shape_;
  /// How likely each attribute is to change.
  std::size_t sixths_;
  Extents kernel_, strides_;
};

}  // namespace graft::testing::detail
