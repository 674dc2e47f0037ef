#pragma once

#include <array>
#include <graft/pattern/detail/tree.hpp>

namespace graft {
namespace detail::patterns {

template <class Captures>
struct CaptureTable;

template <class... Captures>
struct CaptureTable<Pack<Captures...>> {
  static constexpr std::size_t size = sizeof...(Captures);

  /// The first with that name, or `size`.
  static constexpr std::size_t index_of([[maybe_unused]] std::string_view name) {
    std::size_t index = 0;
    static_cast<void>(((Captures::name != name && ++index != 0) && ...));
    return index;
  }

  template <class... Others>
  static constexpr bool has_any_of(Pack<Others...> /*others*/) {
    return ((index_of(Others::name) < size) || ...);
  }

  template <FixedString Name>
  using Handles = JoinPacks<
      std::conditional_t<Captures::name == Name.view(), Pack<typename Captures::Handle>, Pack<>>...>;
};

/// The handle type that all captures of one name agree on, or else Node.
template <class Handles>
struct CommonHandle {
  using Type = Node;
};
template <class First, class... Others>
  requires(std::is_same_v<First, Others> && ...)
struct CommonHandle<Pack<First, Others...>> {
  using Type = First;
};

/// A captured node; or for `rest`, the call and how many of its operands come before.
struct Captured {
  NodeData* node = nullptr;
  std::size_t skipped = 0;

  Operands operands() const { return node != nullptr ? Operands(node->inputs()).after(skipped) : Operands(); }
};

template <class P, class Observer>
struct Search;

}  // namespace detail::patterns

namespace pattern {

/// What the pattern P found: its root and its captures. A callback may take it as `const auto& match`.
template <Pattern P>
class Match {
  using Table = detail::patterns::CaptureTable<typename P::Captures>;

 public:
  /// Whether P has a capture of that name.
  template <FixedString Name>
  static constexpr bool captures = Table::index_of(Name.view()) < Table::size;

  /// The node that the whole pattern matched.
  typename P::Handle root() const { return detail::ir::Access::handle<typename P::Handle>(roots_[0]); }

  /// The root of the part of a `together` pattern that has this index.
  Node root(std::size_t index) const { return detail::ir::Access::handle(roots_.at(index)); }

  /// A capture, as a Node, Constant, `Call<Op>` or Operands. It is empty if it lies in an alternative that
  /// was not taken.
  template <FixedString Name>
  auto get() const {
    static_assert(captures<Name>, "graft: the pattern has no capture of this name");
    using Handle = typename detail::patterns::CommonHandle<typename Table::template Handles<Name>>::Type;
    constexpr std::size_t index = Table::index_of(Name.view());
    if constexpr (!captures<Name>) {
      return Node();
    } else if constexpr (std::is_same_v<Handle, Operands>) {
      return slots_[index].operands();
    } else {
      return detail::ir::Access::handle<Handle>(slots_[index].node);
    }
  }

 private:
  template <class, class>
  friend struct detail::patterns::Search;

  std::array<detail::ir::NodeData*, 1 + P::other_roots> roots_{};
  std::array<detail::patterns::Captured, Table::size> slots_{};
};

/// `get<"x">(match)`: the same as `match.get<"x">()`, without the `template` keyword that a generic callback
/// needs.
template <FixedString Name, Pattern P>
auto get(const Match<P>& match) {
  return match.template get<Name>();
}

/// Which captures a rule's callback takes, in order: `static constexpr auto takes = names<"x", "bias">;`
template <FixedString... Names>
inline constexpr detail::Pack<detail::patterns::Capture<Names, Node>...> names{};

}  // namespace pattern
}  // namespace graft
