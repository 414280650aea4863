#include "data/text/jinja/lexer.h"

#include <algorithm>
#include <charconv>

#include "base/one_of.h"
#include "data/files/words.h"
#include "data/text/jinja/budget.h"
#include "data/text/jinja/characters.h"

namespace circlet::jinja {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_name(char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// Jinja reads every line ending as \n, and drops the one at the end.
std::string with_plain_line_ends(std::string_view source) {
  std::string text;
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (!source.substr(i).starts_with("\r\n")) text += source[i] == '\r' ? '\n' : source[i];
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source), rest_(source) {}

  std::vector<Lexeme> run() try {
    while (!rest_.empty()) {
      read_text();
      if (!rest_.empty()) read_tag();
    }
    add(Kind::End, "");
    return std::move(lexemes_);
  } catch (Fault& fault) {
    fault.line = line_;
    throw;
  }

 private:
  using Kind = Lexeme::Kind;

  char peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  void add(Kind kind, std::string_view text) { lexemes_.push_back({kind, std::string(text), line_}); }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  void skip_space() { take(rest_.size() - stripped(rest_, Ends::Left).size()); }

  void read_text() {
    std::size_t size = 0;
    while (size < rest_.size() && !is_one_of(rest_.substr(size, 2), {"{{", "{%", "{#"})) ++size;
    std::string_view text = rest_.substr(0, size);
    if (peek(size + 2) == '-') {
      text = stripped(text, Ends::Right);
    } else if (size < rest_.size() && peek(size + 1) != '{' && peek(size + 2) != '+') {
      const std::size_t last_line = text.rfind('\n') + 1, done = source_.size() - rest_.size();
      const bool starts_line = last_line > 0 || done == 0 || source_[done - 1] == '\n';
      if (starts_line && stripped(text.substr(last_line), Ends::Left).empty()) text = text.substr(0, last_line);
    }
    if (!text.empty()) add(Kind::Text, text);
    take(size);
  }

  void read_tag() {
    const char opener = take(2)[1];
    if (peek() == '-' || peek() == '+') take(1);
    const char sign = opener == '#' ? skip_comment() : read_words(opener == '%');
    if (sign == '-') skip_space();
    if (sign == '\0' && opener != '{' && peek() == '\n') take(1);
  }

  // This and read_words() give the - or + at the tag's end, or 0.
  char skip_comment() {
    const std::size_t end = rest_.find("#}");
    if (end == std::string_view::npos) refuse("a comment is not closed");
    const char last = end > 0 ? rest_[end - 1] : '\0';
    take(end + 2);
    return last == '-' || last == '+' ? last : '\0';
  }

  char read_words(bool is_block) {
    add(is_block ? Kind::BlockStart : Kind::OutputStart, is_block ? "{%" : "{{");
    const std::string_view closer = is_block ? "%}" : "}}";
    const int first_line = line_;
    int open_braces = 0;
    for (skip_space(); !rest_.empty(); skip_space()) {
      const char next = peek();
      const bool has_sign = next == '-' || (is_block && next == '+');
      if (open_braces == 0 && rest_.substr(has_sign ? 1 : 0).starts_with(closer)) {
        add(Kind::TagEnd, take(has_sign ? 3 : 2));
        return has_sign ? next : '\0';
      }
      if (next == '{') ++open_braces;
      if (next == '}' && open_braces > 0) --open_braces;
      read_word();
    }
    line_ = first_line;
    refuse("a tag is not closed with '{}'", closer);
  }

  std::size_t end_of_run(std::size_t start, bool (*belongs)(char)) const {
    while (belongs(peek(start))) ++start;
    return start;
  }

  void read_word() {
    if (peek() == '"' || peek() == '\'') {
      read_string();
    } else if (is_digit(peek())) {
      read_number();
    } else if (const std::size_t size = end_of_run(0, is_in_name); size > 0) {
      if (size > most_name_bytes)
        throw Fault(Fault::Kind::Limit, fmt::format("a name has over {} bytes", most_name_bytes));
      add(Kind::Name, take(size));
    } else if (is_one_of(rest_.substr(0, 2), {"==", "!=", "<=", ">=", "//", "**"})) {
      add(Kind::Symbol, take(2));
    } else if (std::string_view("+-*/%~[](){}<>=.:|,").find(peek()) != std::string_view::npos) {
      add(Kind::Symbol, take(1));
    } else {
      refuse("unexpected character '{}'", take_character(rest_));
    }
  }

  // The parser refuses what is no number in the end, such as 0x1F.
  void read_number() {
    std::size_t size = end_of_run(0, is_in_name);
    const bool is_index = lexemes_.back().kind == Kind::Symbol && lexemes_.back().text == ".";
    if (!is_index && peek(size) == '.' && is_digit(peek(size + 1))) size = end_of_run(size + 1, is_in_name);
    const bool has_exponent = peek(size - 1) == 'e' || peek(size - 1) == 'E';
    if (has_exponent && (peek(size) == '-' || peek(size) == '+')) size = end_of_run(size + 1, is_digit);
    add(Kind::Number, take(size));
  }

  void read_string() {
    const char quote = take(1)[0];
    const int first_line = line_;
    std::string text;
    while (!rest_.empty() && peek() != quote) {
      const char next = take(1)[0];
      text += next == '\\' ? read_escape() : std::string(1, next);
    }
    if (take(1).empty()) {
      line_ = first_line;
      refuse("a string is not closed");
    }
    add(Kind::String, text);
  }

  std::string read_escape() {
    const char letter = peek();
    if (const std::size_t at = std::string_view("ntrabfv\\'\"\n").find(letter); at != std::string_view::npos) {
      take(1);
      return std::string(std::string_view("\n\t\r\a\b\f\v\\'\"").substr(at, 1));
    }
    if (letter == 'N' || (letter & 0x80) != 0) refuse("the escape '\\{}' is not supported", take_character(rest_));
    const bool is_octal = letter >= '0' && letter <= '7';
    if (!is_octal && letter != 'x' && letter != 'u' && letter != 'U') return "\\";
    const std::size_t size = is_octal ? 3 : letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    if (!is_octal) take(1);
    const std::string_view digits = rest_.substr(0, size);
    std::uint32_t code = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, is_octal ? 8 : 16).ptr;
    if (take(end - digits.data()).size() < size && !is_octal) refuse("the escape '\\{}' needs {} digits", letter, size);
    return character_of(static_cast<std::int32_t>(code));
  }

  std::string_view source_, rest_;
  int line_ = 1;
  std::vector<Lexeme> lexemes_;
};

}  // namespace

std::vector<Lexeme> lex(std::string_view source) {
  if (source.size() > most_source_bytes) {
    throw Fault(Fault::Kind::Limit, fmt::format("the template has over {} MiB", most_source_bytes >> 20), 1);
  }
  if (!is_utf8(source)) throw Fault(Fault::Kind::Invalid, "the template is not UTF-8", 1);
  const std::string text = with_plain_line_ends(source);
  return Lexer(text).run();
}

}  // namespace circlet::jinja
