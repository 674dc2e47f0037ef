#pragma once

#include <algorithm>
#include <array>
#include <graft/mlgo/tree.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace graft::mlgo {

/// What a file says before its table. Queries ignore it.
struct Header {
  std::array<std::uint32_t, 3> version{1, 0, 0};
  IpType ip_type = IpType::gpu;

  constexpr bool operator==(const Header&) const = default;
};

/// The contents of an .mlgo file, owned by something else. Every kind of table converts to this.
class TableView {
 public:
  constexpr TableView() = default;
  constexpr TableView(const Header& header, std::span<const Tree> trees) : header_(header), trees_(trees) {}

  constexpr const Header& header() const { return header_; }
  /// In the order of the table's rows.
  constexpr std::span<const Tree> trees() const { return trees_; }

  /// The tree with exactly this type, device and data type. Device names are case sensitive.
  constexpr std::optional<Tree> find(TreeType type, std::string_view device, DataType data_type) const {
    for (const Tree& tree : trees_) {
      if (tree.type == type && tree.data_type == data_type && tree.device == device) return tree;
    }
    return std::nullopt;
  }

  /// What that tree answers for these sizes. Nothing if there is no such tree, or the leaf lies deeper than
  /// `max_query_depth`.
  constexpr std::optional<Answer> query(TreeType type, std::string_view device, DataType data_type,
                                        const Sizes& sizes) const {
    const std::optional<Tree> tree = find(type, device, data_type);
    return tree ? tree->query(sizes) : std::nullopt;
  }

 private:
  Header header_;
  std::span<const Tree> trees_;
};

/// Whether two tables have the same header, rows and nodes, however their files were laid out.
constexpr bool operator==(const TableView& a, const TableView& b) {
  return a.header() == b.header() &&
         std::equal(a.trees().begin(), a.trees().end(), b.trees().begin(), b.trees().end());
}

/// A table read at run time. It is immutable, and copies share their contents.
class Table : public TableView {
 public:
  /// A table without trees.
  Table() = default;
  /// `owner` keeps alive what `view` points to.
  Table(const TableView& view, std::shared_ptr<const void> owner)
      : TableView(view), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace graft::mlgo
