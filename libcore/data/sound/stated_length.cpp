#include "data/sound/stated_length.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "base/diagnostic.h"

namespace circlet {
namespace {

// Fewer at the file's end.
std::string bytes_at(const ByteSource& file, Index offset, Index count) {
  std::string bytes(std::clamp<Index>(file.size() - offset, 0, count), '\0');
  if (!bytes.empty()) file.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

Index riff_chunk_size(std::string_view header) {
  Index size = 0;
  for (int i = 7; i >= 4; --i) size = size * 256 + static_cast<unsigned char>(header[i]);
  return size;
}

// A program that cannot seek back to the header leaves about 2 or 4 GiB there.
bool is_placeholder_size(Index size) { return (size >= 0x7FFE0000 && size <= 0x80000000) || size >= 0xFFFF0000; }

bool starts_riff_chunk(const ByteSource& file, Index offset) {
  const std::string header = bytes_at(file, offset, 8);
  return header.size() == 8 && offset + 8 + riff_chunk_size(header) <= file.size() &&
         std::all_of(header.begin(), header.begin() + 4, [](char c) { return c >= ' ' && c <= '~'; });
}

StatedLength check_wav_length(const ByteSource& file) {
  constexpr int most_chunks = 1000;
  Index offset = 12;
  for (int chunk = 0; chunk < most_chunks; ++chunk) {
    const std::string header = bytes_at(file, offset, 8);
    if (header.size() < 8) break;
    const Index size = riff_chunk_size(header), left = file.size() - offset - 8;
    if (header.starts_with("data")) {
      if (size == 0 && !starts_riff_chunk(file, offset + 8)) return {.blank_at = offset + 4};
      if (size <= left || is_placeholder_size(size)) break;
      fail(Code::BadData, "it is cut short: expected {} bytes of samples, found {}", size, left);
    }
    offset += 8 + size + size % 2;
  }
  return {};
}

// A whole page ends the file, or is marked as the last.
void check_ogg_length(const ByteSource& file) {
  constexpr std::size_t header_bytes = 27;
  constexpr Index searched = Index{1} << 17;  // two of the largest pages
  const std::string tail = bytes_at(file, std::max<Index>(0, file.size() - searched), searched);
  for (std::size_t page = tail.find("OggS"); page != std::string::npos; page = tail.find("OggS", page + 1)) {
    if (page + header_bytes > tail.size()) break;
    const std::size_t segments = static_cast<unsigned char>(tail[page + header_bytes - 1]);
    std::size_t end = page + header_bytes + segments;
    for (const char size : std::string_view(tail).substr(page + header_bytes, segments)) {
      end += static_cast<unsigned char>(size);
    }
    const bool is_last = (tail[page + 5] & 4) != 0;
    if (end == tail.size() || (is_last && end < tail.size())) return;
  }
  fail(Code::BadData, "it is cut short: its last Ogg page is not whole");
}

bool counts_mp3_frames(const ByteSource& file) {
  Index tag_bytes = 0;
  if (const std::string tag = bytes_at(file, 0, 10); tag.size() == 10 && tag.starts_with("ID3")) {
    for (const char digit : tag.substr(6)) tag_bytes = tag_bytes * 128 + (digit & 127);
    tag_bytes += 10;
  }
  const std::string frame = bytes_at(file, tag_bytes, 48);
  return frame.find("Xing") != std::string::npos || frame.find("Info") != std::string::npos;
}

}  // namespace

StatedLength check_stated_length(const ByteSource& file) {
  const std::string start = bytes_at(file, 0, 12);
  if (start.starts_with("RIFF") && start.ends_with("WAVE")) return check_wav_length(file);
  if (start.starts_with("OggS")) check_ogg_length(file);
  return {.is_counted = counts_mp3_frames(file)};
}

}  // namespace circlet
