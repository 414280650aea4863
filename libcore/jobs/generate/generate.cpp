#include "jobs/generate/generate.h"

#include <algorithm>

#include "base/stopwatch.h"
#include "compile/runnable.h"
#include "data/text/token_rows.h"
#include "edit/adapters/attach.h"
#include "jobs/generate/next_token.h"

namespace circlet {
namespace {

Decoder decoder_to_prompt(const Model& model) {
  std::optional<Decoder> decoder = find_decoder(model);
  if (!decoder) fail(Code::NoDecoder, "a prompt needs a language model, which takes tokens and gives their logits");
  require_runnable(model, decoder->entry);
  return std::move(*decoder);
}

Index context_to_fill(const Decoder& decoder, const std::optional<Index>& asked) {
  if (asked > decoder.context) {
    fail(Code::Usage, "@context is {}, but the model holds at most {} tokens", *asked, decoder.context);
  }
  return asked.value_or(decoder.context);
}

void require_fitting_prompt(Index tokens, Index context, const Decoder& decoder) {
  if (tokens == 0) fail(Code::Usage, "the prompt comes to no token: give it some text");
  if (tokens <= context) return;
  if (tokens <= decoder.context) {
    fail(Code::Usage, "the prompt comes to {} tokens, but @context is {}: raise that, or shorten the prompt", tokens,
         context);
  }
  fail(Code::Usage, "the prompt comes to {} tokens, but the model holds at most {}: shorten it", tokens,
       decoder.context);
}

}  // namespace

Answer generate(Model model, const RunSettings& settings, const Prompt& prompt,
                const std::function<void(const Answer&)>& on_token) {
  model = with_adapters(std::move(model), settings.adapter);
  const Decoder decoder = decoder_to_prompt(model);
  Answer answer{.context = context_to_fill(decoder, settings.data.context)};
  const TextCodec codec = open_text_codec(settings.data.tokenizer, model.bundle);
  std::vector<Token> sequence = answer.prompt_tokens =
      prompt_tokens(codec, prompt.text, prompt.is_raw, decoder.vocabulary);
  require_fitting_prompt(std::ssize(sequence), answer.context, decoder);

  // The last token needs no place, since nothing follows from it.
  const Index most_tokens = std::min(prompt.max_tokens, answer.context - std::ssize(sequence) + 1);
  const Stopwatch watch;
  const NextToken next = decoder.caches.empty() ? next_token_of_plain(model, decoder, settings)
                                                : next_token_with_caches(model, decoder, settings,
                                                                         {std::ssize(sequence) + most_tokens - 1});
  while (std::ssize(answer.tokens) < most_tokens) {
    const Token token = next(sequence);
    if (answer.tokens.empty()) answer.first_token_seconds = watch.seconds();
    answer.later_tokens_seconds = watch.seconds() - answer.first_token_seconds;
    sequence.push_back(token);
    answer.tokens.push_back(token);
    if (std::ranges::count(codec.end_tokens, token) > 0) return answer;
    answer.text = codec.tokenizer->decode(answer.tokens);
    if (on_token) on_token(answer);
  }
  answer.stop = most_tokens == prompt.max_tokens ? Answer::Stop::MaxTokens : Answer::Stop::FullContext;
  return answer;
}

}  // namespace circlet
