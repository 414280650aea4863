// The steps that split a text into the pieces within which tokens merge.
#include "data/text/tokenizers/byte_spelling.h"
#include "data/text/tokenizers/step_fields.h"
#include "data/text/tokenizers/steps.h"

namespace circlet::tokenizers {
namespace {

// Appends what becomes of one piece.
using SplitStep = std::function<void(Piece piece, std::vector<Piece>& pieces)>;

// What becomes of a match.
enum class Behavior { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };

Behavior behavior_field(const Json& step) {
  const std::string name = text_field(step, "behavior");
  if (name == "Removed") return Behavior::Removed;
  if (name == "Isolated") return Behavior::Isolated;
  if (name == "MergedWithPrevious") return Behavior::MergedWithPrevious;
  if (name == "MergedWithNext") return Behavior::MergedWithNext;
  if (name == "Contiguous") return Behavior::Contiguous;
  fail(Code::BadTokenizer, "circlet lacks the behavior '{}'", name);
}

bool stay_together(Behavior behavior, bool left_matches, bool right_matches) {
  if (behavior == Behavior::MergedWithPrevious) return !left_matches && right_matches;
  if (behavior == Behavior::MergedWithNext) return left_matches && !right_matches;
  return behavior == Behavior::Contiguous && left_matches == right_matches;
}

SplitStep splitting(Pattern pattern, Behavior behavior, bool inverts = false) {
  return [pattern = std::move(pattern), behavior, inverts](const Piece& piece, std::vector<Piece>& pieces) {
    const std::vector<Stretch> stretches = pattern(piece.text);
    const auto matches = [&](std::size_t i) { return stretches[i].is_match != inverts; };
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      const std::size_t begin = stretches[i].begin;
      while (i + 1 < stretches.size() && stay_together(behavior, matches(i), matches(i + 1))) ++i;
      if (begin == stretches[i].end || (behavior == Behavior::Removed && matches(i))) continue;
      pieces.push_back({piece.text.substr(begin, stretches[i].end - begin), piece.is_at_start && begin == 0});
    }
  };
}

void keep_whole(Piece piece, std::vector<Piece>& pieces) { pieces.push_back(std::move(piece)); }

SplitStep byte_level_step(const Json& step) {
  constexpr const char* gpt2_words = R"('(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+)";
  SplitStep split = keep_whole;
  if (flag_field(step, "use_regex", true)) split = splitting(regular_pattern(gpt2_words), Behavior::Isolated);
  const bool adds_space = flag_field(step, "add_prefix_space", true);
  return [split = std::move(split), adds_space](Piece piece, std::vector<Piece>& pieces) {
    if (adds_space && !piece.text.starts_with(' ')) piece.text.insert(0, " ");
    const std::size_t first = pieces.size();
    split(std::move(piece), pieces);
    for (Piece& word : std::span(pieces).subspan(first)) word.text = spelled_as_characters(word.text);
  };
}

SplitStep metaspace_step(const Json& step) {
  std::string mark = inserted_field(step, "replacement");
  SplitStep split = splitting(literal_pattern(mark), Behavior::MergedWithNext);
  if (!flag_field(step, "split", true)) split = keep_whole;
  return [mark = std::move(mark), split = std::move(split), space = literal_pattern(" "),
          prepending = prepending_field(step)](Piece piece, std::vector<Piece>& pieces) {
    piece.text = with_replaced(piece.text, space, mark);
    const bool prepends = prepending == Prepending::Always || (prepending == Prepending::First && piece.is_at_start);
    if (prepends && !piece.text.starts_with(mark)) piece.text.insert(0, mark);
    split(std::move(piece), pieces);
  };
}

SplitStep pre_tokenizer_step(const Json& step) {
  const std::string type = text_field(step, "type");
  if (type == "ByteLevel") return byte_level_step(step);
  if (type == "Metaspace") return metaspace_step(step);
  if (type == "Split") return splitting(pattern_field(step), behavior_field(step), flag_field(step, "invert", false));
  if (type == "Digits") {
    return splitting(regular_pattern(R"(\p{N})"),
                     flag_field(step, "individual_digits", false) ? Behavior::Isolated : Behavior::Contiguous);
  }
  refuse_step("pre-tokenizer", step);
}

}  // namespace

PreTokenizer read_pre_tokenizer(const Json& root) {
  std::vector<SplitStep> steps;
  for (const Json* const step : steps_of(root, "pre_tokenizer", "pretokenizers"))
    steps.push_back(pre_tokenizer_step(*step));
  return [steps = std::move(steps)](std::string_view text, bool is_at_start) {
    std::vector<Piece> pieces{{std::string(text), is_at_start}};
    for (const SplitStep& step : steps) {
      for (Piece& piece : std::exchange(pieces, {})) step(std::move(piece), pieces);
      std::size_t bytes = 0;
      for (const Piece& piece : pieces) bytes += piece.text.size();
      check_growth(text.size(), bytes);
    }
    return pieces;
  };
}

}  // namespace circlet::tokenizers
