// Splits CSV into rows of fields, as spreadsheets and scripts write it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.h"

namespace circlet {

inline constexpr std::array csv_delimiters{',', ';', '\t'};

struct CsvRow {
  std::int64_t line = 0;            // where it begins, from 1
  std::vector<std::string> fields;  // without their quotes, or the spaces around them
  bool is_unended = false;          // the file ends within its line
};

// Takes UTF-8 with or without a byte order mark, and any line ending. Errors name `path` and the line.
class CsvRows {
 public:
  CsvRows(std::string path, std::shared_ptr<const ByteSource> source, char delimiter);
  CsvRows(std::string path, Bytes contents, char delimiter);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  // Skips the rows whose fields are all empty.
  std::optional<CsvRow> next();

 private:
  struct Parser;

  bool has_more();
  void parse_piece();

  std::string path_;
  std::shared_ptr<const ByteSource> source_;
  Index offset_ = 0;  // of the next chunk
  std::string chunk_;
  std::string_view rest_;  // of the chunk
  std::int64_t lines_read_ = 0;
  std::unique_ptr<Parser> parser_;
};

}  // namespace circlet
