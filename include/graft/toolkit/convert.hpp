#pragma once

#include <filesystem>
#include <graft/legalize/image_layout.hpp>
#include <graft/toolkit/optimize.hpp>

namespace graft {

/// How `convert` stores the f32 weights of convolutions, dense layers and embeddings.
enum class WeightType : std::uint8_t { unchanged, f16, int8, int4 };

/// The options of `graft convert`. It gains only trailing fields with defaults.
struct ConvertOptions {
  /// Of an ONNX result. By default an ONNX model's own, and else 20, or a later one that the model needs.
  std::optional<int> opset = {};
  /// Has each input that is an image take its channels there.
  std::optional<legal::ImageLayout> image_inputs = {};
  WeightType weights = WeightType::unchanged;
  /// As for `set_input_shapes`, and before `image_inputs` applies.
  std::vector<InputShape> input_shapes = {};
  /// Compares the source with the result, as saved and read back. Throws a CheckError if they differ by more
  /// than the smaller weights explain, or if nothing could be compared.
  bool check = false;
  /// For that and for the error of smaller weights, as in ComparisonOptions.
  std::vector<Tensor> check_inputs = {};
  std::function<void(std::size_t run, double share)> progress = {};
};

/// What storing weights smaller did. It gains only trailing fields with defaults.
struct WeightSavings {
  /// Of the weights that changed, with their scales.
  std::uint64_t bytes_before = 0, bytes_after = 0;
  /// The largest change of an output, as a share of its largest element. Empty if none could be computed.
  std::optional<double> error = {};
};

/// What `convert` made. It gains only trailing fields with defaults.
struct Conversion {
  Model model = {};
  Report report = {};
  std::vector<std::string> warnings = {};
  /// Each is there if it was asked for.
  std::optional<ModelComparison> check = {};
  std::optional<WeightSavings> weights = {};
};

/// A call that a format cannot express.
struct Obstacle {
  /// "Erf 'gelu/erf'"
  std::string call;
  std::string reason;
};

/// The model has calls that the format cannot express. The message lists them all.
class ConversionError : public Error {
 public:
  ConversionError(const std::string& cause, std::vector<Obstacle> obstacles)
      : Error(cause), obstacles_(std::make_shared<const std::vector<Obstacle>>(std::move(obstacles))) {}

  const std::vector<Obstacle>& obstacles() const { return *obstacles_; }

 private:
  std::shared_ptr<const std::vector<Obstacle>> obstacles_;
};

/// A simplified model in "onnx", "tflite", "circle" or "openvino" that gives the same results. Its inputs and
/// outputs keep their names, order, types and layout. It shares weights with `source`.
template <class = void>
[[nodiscard]] Conversion convert(const Model& source, std::string_view format,
                                 const ConvertOptions& options = {}, Extension extension = {});

/// Loads, converts to the format that the extension of `to` names, and saves. After an Error nothing is
/// written.
template <class = void>
Conversion convert(const std::filesystem::path& from, const std::filesystem::path& to,
                   const ConvertOptions& options = {}, Extension extension = {});

}  // namespace graft
