#include "data/csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "graph/diagnostic.h"

namespace circlet {

struct CsvRows::Parser {
  static void on_field(void* text, std::size_t size, void* self) {
    static_cast<Parser*>(self)->row.fields.emplace_back(std::string_view(static_cast<const char*>(text), size));
  }
  static void on_row_end(int /*terminator*/, void* self) { static_cast<Parser*>(self)->row_ended = true; }

  csv_parser state{};
  CsvRow row;
  bool row_ended = false;
};

CsvRows::CsvRows(std::string path, Bytes contents, char delimiter)
    : path_(std::move(path)),
      contents_(std::move(contents)),
      rest_(reinterpret_cast<const char*>(contents_.data()), contents_.size()),
      parser_(std::make_unique<Parser>()) {
  if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
    fail(Code::BadData, "{}: expected UTF-8, found UTF-16; save it as CSV UTF-8", path_);
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  // Strict, since a quote that is left open would otherwise swallow the rows below it.
  csv_init(&parser_->state, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  csv_set_delim(&parser_->state, delimiter);
}

CsvRows::~CsvRows() { csv_free(&parser_->state); }

std::optional<CsvRow> CsvRows::next() {
  while (!rest_.empty()) {
    parser_->row = {.line = lines_read_ + 1, .fields = {}};
    parser_->row_ended = false;
    while (!parser_->row_ended && !rest_.empty()) parse_line();
    if (!std::ranges::all_of(parser_->row.fields, &std::string::empty)) return std::move(parser_->row);
  }
  return std::nullopt;
}

void CsvRows::parse_line() {
  const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size() - 1);
  const std::size_t size = end + (rest_.substr(end).starts_with("\r\n") ? 2 : 1);
  csv_parser* state = &parser_->state;
  const bool parsed = csv_parse(state, rest_.data(), size, Parser::on_field, Parser::on_row_end, parser_.get()) == size;
  rest_.remove_prefix(size);
  ++lines_read_;
  if (!parsed || (rest_.empty() && csv_fini(state, Parser::on_field, Parser::on_row_end, parser_.get()) != 0)) {
    fail(Code::BadData,
         "{}, line {}: a quote is out of place or never closed; quote the whole field, and double the quotes within it",
         path_, parser_->row.line);
  }
}

}  // namespace circlet
