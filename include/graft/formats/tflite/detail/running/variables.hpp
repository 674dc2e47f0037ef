#pragma once

#include <graft/formats/detail/variable.hpp>
#include <map>
#include <optional>
#include <string>

namespace graft::tflite::detail::running {

/// What is known of a value of either type, which must store their numbers alike.
inline Type covering(const Type& type, const Type& other) {
  if (type.element_type() != other.element_type() || type.quantization() != other.quantization())
    graft::detail::fail("a value of ", type, " becomes one of ", other);
  return graft::detail::ops::either_type(type.without_values(), other.without_values())
      .quantized(type.quantization());
}

/// The values of a file's variables at one point of a run. Each has a key that no other has.
class Variables {
 public:
  using Values = std::map<std::string, Node>;
  using Types = std::map<std::string, Type>;

  /// `widened` has the types of those that an earlier attempt found to change their sizes.
  Variables(FuncGraph main, Types widened) : main_(main), widened_(std::move(widened)) {}

  /// Makes it last from run to run.
  void declare(const std::string& key, std::string_view name, Node initial) {
    const auto wider = widened_.find(key);
    const Type type = wider != widened_.end() ? wider->second : initial.type().without_values();
    lasting_.push_back({key, type, {main_, name, type, initial}});
    starts_[key] = lasting_.back().variable.start();
  }

  /// Empty if it has none yet.
  Node value(const std::string& key) const {
    for (const Values* known : {&assigned_, &starts_}) {
      if (const auto found = known->find(key); found != known->end()) return found->second;
    }
    return {};
  }

  /// A body works on these, and then they are put back.
  Values& assigned() { return assigned_; }

  /// Appends the values as the run ends. Gives the number of those.
  std::size_t append_endings(std::vector<Output>& outputs) {
    for (const Lasting& one : lasting_) outputs.push_back(one.variable.ending_as(main_, value(one.key)));
    return lasting_.size();
  }

  /// The types with which to start again, if one ends with sizes that it could not start with.
  std::optional<Types> wider_types() const {
    Types types = widened_;
    for (const Lasting& one : lasting_) {
      const Type type = covering(one.type, value(one.key).type());
      if (type != one.type) types[one.key] = type;
    }
    return types != widened_ ? std::optional(types) : std::nullopt;
  }

 private:
  struct Lasting {
    std::string key;
    Type type;
    graft::detail::formats::Variable variable;
  };

  Builder main_;
  Types widened_;
  std::vector<Lasting> lasting_;
  Values starts_, assigned_;
};

}  // namespace graft::tflite::detail::running
