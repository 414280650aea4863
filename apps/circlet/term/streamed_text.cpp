#include "term/streamed_text.h"

#include <algorithm>
#include <bit>

#include "term/text.h"

namespace circlet::app {
namespace {

// The bytes at the end whose meaning depends on what follows: the start of a character, or of CRLF.
std::size_t undecided_bytes(std::string_view text) {
  if (text.ends_with('\r')) return 1;
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, text.size()); ++back) {
    // A first byte has as many leading ones as its character has bytes, and any later one has one.
    const std::size_t length = std::countl_one(static_cast<unsigned char>(text[text.size() - back]));
    if (length != 1) return length > back ? back : 0;
  }
  return 0;
}

}  // namespace

std::string StreamedText::more(std::string_view text) { return take_until(text, text.size() - undecided_bytes(text)); }

std::string StreamedText::rest(std::string_view text) {
  return take_until(text, text.size()) + (text.ends_with('\n') ? "" : "\n");
}

std::string StreamedText::take_until(std::string_view text, std::size_t end) {
  std::string out;
  while (shown_ < end) {
    const std::size_t stop = std::min(end, text.find_first_of("\n\t", shown_));
    std::string_view piece = text.substr(shown_, stop - shown_);
    if (stop < end && text[stop] == '\n' && piece.ends_with('\r')) piece.remove_suffix(1);
    out += printable(piece);
    if (stop < end) out += text[stop];
    shown_ = std::min(end, stop + 1);
  }
  return out;
}

}  // namespace circlet::app
