#pragma once

#include <graft/core/detail/draft_file.hpp>
#include <graft/formats/openvino/detail/source.hpp>
#include <graft/formats/openvino/detail/xml.hpp>
#include <unordered_map>

namespace graft::openvino::detail {

/// The contents of the .bin that is being written. Equal constants share a range.
class Weights {
 public:
  explicit Weights(const SourceWeights& source) : source_(source) {}

  /// Gives `element` the offset and size of the tensor's bytes.
  void place(Element element, const Tensor& tensor) {
    tensors_.push_back(tensor);
    place(element, tensor.bytes());
  }

  /// Brings along the bytes of the old .bin that kept XML refers to.
  void relocate(Element kept) {
    for (const Element element : weight_references(kept))
      place(element, source_.range(text_at(element, "offset"), text_at(element, "size")));
  }

  void write(DraftFile& file) const {
    std::size_t written = 0;
    for (const auto& [offset, bytes] : pieces_) {
      file.write(std::string(offset - written, '\0'));
      file.write(bytes);
      written = offset + bytes.size();
    }
    // OpenVINO cannot read even an empty constant from an empty file.
    if (!pieces_.empty() && written == 0) file.write(std::string(1, '\0'));
  }

 private:
  void place(Element element, std::span<const std::byte> span) {
    constexpr std::size_t alignment = 8;
    const std::string_view bytes(reinterpret_cast<const char*>(span.data()), span.size());
    const std::size_t aligned_end = (size_ + alignment - 1) / alignment * alignment;
    const auto [entry, is_new] = offsets_.try_emplace(bytes, aligned_end);
    if (is_new) {
      pieces_.emplace_back(aligned_end, bytes);
      size_ = aligned_end + bytes.size();
    }
    set_text(element, "offset", text_of(entry->second));
    set_text(element, "size", text_of(bytes.size()));
  }

  const SourceWeights& source_;
  /// They keep the bytes alive.
  std::vector<Tensor> tensors_;
  std::vector<std::pair<std::size_t, std::string_view>> pieces_;
  std::unordered_map<std::string_view, std::size_t> offsets_;
  std::size_t size_ = 0;
};

}  // namespace graft::openvino::detail
