#pragma once

// What only a round trip needs.

#include <filesystem>
#include <graft/core/detail/draft_file.hpp>
#include <graft/formats/detail/weights_file.hpp>
#include <graft/formats/openvino/detail/layer_record.hpp>
#include <graft/formats/openvino/detail/text.hpp>
#include <graft/ir/func_graph.hpp>
#include <map>

namespace graft::openvino::detail {

inline std::filesystem::path weights_path(std::filesystem::path path) {
  return path.replace_extension(".bin");
}

/// MODEL.XML may have come with MODEL.BIN. The writer keeps to the name that OpenVINO looks for.
inline std::filesystem::path existing_weights_path(const std::filesystem::path& path) {
  const std::filesystem::path usual = weights_path(path);
  const std::filesystem::path upper_case = std::filesystem::path(path).replace_extension(".BIN");
  std::error_code unreadable;
  return !exists(usual, unreadable) && exists(upper_case, unreadable) ? upper_case : usual;
}

/// The .bin that a model was read with. A model without constants may have none.
class SourceWeights {
 public:
  SourceWeights() = default;

  explicit SourceWeights(const std::filesystem::path& model)
      : model_(absolute(model)), path_(existing_weights_path(model_)) {
    try {
      file_ = map_weights(model, path_.filename());
    } catch (const Error& error) {
      failure_ = error.what();
    }
  }

  std::span<const std::byte> range(std::string_view offset_text, std::string_view size_text) const {
    const std::int64_t offset = required_integer(offset_text, "offset");
    const std::int64_t size = required_integer(size_text, "size");
    if (size == 0) return {};
    if (!file_) fail(failure_);
    const std::int64_t length = std::ssize(file_->bytes());
    if (offset < 0 || size < 0 || offset > length || size > length - offset)
      fail("its ", size, " bytes at offset ", offset, " lie outside the .bin, which has ", length);
    return file_->bytes().subspan(static_cast<std::size_t>(offset), static_cast<std::size_t>(size));
  }

  /// Whether saving a model at `path` would give these weights' own model, which stays, other ones.
  bool would_be_lost_to(const std::filesystem::path& path) const {
    return file_ && would_replace(weights_path(path), path_) && !would_replace(path, model_);
  }

  std::shared_ptr<const void> owner() const { return file_ ? file_->owner() : nullptr; }

 private:
  std::filesystem::path model_;
  std::filesystem::path path_;
  std::optional<MappedFile> file_;
  std::string failure_ = "its bytes belong to another model";
};

/// In the model's user data.
struct ModelRecord {
  int version = 11;
  SourceWeights weights;
};

/// In the user data of a value about which its name does not say everything. Rewrites spread user data, so
/// this holds only for the node that has this name and label.
struct ValueRecord {
  std::string name;
  std::string label;
  std::vector<std::string> tensor_names;
  /// The port's rt_info, as XML.
  std::string notes;
  /// A Parameter's element type, which graft may lack.
  std::string element_type = {};

  static const ValueRecord* of(Node value) {
    const auto* record = value.user_data<ValueRecord>();
    const bool holds = record != nullptr && record->name == value.name() &&
                       (!record->name.empty() || record->label == value.label());
    return holds ? record : nullptr;
  }
};

/// A Result, or a sink such as an Assign, which is an output so that no pass drops it.
struct OutputRecord {
  bool is_sink = false;
  std::int64_t id = 0;
  EndRecord result;
  /// Equal for Results that shared a port.
  std::string port;
  bool is_parameter = false;
  std::vector<std::string> tensor_names;
  std::string port_notes;
};

/// In a graph's user data.
struct GraphRecord {
  std::vector<std::int64_t> parameter_ids;
  std::vector<OutputRecord> outputs;
  /// The graph's element without its layers and edges: rt_info, meta_data and the like.
  std::string remains;
  /// Of a body that was read inline, by the `lasting_name` of the argument or the result.
  std::multimap<std::string, EndRecord> inlined_parameters;
  std::multimap<std::string, EndRecord> inlined_results;
  /// Something in the file that the writer would lose, or else empty.
  std::string unkept;

  /// Null for an output that was not in the file.
  static const OutputRecord* output(FuncGraph graph, std::size_t index) {
    const auto* record = graph.user_data().get<GraphRecord>();
    return record != nullptr && index < record->outputs.size() ? &record->outputs[index] : nullptr;
  }
};

}  // namespace graft::openvino::detail
