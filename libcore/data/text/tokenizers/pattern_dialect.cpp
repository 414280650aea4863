#include "data/text/tokenizers/pattern_dialect.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/diagnostic.h"

namespace circlet::tokenizers {
namespace {

class DialectRewriter {
 public:
  explicit DialectRewriter(std::string_view pattern) : pattern_(pattern), rest_(pattern) {}

  std::string rewritten() && {
    while (!rest_.empty()) {
      if (rest_[0] == '\\')
        escape();
      else if (is_in_class_)
        class_member();
      else if (rest_[0] == '[')
        open_class();
      else if (rest_.starts_with("(?") || rest_.starts_with("(*"))
        open_group();
      else if (rest_[0] == '{')
        interval();
      else
        copy(1);
    }
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(std::size_t size) const {
    fail(Code::BadTokenizer, "circlet lacks '{}' in the pattern '{}'", rest_.substr(0, size), pattern_);
  }

  void put(std::string_view text, std::size_t in_place_of) {
    result_ += text;
    rest_.remove_prefix(in_place_of);
  }
  void copy(std::size_t size) { put(rest_.substr(0, size), size); }

  void escape() {
    if (rest_.size() < 2) refuse(1);
    const char letter = rest_[1];
    const std::size_t brace = rest_.substr(2).starts_with('{') ? rest_.find('}') : rest_.npos;
    if (letter == 's' || letter == 'S') {
      // PCRE2's own \s also takes U+180E.
      put(letter == 's' ? "\\p{White_Space}" : "\\P{White_Space}", 2);
    } else if ((letter == 'p' || letter == 'P') && brace != rest_.npos) {
      // A script's bare name would also take the characters that it shares with others.
      const std::string_view name = rest_.substr(3, brace - 3);
      put(fmt::format("\\{}{{{}{}}}", letter, name.size() > 2 ? "sc:" : "", name), brace + 1);
    } else if (letter == 'x' && brace != rest_.npos) {
      copy(brace + 1);
    } else if (letter == 'u' && rest_.size() >= 6) {
      put(fmt::format("\\x{{{}}}", rest_.substr(2, 4)), 6);
    } else if (std::isalnum(static_cast<unsigned char>(letter)) == 0 ||
               std::string_view("dDrntfAz").find(letter) != rest_.npos) {
      copy(2);
    } else {
      refuse(2);
    }
  }

  void open_class() {
    copy(rest_.starts_with("[^") ? 2 : 1);
    if (rest_.starts_with(']')) copy(1);
    is_in_class_ = true;
  }

  // Oniguruma nests classes, and intersects them.
  void class_member() {
    if (rest_[0] == '[' || rest_.starts_with("&&")) refuse(2);
    is_in_class_ = rest_[0] != ']';
    copy(1);
  }

  void open_group() {
    static constexpr std::array<std::string_view, 7> known{"(?:", "(?i:", "(?=", "(?!", "(?<=", "(?<!", "(?>"};
    const auto found = std::ranges::find_if(known, [&](std::string_view start) { return rest_.starts_with(start); });
    if (found == known.end()) refuse(4);
    copy(found->size());
  }

  // In Oniguruma, {,n} is an interval, {n,m}+ repeats one, and {n}? makes one optional.
  void interval() {
    const std::size_t end = rest_.find_first_not_of("0123456789,", 1);
    if (end != rest_.npos && end > 1 && rest_[end] == '}') {
      const std::string_view after = rest_.substr(end + 1);
      if (rest_[1] == ',') refuse(end + 1);
      if (after.starts_with('+') || (after.starts_with('?') && rest_.find(',') > end)) refuse(end + 2);
    }
    copy(1);
  }

  std::string_view pattern_, rest_;
  std::string result_;
  bool is_in_class_ = false;
};

}  // namespace

std::string in_pcre2_dialect(std::string_view pattern) { return DialectRewriter(pattern).rewritten(); }

}  // namespace circlet::tokenizers
