#pragma once

#include <array>
#include <graft/core/type_id.hpp>
#include <graft/core/type_list.hpp>
#include <graft/pattern/detail/tree.hpp>
#include <string_view>
#include <vector>

namespace graft {

/// A pass declares these as `static constexpr PassProperties properties{...}`.
struct PassProperties {
  /// Skip a rule while any shape in the graph is not static.
  bool requires_static_shapes = false;
  /// Run only where a PassConfig enables it by name or type.
  bool off_by_default = false;
};

/// How the values that a pass produces compare with those that it replaces.
enum class Exactness : std::uint8_t {
  /// The same values, a zero's sign aside.
  exact,
  /// The same real function, with another floating-point error. After a FakeQuantize, a tie may round to the
  /// neighbouring value.
  rounding,
  /// Other results on some inputs, on purpose. Such a pass is off by default.
  lossy,
  /// The same values at today's shapes, and still valid once the inputs are reshaped.
  reshape,
  /// Only metadata changes.
  marker,
};

/// The enumerator's name.
constexpr std::string_view to_string(Exactness exactness) {
  constexpr std::array<std::string_view, 5> names{"exact", "rounding", "lossy", "reshape", "marker"};
  return names[static_cast<std::size_t>(exactness)];
}

/// A pass's entry in the table of passes, declared as `static constexpr Synopsis synopsis{...}`.
struct Synopsis {
  /// What the pass looks for, as a formula.
  std::string_view before = {};
  /// What it makes of that.
  std::string_view after = {};
  Exactness exactness = Exactness::rounding;
  /// The formats that can hold both sides: "all", or some of "ONNX, TFLite, Circle, OpenVINO".
  std::string_view formats = "all";
};

/// A pass's optional `name`, `description`, `properties` and `synopsis`, as values. The PassInfo of a
/// MatcherPass refers to that object's name, and is valid until the name changes or the object is destroyed.
struct PassInfo {
  TypeId id{};
  std::string_view name;
  std::string_view description;
  PassProperties properties;
  Synopsis synopsis = {};
};

namespace detail::rewrites {

/// What a PassConfig knows a pass by. The instances of one template may share it.
template <class Pass>
inline constexpr TypeId pass_id = type_id<Pass>;

}  // namespace detail::rewrites

/// The PassInfo of a pass type.
template <class Pass>
inline constexpr PassInfo pass_info = [] {
  PassInfo info{detail::rewrites::pass_id<Pass>, short_name<Pass>, {}, {}};
  if constexpr (requires { Pass::description; }) info.description = Pass::description;
  if constexpr (requires { Pass::properties; }) info.properties = Pass::properties;
  if constexpr (requires { Pass::synopsis; }) info.synopsis = Pass::synopsis;
  info.properties.off_by_default |= info.synopsis.exactness == Exactness::lossy;
  return info;
}();

/// A struct with a `static constexpr auto pattern`, and either a `static constexpr auto replacement` or a
/// callback. The callback returns whether it rewrote the match, and has one of these forms:
///
///     bool rewrite(Call<op::Conv> root, Node x, Constant w, Rewriter&);  // the root and the captures
///     bool rewrite(Node x, Constant w, Rewriter&);                       // the captures alone
///     bool rewrite(const auto& match, Rewriter&);                        // the whole Match
///     bool rewrite(Rewriter&);
///
/// Captures come in the order in which the pattern first names them, or in that of `takes`. The callback may
/// be static, and rules can share one with `static constexpr auto rewrite = function;`. A rule is never tried
/// on a node that nothing uses. These members are optional:
///
///     static constexpr auto takes = names<"w", "x">;          // the captures that the callback takes
///     static constexpr std::string_view name = "...";         // by default, the struct's name
///     static constexpr std::string_view description = "...";
///     static constexpr PassProperties properties{.off_by_default = true};
///     using Inverse = Other;                                  // the two cannot share a Fixpoint
///
/// A rule's ordinary fields are its options, which `configure` sets.
template <class T>
concept Rule = pattern::Pattern<std::remove_cvref_t<decltype(T::pattern)>>;

namespace detail::rewrites {

/// A MatcherPass, GraphRewrite, Pipeline or Fixpoint.
template <class Step>
concept Composite = requires { typename Step::Passes; };

template <class Step>
struct Leaves {
  using List = TypeList<Step>;
};
template <Composite Step>
struct Leaves<Step> {
  using List = typename Step::Passes;
};

}  // namespace detail::rewrites

/// The single passes in the steps, at any depth and in order, as a type list. Each step also has its own as
/// `Step::Passes`. `Join`, `Without`, `Apply` and Boost.Hana's algorithms make new steps from such lists:
///
///     using Fewer = Apply<GraphRewrite, Without<Tidy::Passes, MergeLeakyRelus>>;
template <class... Steps>
using PassesOf = Join<typename detail::rewrites::Leaves<Steps>::List...>;

/// Calls `visit(pass, PassInfo)` for each single pass in a step, at any depth and in order.
template <class Step, class Visit>
void for_each_pass(Step& step, Visit&& visit) {
  if constexpr (detail::rewrites::Composite<Step>) {
    step.for_each_pass(visit);
  } else {
    visit(step, pass_info<Step>);
  }
}

/// Sets a pass's options, by calling `change(Pass&)` for each Pass in a step, at any depth:
///
///     configure<MyPass>(pipeline, [](MyPass& pass) { pass.limit = 8; });
template <class Pass, class Step, class Change>
void configure(Step& step, Change&& change) {
  static_assert(list_contains<PassesOf<Step>, Pass>, "graft: the step does not hold this pass");
  for_each_pass(step, [&]<class Found>(Found& pass, const PassInfo&) {
    if constexpr (std::is_same_v<Found, Pass>) change(pass);
  });
}

/// The single passes in a step, each name once.
template <class Step>
std::vector<PassInfo> list_passes(Step& step) {
  std::vector<PassInfo> passes;
  for_each_pass(step, [&](const auto&, const PassInfo& info) {
    const auto same_name = [&](const PassInfo& other) { return other.name == info.name; };
    if (std::none_of(passes.begin(), passes.end(), same_name)) passes.push_back(info);
  });
  return passes;
}

}  // namespace graft
