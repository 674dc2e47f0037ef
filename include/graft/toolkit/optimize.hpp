#pragma once

#include <graft/rewrite/pass_info.hpp>
#include <graft/rewrite/report.hpp>
#include <graft/toolkit/compare.hpp>

namespace graft {

/// The options of `graft opt`. It gains only trailing fields with defaults.
struct OptimizeOptions {
  /// Just these passes or pipelines, in order, or "none". Without any, ONNX's local functions are inlined,
  /// and the default passes run and then the extension's.
  std::vector<std::string> passes = {};
  std::vector<std::string> disabled = {};
  /// As for `set_input_shapes`.
  std::vector<InputShape> input_shapes = {};
  /// Raises an ONNX model to this opset.
  std::optional<int> opset = {};
  /// Makes a TFLite model a Circle one, so that passes may use Circle's own operators.
  bool to_circle = false;
  /// The most bytes that folding one call may add.
  std::optional<std::size_t> max_growth = {};
  /// Has an ONNX model saved with the type of each value. The other formats always are.
  bool writes_shapes = false;
  /// Compares the original with the result, as saved and read back. Throws a CheckError if they differ, or if
  /// nothing could be compared.
  bool check = false;
  /// For that, as in ComparisonOptions.
  std::vector<Tensor> check_inputs = {};
  std::function<void(std::size_t run, double share)> progress = {};
  /// The rule whose near misses are wanted.
  std::optional<std::string> explain = {};
};

/// What `optimize` did. It gains only trailing fields with defaults.
struct OptimizeResult {
  /// It never recommends an opset that ONNX Runtime is known not to load.
  Report report = {};
  std::vector<std::string> warnings = {};
  /// Each is there if it was asked for.
  std::optional<ModelComparison> check = {};
  std::optional<std::vector<std::string>> near_misses = {};
};

/// A check has failed. The model must not be used.
class CheckError : public Error {
 public:
  CheckError(bool compared_any, const std::string& cause)
      : Error(compared_any ? "the check failed" : "the check compared nothing", cause),
        compared_any_(compared_any) {}

  bool compared_any() const { return compared_any_; }

 private:
  bool compared_any_;
};

/// Does what `graft opt` does by default, to every signature and body. Handles to the model's nodes do not
/// survive.
template <class = void>
OptimizeResult optimize(Model& model);

/// The same with options, which takes much longer to compile without the compiled library. After an Error the
/// model must not be used.
template <class = void>
OptimizeResult optimize(Model& model, const OptimizeOptions& options, Extension extension = {});

/// Throws the Error that `optimize` would for a name that is no pass, or for explaining one that is no rule.
template <class = void>
void check_pass_names(const OptimizeOptions& options, Extension extension = {});

/// A pass that can be asked for by name.
struct KnownPass {
  PassInfo info;
  bool is_default = false;
  /// Whether it is a rule, and so can be explained.
  bool has_pattern = false;

  /// The line that `graft passes` prints: its own description, or else one made from its synopsis.
  std::string description() const {
    const bool has_only_synopsis = info.description.empty() && !info.synopsis.before.empty();
    return has_only_synopsis ? detail::cat(info.synopsis.before, " becomes ", info.synopsis.after)
                             : detail::cat(info.description);
  }
};

/// What `OptimizeOptions::passes` may name.
struct KnownPasses {
  std::vector<KnownPass> passes;
  /// Only their names and descriptions are set.
  std::vector<PassInfo> pipelines;
};

/// The default passes first, then the extension's, and then all others.
template <class = void>
KnownPasses known_passes(Extension extension = {});

}  // namespace graft
