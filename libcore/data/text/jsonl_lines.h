// The lines of a JSONL file that are not blank, read a piece of the file at a time.
#pragma once

#include <optional>

#include "io/byte_source.h"

namespace circlet {

struct JsonlLine {
  Index number = 0;  // from 1
  std::string text;
};

class JsonlLines {
 public:
  // The file outlives this. Messages use `path`.
  JsonlLines(const ByteSource& file, const std::string& path);

  // In UTF-8, without a byte order mark. Throws Error for a line past the limit.
  std::optional<JsonlLine> next();

 private:
  bool has_more();

  std::shared_ptr<const ByteSource> bytes_;
  std::string path_, piece_;
  std::string_view unread_;  // of the piece
  Index offset_ = 0, number_ = 0;
  bool follows_return_ = false;
};

}  // namespace circlet
