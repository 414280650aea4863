#include "data/text/tokenizers/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <ctime>
#include <memory>
#include <new>
#include <optional>

#include "data/text/tokenizers/pattern_dialect.h"
#include "data/text/tokenizers/unicode.h"
#include "io/loaded_library.h"

namespace circlet::tokenizers {
namespace {

struct Pcre2Library {
  LoadedLibrary library{"libpcre2-8.so.0", "libpcre2-8-0"};
  CIRCLET_LOADED(pcre2_compile_8);
  CIRCLET_LOADED(pcre2_jit_compile_8);
  CIRCLET_LOADED(pcre2_code_free_8);
  CIRCLET_LOADED(pcre2_match_8);
  CIRCLET_LOADED(pcre2_match_data_create_8);
  CIRCLET_LOADED(pcre2_match_data_free_8);
  CIRCLET_LOADED(pcre2_get_ovector_pointer_8);
  CIRCLET_LOADED(pcre2_get_error_message_8);
};

const Pcre2Library& pcre2() {
  static const Pcre2Library loaded;
  return loaded;
}

std::string pcre2_message(int error) {
  std::array<PCRE2_UCHAR8, 256> text{};
  pcre2().pcre2_get_error_message_8(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

// PCRE2 limits the work at one place of a text. This limits the sum over all places.
class SearchAllowance {
 public:
  explicit SearchAllowance(std::size_t bytes) : seconds_(2 + 1e-5 * static_cast<double>(bytes)) {}

  bool is_spent() {
    if (++attempts_ % attempts_per_look != 0) return false;
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    const double now = static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
    if (attempts_ == attempts_per_look) start_ = now;
    return now - start_ > seconds_;
  }

 private:
  static constexpr std::size_t attempts_per_look = 32;  // at the clock

  double seconds_;
  double start_ = 0;
  std::size_t attempts_ = 0;
};

void add_gap_up_to(std::vector<Stretch>& stretches, std::size_t end) {
  const std::size_t begin = stretches.empty() ? 0 : stretches.back().end;
  if (begin < end) stretches.push_back({begin, end, false});
}

void add_match(std::vector<Stretch>& stretches, std::size_t begin, std::size_t end) {
  add_gap_up_to(stretches, begin);
  stretches.push_back({begin, end, true});
}

std::vector<Stretch> search(const pcre2_code_8& code, const std::string& expression, std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<pcre2_match_data_8, void (*)(pcre2_match_data_8*)> match(
      pcre2().pcre2_match_data_create_8(1, nullptr), pcre2().pcre2_match_data_free_8);
  if (!match) throw std::bad_alloc();
  const PCRE2_SIZE* const bounds = pcre2().pcre2_get_ovector_pointer_8(match.get());
  SearchAllowance allowance(text.size());
  std::vector<Stretch> stretches;
  for (std::size_t at = 0;;) {
    const int status = pcre2().pcre2_match_8(&code, reinterpret_cast<PCRE2_SPTR8>(text.data()), text.size(), at,
                                             PCRE2_NO_UTF_CHECK, match.get(), nullptr);
    if (status < PCRE2_ERROR_NOMATCH || allowance.is_spent())
      fail(Code::LimitExceeded, "the pattern '{}' takes too much work on a text of {} bytes", expression, text.size());
    const std::size_t end = status >= 0 ? bounds[1] : at;
    const bool follows_match = !stretches.empty() && stretches.back().end == at;
    if (end > at || (status >= 0 && !follows_match)) add_match(stretches, at, end);
    if (at == text.size()) break;
    at = end > at ? end : at + first_character(text.substr(at)).size;
  }
  add_gap_up_to(stretches, text.size());
  return stretches;
}

}  // namespace

Pattern literal_pattern(std::string literal) {
  if (literal.empty()) fail(Code::BadTokenizer, "a pattern is empty");
  return [literal = std::move(literal)](std::string_view text) {
    std::vector<Stretch> stretches;
    for (std::size_t at = text.find(literal); at != text.npos; at = text.find(literal, at + literal.size()))
      add_match(stretches, at, at + literal.size());
    add_gap_up_to(stretches, text.size());
    return stretches;
  };
}

Pattern regular_pattern(const std::string& expression) {
  const std::string limited = "(*LIMIT_MATCH=10000000)(*LIMIT_HEAP=65536)(*LF)" + in_pcre2_dialect(expression);
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  // Anchored, so that search() gets to look at the clock between places.
  const std::shared_ptr<pcre2_code_8> code(
      pcre2().pcre2_compile_8(reinterpret_cast<PCRE2_SPTR8>(limited.data()), limited.size(),
                              PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_ANCHORED, &error, &error_offset, nullptr),
      pcre2().pcre2_code_free_8);
  if (!code) fail(Code::BadTokenizer, "cannot use the pattern '{}': {}", expression, pcre2_message(error));
  pcre2().pcre2_jit_compile_8(code.get(), PCRE2_JIT_COMPLETE);  // where it fails, PCRE2 interprets
  return [code, expression](std::string_view text) { return search(*code, expression, text); };
}

std::string with_replaced(std::string_view text, const Pattern& pattern, std::string_view replacement) {
  std::string result;
  for (const auto& [begin, end, is_match] : pattern(text))
    result += is_match ? replacement : text.substr(begin, end - begin);
  return result;
}

}  // namespace circlet::tokenizers
