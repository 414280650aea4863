#include "data/files/csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "base/byte_order_mark.h"
#include "base/diagnostic.h"
#include "base/limits.h"

namespace circlet {

struct CsvRows::Parser {
  static void on_field(void* text, std::size_t size, void* self) {
    Parser& parser = *static_cast<Parser*>(self);
    if (size == 0 && csv_get_delim(&parser.state) == ' ') return;  // several spaces are one delimiter
    // Empty fields are only counted until one with text follows, so that a row of them costs no memory.
    if (++parser.width > limits::csv_columns || size == 0) return;
    parser.row.fields.resize(parser.width - 1);
    parser.row.fields.emplace_back(static_cast<const char*>(text), size);
  }
  static void on_row_end(int /*terminator*/, void* self) { static_cast<Parser*>(self)->row_ended = true; }

  bool parse(std::string_view text) {
    while (true) {
      text.remove_prefix(csv_parse(&state, text.data(), text.size(), on_field, on_row_end, this));
      if (text.empty() || state.quoted != 0 || text[0] != '"') return text.empty();
      // A quote within a field that did not begin with one is text, such as an inch mark.
      csv_set_opts(&state, options & ~CSV_STRICT);
      const std::size_t taken = csv_parse(&state, text.data(), 1, on_field, on_row_end, this);
      csv_set_opts(&state, options);
      if (taken == 0) return false;
      text.remove_prefix(1);
    }
  }

  // Strict, since a quote that is left open would otherwise swallow the rows below it.
  static constexpr unsigned char options = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;
  csv_parser state{};
  CsvRow row;
  Index width = 0;  // of the row so far
  Index row_bytes = 0;
  bool row_ended = false;
};

CsvRows::CsvRows(std::string path, Bytes contents, char delimiter)
    : CsvRows(std::move(path), in_memory(std::move(contents)), delimiter) {}

CsvRows::CsvRows(std::string path, std::shared_ptr<const ByteSource> source, char delimiter)
    : path_(std::move(path)), source_(std::move(source)), parser_(std::make_unique<Parser>()) {
  has_more();
  if (is_marked_as_utf16(rest_)) {
    fail(Code::BadData, "{}: expected UTF-8, found UTF-16; save it as CSV UTF-8", path_);
  }
  rest_ = without_byte_order_mark(rest_);
  csv_init(&parser_->state, Parser::options);
  csv_set_blk_size(&parser_->state, 1 << 16);
  csv_set_delim(&parser_->state, delimiter);
}

CsvRows::~CsvRows() { csv_free(&parser_->state); }

std::optional<CsvRow> CsvRows::next() {
  while (has_more()) {
    parser_->row = {.line = lines_read_ + 1, .fields = {}};
    parser_->row.fields.reserve(std::exchange(parser_->width, 0));
    parser_->row_bytes = 0;
    parser_->row_ended = false;
    while (!parser_->row_ended && has_more()) parse_piece();
    if (parser_->row.fields.empty()) continue;
    parser_->row.fields.resize(parser_->width);
    return std::move(parser_->row);
  }
  return std::nullopt;
}

bool CsvRows::has_more() {
  constexpr Index chunk_bytes = 1 << 16;
  if (!rest_.empty() || offset_ == source_->size()) return !rest_.empty();
  chunk_.resize(std::min(chunk_bytes, source_->size() - offset_));
  source_->read(offset_, std::as_writable_bytes(std::span(chunk_)));
  if (std::ssize(chunk_) == chunk_bytes && chunk_.back() == '\r') chunk_.pop_back();  // keeps CR LF together
  offset_ += std::ssize(chunk_);
  rest_ = chunk_;
  return true;
}

// Up to the end of a line, or of the chunk.
void CsvRows::parse_piece() {
  const std::size_t end = std::ranges::find_if(rest_, [](char c) { return c == '\r' || c == '\n'; }) - rest_.begin();
  const bool ends_line = end < rest_.size();
  const std::size_t size = end + (!ends_line ? 0 : rest_.substr(end).starts_with("\r\n") ? 2 : 1);
  parser_->row_bytes += static_cast<Index>(size);
  if (parser_->row_bytes > limits::csv_row_bytes) {
    fail(Code::LimitExceeded, "{}, line {}: expected a row of at most {} bytes; is a quote left open?", path_,
         parser_->row.line, limits::csv_row_bytes);
  }
  csv_parser* state = &parser_->state;
  const bool parsed = parser_->parse(rest_.substr(0, size));
  rest_.remove_prefix(size);
  if (ends_line) ++lines_read_;
  parser_->row.is_unended = !ends_line;
  if (!parsed || (!has_more() && csv_fini(state, Parser::on_field, Parser::on_row_end, parser_.get()) != 0)) {
    fail(Code::BadData,
         "{}, line {}: a quote is out of place or never closed; quote the whole field, and double the quotes within it",
         path_, parser_->row.line);
  }
  if (parser_->width > limits::csv_columns) {
    fail(Code::LimitExceeded, "{}, line {}: expected at most {} columns, found more", path_, parser_->row.line,
         limits::csv_columns);
  }
}

}  // namespace circlet
