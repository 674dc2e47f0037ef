#pragma once

#include <graft/ir/detail/edits.hpp>
#include <memory>

namespace graft {

/// A value of a node type that is chosen at run time. Immutable and cheap to copy.
class AnyOp {
 public:
  /// Holds nothing, and converts to false.
  AnyOp() = default;

  template <class Op>
    requires requires { Op::arity; }
  AnyOp(Op op) : info_(&op_info<Op>) {
    if constexpr (!std::is_empty_v<Op>) {
      value_ =
          std::shared_ptr<const void>(static_cast<const void*>(new Op(std::move(op))), Deleter{destroy<Op>});
    }
  }

  /// A copy of a call's type and attributes, which `change(void* op)` sees first.
  static AnyOp of(Node call, const auto& change) {
    AnyOp copy;
    const OpInfo* info = copy.info_ = &call.op();
    if (info->size == 0) {
      change(nullptr);
      return copy;
    }
    const auto storage =
        std::shared_ptr<std::int64_t[]>(new std::int64_t[info->size / sizeof(std::int64_t) + 1]);
    info->copy(storage.get(), detail::ir::Access::live(call).payload);
    copy.value_ = {storage.get(), [info, storage](void* op) { info->destroy(op); }};
    change(storage.get());
    return copy;
  }

  /// A copy of a call's type and attributes.
  static AnyOp of(Node call) {
    return of(call, [](void* /*op*/) {});
  }

  explicit operator bool() const { return info_ != nullptr; }
  /// Describes the node type that it holds. It must hold one.
  const OpInfo& info() const { return *info_; }
  /// What `Builder::call_erased` takes.
  const void* erased() const { return value_.get(); }

  /// Whether it holds an Op.
  template <class Op>
  bool is() const {
    return info_ != nullptr && info_->id == type_id<Op>;
  }

  /// Null unless it holds an Op.
  template <class Op>
  const Op* as() const {
    return is<Op>() ? &detail::ir::op_at<Op>(erased()) : nullptr;
  }

  std::vector<Attribute> attributes() const {
    return info_ != nullptr && info_->attributes != nullptr ? info_->attributes(erased())
                                                            : std::vector<Attribute>();
  }

  /// The result's type for these operands. Throws if they provably do not fit.
  Type infer(Operands operands) const {
    if (!info_->arity.allows(operands.size())) detail::ir::fail_arity(*info_, operands.size());
    for (std::size_t i = 0; i < info_->arity.min; ++i) {
      if (!operands[i]) detail::fail("operand ", i, " of ", info_->name, " cannot be omitted");
    }
    return info_->infer(erased(), operands);
  }

 private:
  // One deleter type for all, so that shared_ptr is instantiated once.
  using Deleter = void (*)(const void*);

  template <class Op>
  static void destroy(const void* op) {
    delete static_cast<const Op*>(op);
  }

  const OpInfo* info_ = nullptr;
  std::shared_ptr<const void> value_;
};

}  // namespace graft
