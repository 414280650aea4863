#include "data/files/utf8_bytes.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/byte_order_mark.h"
#include "base/diagnostic.h"
#include "io/spool.h"

namespace circlet {

std::shared_ptr<const ByteSource> as_utf8(std::shared_ptr<const ByteSource> bytes, const std::string& path) {
  if (!is_marked_as_utf16(first_bytes(*bytes, 2))) return bytes;
  iconv_t opened = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    fail(Code::BadData, "{}: this system cannot convert UTF-16; save the file as UTF-8", path);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  constexpr Index piece = 16384;
  std::vector<char> in(piece), out(2 * piece);
  Spool text(path);
  for (Index done = 0; done < bytes->size();) {
    const Index count = std::min(piece, bytes->size() - done);
    bytes->read(done, std::as_writable_bytes(std::span(in).first(count)));
    char *from = in.data(), *to = out.data();
    std::size_t unread = count, room = out.size();
    iconv(converter.get(), &from, &unread, &to, &room);
    if (from == in.data()) fail(Code::BadData, "{}: expected UTF-16 text, found other bytes at {}", path, done);
    text.append(std::as_bytes(std::span(out.data(), to)));
    done += from - in.data();
  }
  return text.finish();
}

std::string text_in(std::shared_ptr<const ByteSource> bytes, const std::string& path) {
  const auto text = as_utf8(std::move(bytes), path);
  return std::string(without_byte_order_mark(first_bytes(*text, text->size())));
}

}  // namespace circlet
