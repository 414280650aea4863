#include "data/text/token_rows.h"

#include <algorithm>

#include "base/work_queue.h"
#include "data/files/odd_data.h"
#include "data/files/words.h"
#include "data/text/jsonl_lines.h"
#include "data/text/row_encoder.h"

namespace circlet {
namespace {

// Enough to keep the threads busy, and little beside a model.
std::vector<JsonlLine> next_lines(JsonlLines& lines, int threads) {
  constexpr std::size_t bytes_a_thread = std::size_t{1} << 19;
  std::vector<JsonlLine> some;
  for (std::size_t bytes = 0; bytes < bytes_a_thread * static_cast<std::size_t>(std::clamp(threads, 1, 32));) {
    std::optional<JsonlLine> line = lines.next();
    if (!line) break;
    bytes += line->text.size() + sizeof(EncodedRow);
    some.push_back(std::move(*line));
  }
  return some;
}

// Lines are begun in order, and each that is begun is finished, so the error is the first line's on any number of
// threads.
std::vector<EncodedRow> encode_lines(const std::vector<JsonlLine>& lines, const RowEncoder& encoder,
                                     const std::string& path, int threads) {
  constexpr Index least_lines_a_thread = 4;
  std::vector<EncodedRow> rows(lines.size());
  std::vector<std::optional<Diagnostic>> faults(lines.size());
  WorkQueue queue(std::ssize(lines));
  queue.run(static_cast<int>(std::min<Index>(threads, std::ssize(lines) / least_lines_a_thread)), [&](bool) {
    while (const std::optional<Index> i = queue.take()) {
      try {
        rows[*i] = encoder.encode(lines[*i].text);
        rows[*i].row.line = lines[*i].number;
      } catch (const Error& error) {
        faults[*i] = error.diagnostic();
        queue.stop();
      }
    }
  });
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (faults[i]) fail(faults[i]->code, "{}, line {}: {}", path, lines[i].number, faults[i]->message);
  }
  return rows;
}

struct RowTally {
  Index count = 0, first_line = 0;
  void add(Index line) {
    if (count++ == 0) first_line = line;
  }
};

// What became of a file's rows.
struct RowFates {
  Index all = 0;
  std::size_t longest = 0;
  RowTally cut, cut_to_nothing, empty;

  void report(const std::string& path, Index context, const Warn& warn) const {
    if (all == 0) fail(Code::BadData, "{} has no rows", path);
    if (empty.count == all) fail(Code::BadData, "{}: every row is empty", path);
    if (empty.count + cut_to_nothing.count == all) {
      fail(Code::BadData, "{}: no row has a token to learn within the @context of {}; the longest has {} tokens", path,
           context, longest);
    }
    if (cut.count > 0) {
      Message text = compose("{}: cut {} of {} rows to the @context of {} tokens, first on line {}; the longest has {}",
                             path, cut.count, all, context, cut.first_line, longest);
      if (cut_to_nothing.count > 0) {
        text += compose(". Left out {} of them with no answer left, first on line {}", cut_to_nothing.count,
                        cut_to_nothing.first_line);
      }
      warn_of_odd_data(warn, "{}", text);
    }
    if (empty.count > 0) {
      warn_of_odd_data(warn, "{}: left out {} of {} rows with nothing to learn, first on line {}", path, empty.count,
                       all, empty.first_line);
    }
  }
};

std::tm local_time_now() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return local;
}

}  // namespace

void read_token_rows(const ByteSource& file, const std::string& path, const TextCodec& codec, const TokenLimits& limits,
                     int threads, const Warn& warn, const std::function<void(TokenRow)>& take) {
  JsonlLines lines(file, path);
  const RowEncoder encoder(codec, limits);
  RowFates fates;
  for (auto some = next_lines(lines, threads); !some.empty(); some = next_lines(lines, threads)) {
    for (auto& [row, length] : encode_lines(some, encoder, path, threads)) {
      const bool is_cut = length > row.tokens.size();
      ++fates.all;
      fates.longest = std::max(fates.longest, length);
      if (is_cut) fates.cut.add(row.line);
      if (std::find(row.counts.begin(), row.counts.end(), true) == row.counts.end()) {
        (is_cut ? fates.cut_to_nothing : fates.empty).add(row.line);
      } else {
        take(std::move(row));
      }
    }
  }
  fates.report(path, limits.context, warn);
}

std::vector<Token> prompt_tokens(const TextCodec& codec, const std::string& prompt, bool is_raw, Index vocabulary) {
  if (!is_utf8(prompt)) fail(Code::BadData, "the prompt is not UTF-8");
  const bool is_chat = codec.chat_template && !is_raw;
  jinja::Budget budget;
  const std::string text =
      is_chat ? ChatTemplate(codec, local_time_now()).render({{chat_message("user", prompt)}, {}}, true, budget)
              : prompt;
  std::vector<Token> tokens = codec.tokenizer->encode(text, !is_chat);
  require_in_vocabulary(tokens, codec, vocabulary);
  return tokens;
}

}  // namespace circlet
