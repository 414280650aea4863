#include "data/wake_word.h"

#include <algorithm>
#include <array>
#include <vector>

#include "data/files/words.h"

namespace circlet {
namespace {

// In lower case, between the underscores, hyphens, dots, spaces and digits.
std::vector<std::string> words_in_name(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char letter : folded_case(name)) {
    if (std::string_view("_-. 0123456789").find(letter) == std::string_view::npos) {
      words.back() += letter;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

// The higher, the surer that the name is the wake word's.
int wake_word_rank(std::string_view name) {
  if (means_everything_else(name)) return -1;
  constexpr std::array signs{"wake",   "wakeword", "hotword", "keyword", "positive", "positives", "pos",
                             "target", "true",     "yes",     "hey",     "hi",       "ok",        "okay"};
  const std::vector<std::string> words = words_in_name(name);
  return !words.empty() && std::ranges::count(signs, words[0]) > 0 ? 1 : 0;
}

// The one name that ranks above the rest, which are one other name, or else all mean everything else.
std::optional<std::string> wake_word_among(std::span<const std::string> names) {
  const auto best = std::ranges::max_element(names, {}, wake_word_rank);
  const int rank = wake_word_rank(*best);
  const auto ranked = [&](int wanted) { return std::ranges::count(names, wanted, wake_word_rank); };
  if (rank < 0 || ranked(rank) > 1 || (names.size() == 1 && rank == 0)) return std::nullopt;
  return names.size() <= 2 || ranked(-1) + 1 == std::ssize(names) ? std::optional(*best) : std::nullopt;
}

}  // namespace

bool means_everything_else(std::string_view name) {
  constexpr std::array negations{"not", "non", "no"};
  constexpr std::array kinds{"other",   "others",   "negative", "negatives", "neg",     "background", "backgrounds",
                             "unknown", "unknowns", "noise",    "noises",    "silence", "ambient",    "none",
                             "nothing", "else",     "rest",     "false",     "filler",  "garbage",    "speech",
                             "music",   "notwake",  "nonwake",  "nowake"};
  const std::vector<std::string> words = words_in_name(name);
  if (words.empty()) return false;
  if (words.size() > 1 && std::ranges::count(negations, words[0]) > 0) return true;
  // "hey_jo_negative" is such a folder, and "stop_music" is a command.
  const auto is_kind = [&](const std::string& word) { return std::ranges::count(kinds, word) > 0; };
  const bool ends_negative = words.back() == "neg" || words.back().starts_with("negative") || words.back() == "else";
  return is_kind(words[0]) || ends_negative;
}

Index wake_word_class(std::span<const std::string> names) {
  return names.size() == 2 && wake_word_rank(names[0]) > wake_word_rank(names[1]) ? 0 : 1;
}

ClassNumbers number_wake_classes(const std::string& source, std::span<const std::string> found, const Port& output,
                                 const DataContext& context) {
  const Index scores = element_count(output.shape);
  const std::vector<std::string>& known = context.stored.class_names;
  if (scores > 2 || are_numerals(found)) return number_classes(source, found, output, context);

  std::vector<std::string> names = known;
  if (known.empty() || are_numerals(known)) {
    const std::optional<std::string> word = wake_word_among(found);
    const auto other = std::ranges::find_if(found, [&](const std::string& name) { return name != word; });
    if (!word && !std::ranges::all_of(found, means_everything_else)) {
      if (scores == 2 || found.size() > 2) return number_classes(source, found, output, context);
      fail(Code::BadData,
           "{}: the model's one score is high for its wake word, and the names do not tell whether that is {}{}; pass "
           "@class_names OTHER,WORD with the wake word last, or call the other folder 'other'",
           source, in_quotes(found[0]), found.size() > 1 ? " or " + in_quotes(found[1]) : "");
    }
    names = {other != found.end() ? composed(*other) : "0", word ? composed(*word) : "1"};
  }
  // Any folder of everything else joins the model's own class for that.
  std::vector<std::string> merged(found.begin(), found.end());
  const std::vector<Index> positions = positions_among(names, found);
  for (std::size_t i = 0; names.size() == 2 && i < merged.size(); ++i) {
    const std::string& rest = names[1 - wake_word_class(names)];
    if (positions[i] < 0 && means_everything_else(found[i]) && (scores == 1 || means_everything_else(rest))) {
      merged[i] = scores == 1 ? names[0] : rest;
    }
  }
  DataContext naming = context;
  naming.stored.class_names = names;
  return number_classes(source, merged, output, naming);
}

}  // namespace circlet
