// What every function of trackd.h does at its edge: it checks the caller's pointers and struct
// sizes, and turns errors and exceptions into a code and a message.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "client/c/trackd.h"
#include "core/base/errors.h"

namespace trackd {

// Runs the body of a function of trackd.h. Nothing that it throws gets out.
trackd_code AtBoundary(absl::FunctionRef<absl::Status()> body) noexcept;

trackd_code CodeOf(const absl::Status& status);

absl::Status NullArgument(std::string_view name);

inline std::string_view TextOf(const char* text) { return text != nullptr ? text : ""; }

// Cuts `text` between two characters if it does not fit, and fills the rest with zeros.
void CopyText(std::string_view text, std::span<char> room);

// The text in a field of fixed size. An error if it has no zero byte, or is not UTF-8.
absl::StatusOr<std::string_view> TextIn(std::span<const char> field, std::string_view name);

// The size that a struct had in the first release that had it, which is the least that a caller
// may give. Whoever adds a field to one specialises this with the size before.
template <typename Struct>
inline constexpr size_t kFirstSize = sizeof(Struct);

absl::Status CheckStructSize(std::string_view name, size_t given, size_t least);

// UNIMPLEMENTED unless the fields that this release does not know are all zero.
absl::Status CheckUnknownFields(std::string_view name, const std::byte* first, size_t stride,
                                size_t known, size_t count);

template <typename Element>
absl::StatusOr<std::span<Element>> SpanOf(Element* data, size_t count, std::string_view name) {
  if (data == nullptr && count > 0) return NullArgument(name);
  return std::span(data, count);
}

// The caller's array of structs that can grow, which may be of another release's size.
template <typename Struct>
class StructsIn {
 public:
  static absl::StatusOr<StructsIn> Of(const Struct* data, size_t count, std::string_view name) {
    if (count == 0) return StructsIn(nullptr, 0, 0);
    if (data == nullptr) return NullArgument(name);
    const StructsIn structs(reinterpret_cast<const std::byte*>(data), data->struct_size, count);
    if (structs.stride_ == sizeof(Struct)) return structs;
    RETURN_IF_ERROR(CheckStructSize(name, structs.stride_, kFirstSize<Struct>));
    RETURN_IF_ERROR(
        CheckUnknownFields(name, structs.data_, structs.stride_, sizeof(Struct), count));
    return structs;
  }

  size_t size() const { return count_; }

  Struct operator[](size_t index) const {
    Struct value{};
    if (stride_ >= sizeof(Struct)) {
      std::memcpy(&value, data_ + (index * stride_), sizeof(Struct));
    } else {
      std::memcpy(&value, data_ + (index * stride_), stride_);
    }
    return value;
  }

 private:
  StructsIn(const std::byte* data, size_t stride, size_t count)
      : data_(data), stride_(stride), count_(count) {}

  const std::byte* data_;
  size_t stride_;
  size_t count_;
};

template <typename Struct>
absl::StatusOr<Struct> ReadStruct(const Struct* given, std::string_view name) {
  ASSIGN_OR_RETURN(const auto structs, StructsIn<Struct>::Of(given, 1, name));
  return structs[0];
}

// The same, but null means the defaults.
template <typename Struct>
absl::StatusOr<Struct> ReadOptions(const Struct* given, std::string_view name = "options") {
  if (given == nullptr) return Struct{};
  return ReadStruct(given, name);
}

// The caller's array for structs that can grow.
template <typename Struct>
class StructsOut {
 public:
  StructsOut() = default;

  static absl::StatusOr<StructsOut> Of(Struct* data, size_t capacity, std::string_view name) {
    StructsOut structs;
    if (capacity == 0) return structs;
    if (data == nullptr) return NullArgument(name);
    RETURN_IF_ERROR(CheckStructSize(name, data->struct_size, kFirstSize<Struct>));
    structs.data_ = reinterpret_cast<std::byte*>(data);
    structs.stride_ = data->struct_size;
    structs.capacity_ = capacity;
    return structs;
  }

  // How many have been added, with those that did not fit.
  size_t count() const { return count_; }
  bool full() const { return count_ >= capacity_; }

  void Add(Struct value) {
    if (!full()) {
      std::byte* const element = data_ + (count_ * stride_);
      const size_t known = std::min(stride_, sizeof(Struct));
      value.struct_size = stride_;
      std::memcpy(element, &value, known);
      std::memset(element + known, 0, stride_ - known);
    }
    ++count_;
  }

 private:
  std::byte* data_ = nullptr;
  size_t stride_ = 0;
  size_t capacity_ = 0;
  size_t count_ = 0;
};

// The body of a function that ends in (array, capacity, count). `fill` takes a StructsOut.
template <typename Struct, typename Fill>
absl::Status FillList(Struct* data, size_t capacity, size_t* count, std::string_view name,
                      const Fill& fill) {
  if (count == nullptr) return NullArgument("count");
  *count = 0;
  ASSIGN_OR_RETURN(auto list, StructsOut<Struct>::Of(data, capacity, name));
  RETURN_IF_ERROR(fill(list));
  *count = list.count();
  return absl::OkStatus();
}

}  // namespace trackd
