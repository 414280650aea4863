#include "data/text/jsonl_lines.h"

#include <algorithm>
#include <utility>

#include "base/byte_order_mark.h"
#include "base/diagnostic.h"
#include "data/files/utf8_bytes.h"

namespace circlet {

JsonlLines::JsonlLines(const ByteSource& file, const std::string& path)
    : bytes_(as_utf8(std::shared_ptr<const ByteSource>(&file, [](const ByteSource*) {}), path)), path_(path) {}

bool JsonlLines::has_more() {
  constexpr Index piece_bytes = Index{1} << 16;
  if (unread_.empty() && offset_ < bytes_->size()) {
    piece_.resize(std::min(piece_bytes, bytes_->size() - offset_));
    bytes_->read(offset_, std::as_writable_bytes(std::span(piece_)));
    offset_ += std::ssize(piece_);
    unread_ = piece_;
  }
  return !unread_.empty();
}

std::optional<JsonlLine> JsonlLines::next() {
  constexpr std::size_t most_line_bytes = std::size_t{1} << 25;  // docs/limits.md states it
  while (has_more()) {
    if (std::exchange(follows_return_, false) && unread_.starts_with('\n')) {
      unread_.remove_prefix(1);
      continue;
    }
    JsonlLine line{++number_, {}};
    while (has_more()) {
      const auto end = std::ranges::find_if(unread_, [](char c) { return c == '\n' || c == '\r'; });
      line.text.append(unread_.begin(), end);
      unread_ = {end, unread_.end()};
      if (line.text.size() > most_line_bytes) {
        fail(Code::LimitExceeded, "{}, line {}: the line has over {} MiB; JSONL has one object a line", path_, number_,
             most_line_bytes >> 20);
      }
      if (unread_.empty()) continue;
      follows_return_ = unread_.starts_with('\r');
      unread_.remove_prefix(1);
      break;
    }
    // On any line, since files get joined.
    if (line.text.starts_with(byte_order_mark)) line.text.erase(0, byte_order_mark.size());
    if (line.text.find_first_not_of(" \t") != std::string::npos) return line;
  }
  return std::nullopt;
}

}  // namespace circlet
