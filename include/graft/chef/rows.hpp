#pragma once

// What a list of chefs is made of.

#include <graft/chef/detail/row.hpp>
#include <graft/core/fixed_string.hpp>

namespace graft::chef {

/// The chef for `type: "Type"`, which cooks to the schema's `Operator` with the options table `Options`. A
/// recipe gives that table's fields in `Block`. A name that the schema lacks does not compile.
template <FixedString Type, FixedString Operator, FixedString Options = "", FixedString Block = "">
struct Builtin {
  static constexpr detail::Row row =
      detail::builtin_row(Type.view(), Operator.view(), Options.view(), Block.view());
};

/// The chef for `type: "Custom" custom_code: "Code"`. Its options are a FlexBuffer map with one entry for
/// each Flag, Integer, Real or Fixed, which a recipe sets in `Block`.
template <FixedString Code, FixedString Block = "", class... Entries>
struct Custom {
  static constexpr std::array<detail::MapEntry, sizeof...(Entries)> map{Entries::entry...};
  static constexpr detail::Row row = detail::custom_row(Code.view(), Block.view(), map);
};

/// A custom op's boolean option.
template <FixedString Key, bool Default = false>
struct Flag {
  static constexpr detail::MapEntry entry{Key.view(), detail::MapEntry::Form::scalar,
                                          detail::wire::boolean(Key.view(), Default)};
};

/// A custom op's integer option.
template <FixedString Key, std::int64_t Default = 0>
struct Integer {
  static constexpr detail::MapEntry entry{
      Key.view(), detail::MapEntry::Form::scalar, {Key.view(), detail::Kind::int64, Default}};
};

/// A custom op's float option.
template <FixedString Key, float Default = 0.0F>
struct Real {
  static constexpr detail::MapEntry entry{
      Key.view(),
      detail::MapEntry::Form::scalar,
      {Key.view(), detail::Kind::float32, detail::wire::bits_of(Default)}};
};

/// An integer in a custom op's map that recipes cannot change.
template <FixedString Key, std::int64_t Value>
struct Fixed {
  static constexpr detail::MapEntry entry{
      Key.view(), detail::MapEntry::Form::fixed, {Key.view(), detail::Kind::int64, Value}};
};

}  // namespace graft::chef
