#pragma once

#include <functional>
#include <graft/ir/model.hpp>
#include <graft/rewrite/pass_info.hpp>
#include <string>
#include <vector>

namespace graft {

/// Which passes run, and on which nodes. It reaches every pass in a step, at any depth. Naming a group, such
/// as a GraphRewrite, names its members. Of two settings for one pass, the later holds.
class PassConfig {
 public:
  /// Is called with the root of a match before the rule's callback, and returns true to leave it alone.
  using Veto = std::function<bool(Node)>;
  /// Is called after each rewrite by a rule, and after a whole-model pass that made changes. Throwing stops
  /// the run, with the graph valid.
  using Observer = std::function<void(const PassInfo&)>;

  /// Switches passes on by type, those that are off by default too.
  template <class... Steps>
  PassConfig& enable() {
    for_each_type<PassesOf<Steps...>>(
        [&]<class Pass> { switches_.push_back({{detail::rewrites::pass_id<Pass>, {}}, true}); });
    return *this;
  }

  /// Switches passes off by type.
  template <class... Steps>
  PassConfig& disable() {
    for_each_type<PassesOf<Steps...>>(
        [&]<class Pass> { switches_.push_back({{detail::rewrites::pass_id<Pass>, {}}, false}); });
    return *this;
  }

  /// Switches a pass on by name. A name that no pass has does nothing.
  PassConfig& enable(std::string name) { return add_switch(std::move(name), true); }
  /// Switches a pass off by name. A name that no pass has does nothing.
  PassConfig& disable(std::string name) { return add_switch(std::move(name), false); }

  /// Only passes that are enabled after this call will run.
  PassConfig& disable_all() {
    switches_.clear();
    only_enabled_ = true;
    return *this;
  }

  /// A veto for the given rules. With none given, it serves every rule that has no veto of its own.
  template <class... Steps>
  PassConfig& veto(const Veto& callback) {
    if constexpr (sizeof...(Steps) == 0) fallback_veto_ = callback;
    for_each_type<PassesOf<Steps...>>(
        [&]<class Pass> { vetoes_.push_back({{detail::rewrites::pass_id<Pass>, {}}, callback}); });
    return *this;
  }

  /// A veto for the rule of that name.
  PassConfig& veto(std::string name, Veto callback) {
    vetoes_.push_back({{{}, std::move(name)}, std::move(callback)});
    return *this;
  }

  /// Sets the function that is told of each change, in place of any earlier one.
  PassConfig& observe(Observer observer) {
    observer_ = std::move(observer);
    return *this;
  }

  /// The same passes switched on, with no veto and no observer.
  [[nodiscard]] PassConfig switches_alone() const {
    PassConfig bare;
    bare.switches_ = switches_;
    bare.only_enabled_ = only_enabled_;
    return bare;
  }

  /// Whether the pass runs under this configuration.
  bool is_enabled(const PassInfo& pass) const {
    const bool* setting = latest(switches_, pass);
    return setting != nullptr ? *setting : !only_enabled_ && !pass.properties.off_by_default;
  }

  /// The veto that applies to the pass, or null.
  const Veto* veto_for(const PassInfo& pass) const {
    const Veto* own = latest(vetoes_, pass);
    const Veto* chosen = own != nullptr ? own : &fallback_veto_;
    return *chosen ? chosen : nullptr;
  }

  /// The observer, or null.
  const Observer* observer() const { return observer_ ? &observer_ : nullptr; }

 private:
  /// A pass by type or by name.
  struct Selector {
    TypeId id{};
    std::string name;
  };

  template <class Value>
  struct Setting {
    Selector pass;
    Value value;
  };

  template <class Value>
  static const Value* latest(const std::vector<Setting<Value>>& settings, const PassInfo& pass) {
    const Value* found = nullptr;
    for (const Setting<Value>& setting : settings) {
      if (setting.pass.id == pass.id || setting.pass.name == pass.name) found = &setting.value;
    }
    return found;
  }

  PassConfig& add_switch(std::string name, bool on) {
    switches_.push_back({{{}, std::move(name)}, on});
    return *this;
  }

  std::vector<Setting<bool>> switches_;
  std::vector<Setting<Veto>> vetoes_;
  Veto fallback_veto_;
  Observer observer_;
  bool only_enabled_ = false;
};

}  // namespace graft
