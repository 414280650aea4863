// A language model's greedy answer to a prompt.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/text/tokenizer.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

struct Prompt {
  std::string text;
  bool is_raw = false;  // to be continued as it is, although there is a chat template
  Index max_tokens = 1;
};

struct Answer {
  enum class Stop { EndToken, MaxTokens, FullContext };

  std::vector<Token> prompt_tokens;
  std::vector<Token> tokens;  // with the end token, if it came
  std::string text;           // without it; the bytes that the tokens stand for, so perhaps not UTF-8
  Stop stop = Stop::EndToken;
  Index context = 0;
  double first_token_seconds = 0;  // planning and the prompt included
  double later_tokens_seconds = 0;
};

// `on_token`, which may be null, is given the answer so far after each token, and may throw to end it.
Answer generate(Model model, const RunSettings& settings, const Prompt& prompt,
                const std::function<void(const Answer&)>& on_token = {});

}  // namespace circlet
