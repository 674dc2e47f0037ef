#pragma once

#include <graft/chef/detail/block.hpp>
#include <graft/chef/detail/elements.hpp>
#include <graft/core/detail/hash.hpp>
#include <graft/core/detail/seeded_random.hpp>
#include <numbers>

namespace graft::chef::detail {

/// Normal draws. The standard library's distributions differ between implementations, so this is Box-Muller
/// over SplitMix64.
class Gaussian {
 public:
  explicit Gaussian(std::uint64_t seed) : random_(seed) {}

  double next() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  /// Above 0, up to 1.
  double uniform() { return static_cast<double>(random_.next(53) + 1) * 0x1p-53; }

  graft::detail::SeededRandom random_;
};

/// No tensor that can be filled has this many elements, and its size in bits still fits a size_t.
inline constexpr std::size_t countless = SIZE_MAX / 256 + 1;

/// At most `countless`.
inline std::size_t product(std::span<const Bits> shape) {
  std::size_t count = 1;
  for (const Bits extent : shape)
    if (__builtin_mul_overflow(count, extent, &count) || count > countless) count = countless;
  return count;
}

/// Makes the data of an operand that has a filler.
class Filler {
 public:
  Filler(const Block& operand, Format format)
      : operand_(operand),
        block_(operand.block("filler")),
        type_(*tensor_type(operand.number("type"), format)),
        tag_(block_.text("tag")),
        args_(block_.scalars("arg")),
        count_(product(operand.block("shape").numbers("dim"))) {
    if (count_ == 0) count_ = args_.size();
    check_tag();
  }

  const TensorType& type() const { return type_; }
  bool is_raw() const { return tag_ == "bytes"; }

  /// What the shape asks for. Anything more is spelt out in the recipe.
  std::size_t size() const { return is_raw() ? 0 : type_.byte_count(count_); }

  /// Each operand draws from a stream of its own, so that editing a recipe leaves the other weights as they
  /// were.
  std::string fill(std::uint64_t seed) const {
    if (is_raw()) return joined_args();
    if (type_.element == Element::string) return strings();
    std::string data(size(), '\0');
    if (tag_ == "explicit") {
      fill_explicit(data);
    } else if (tag_ == "constant") {
      const Bits bits = element(type_, args_[0]);
      for (std::size_t i = 0; i < count_; ++i) store_element(type_, data, i, bits);
    } else {
      fill_gaussian(data,
                    Gaussian(graft::detail::mix(seed, graft::detail::hash_text(operand_.text("name")))));
    }
    return data;
  }

 private:
  void check_tag() const {
    static constexpr std::string_view tags[] = {"explicit", "constant", "gaussian", "bytes"};
    if (!block_.has("tag")) refuse(block_.source, "a filler needs a tag: explicit, constant or gaussian");
    const std::string_view place = block_.place("tag");
    if (std::find(std::begin(tags), std::end(tags), tag_) == std::end(tags))
      refuse_unknown(place, "filler", tag_, tags);
    if ((tag_ == "explicit" && type_.element == Element::opaque) ||
        (tag_ == "constant" && !type_.has_constant) || (tag_ == "gaussian" && !type_.has_gaussian))
      refuse(place, "there is no ", tag_, " filler for ", type_.name);
    if (tag_ == "constant" && args_.empty()) refuse(place, "a constant filler needs an arg");
    if (tag_ == "gaussian" && args_.size() != 2)
      refuse(place, "a gaussian filler needs two args, the mean and the deviation, not ", args_.size());
  }

  static Bits element(const TensorType& type, const Scalar& arg) {
    try {
      return parse_element(type, arg.text());
    } catch (const Error& error) {
      refuse(arg.source, error.cause());
    }
  }

  std::string joined_args() const {
    std::string data;
    for (const Scalar& arg : args_) data += arg.text();
    return data;
  }

  std::string strings() const {
    std::vector<std::string> values;
    values.reserve(args_.size());
    for (const Scalar& arg : args_) values.push_back(arg.text());
    return pack_strings(values, count_);
  }

  void fill_explicit(std::string& data) const {
    for (std::size_t i = 0; i < args_.size(); ++i) {
      const Bits bits = element(type_, args_[i]);
      if (i < count_) store_element(type_, data, i, bits);
    }
  }

  double parameter(std::size_t index) const {
    const TensorType& float32 = tensor_types[0];
    const float value = wire::float_of(element(float32, args_[index]));
    if (!std::isfinite(value)) refuse(args_[index].source, "a gaussian filler's args must be finite");
    return value;
  }

  void fill_gaussian(std::string& data, Gaussian draws) const {
    const double mean = parameter(0);
    const double deviation = parameter(1);
    const IntegerRange range(type_);
    for (std::size_t i = 0; i < count_; ++i) {
      const double draw = mean + deviation * draws.next();
      store_element(type_, data, i,
                    type_.element == Element::floating
                        ? floating_bits(type_, static_cast<float>(draw))
                        : static_cast<Bits>(std::clamp(draw, static_cast<double>(range.least),
                                                       static_cast<double>(range.most))));
    }
  }

  const Block& operand_;
  const Block& block_;
  const TensorType& type_;
  std::string tag_;
  std::span<const Scalar> args_;
  std::size_t count_;
};

}  // namespace graft::chef::detail
