// Shared, read-only bytes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace circlet {

// Read-only bytes that keep their storage alive: a piece of a mapped file, or memory of their own. Copies share it.
// A file's bytes may be misaligned for their type.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::shared_ptr<const void> owner, std::span<const std::byte> view) : owner_(std::move(owner)), view_(view) {}

  template <class T>
  explicit Bytes(std::vector<T> values) {
    auto owned = std::make_shared<const std::vector<T>>(std::move(values));
    view_ = std::as_bytes(std::span(*owned));
    owner_ = std::move(owned);
  }

  const std::byte* data() const { return view_.data(); }
  std::size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  std::span<const std::byte> span() const { return view_; }
  Bytes slice(std::size_t offset, std::size_t count) const { return {owner_, view_.subspan(offset, count)}; }

 private:
  std::shared_ptr<const void> owner_;
  std::span<const std::byte> view_;
};

}  // namespace circlet
