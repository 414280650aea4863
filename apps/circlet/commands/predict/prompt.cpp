#include "commands/predict/prompt.h"

#include <algorithm>
#include <csignal>

#include "cli/flag_groups.h"
#include "format/flatbuffer/nnpackage.h"
#include "io/file_watch.h"
#include "jobs/generate/generate.h"
#include "jobs/session/load_model.h"
#include "render/json.h"
#include "settings/values.h"
#include "term/signals.h"
#include "term/streamed_text.h"
#include "term/terminal.h"
#include "term/units.h"

namespace circlet::app {
namespace {

void check_prompt_flags(const Request& request) {
  constexpr std::string_view needing_prompt[]{"--raw", "--max-tokens", "--tokenizer", "--context"};
  constexpr std::string_view with_either[]{"--prompt", "--adapter", "--threads"};
  const std::vector<Flag> general = general_flags().flags;
  for (const std::string& flag : request.given_flags) {
    if (std::ranges::count(needing_prompt, flag) > 0) {
      if (!request.prompt) fail(Code::Usage, "{} needs --prompt TEXT", flag);
    } else if (request.prompt && std::ranges::count(with_either, flag) == 0 &&
               std::ranges::count(general, flag, &Flag::name) == 0) {
      fail(Code::Usage, "{} does not go with --prompt, which prints the answer to one text: leave either out", flag);
    }
  }
}

Answer generate_printing(Model model, const RunSettings& settings, const Prompt& prompt) {
  StreamedText shown;
  std::optional<DeferredInterrupts> deferred;  // once a line is begun, so that it can be ended
  Answer answer = generate(std::move(model), settings, prompt, [&](const Answer& so_far) {
    if (!deferred) deferred.emplace();
    print(shown.more(so_far.text));
    if (received_signal() == 0) return;
    print(shown.rest(so_far.text));
    fail(Code::Interrupted, "stopped by {} after {}", interrupter(), counted(std::ssize(so_far.tokens), "token"));
  });
  print(shown.rest(answer.text));
  return answer;
}

const char* stop_key(Answer::Stop stop) {
  return stop == Answer::Stop::EndToken ? "end_token" : stop == Answer::Stop::MaxTokens ? "max_tokens" : "context";
}

void log_ending(const Answer& answer) {
  const std::string tokens = counted(std::ssize(answer.tokens), "token");
  if (answer.stop == Answer::Stop::MaxTokens) {
    log_progress(fmt::format("Stopped after {}, ahead of the answer's end; --max-tokens allows more", tokens));
  } else if (answer.stop == Answer::Stop::FullContext) {
    log_progress(fmt::format("Stopped after {}, ahead of the answer's end: the context of {} is full", tokens,
                             grouped(answer.context)));
  }
  log_detail(fmt::format("{} of prompt; {} to the first of the answer",
                         counted(std::ssize(answer.prompt_tokens), "token"),
                         duration_text(answer.first_token_seconds)));
  if (answer.tokens.size() < 2) return;
  log_detail(fmt::format("{:.1f} tokens a second from then on",
                         static_cast<double>(answer.tokens.size() - 1) / answer.later_tokens_seconds));
}

}  // namespace

FlagGroup prompt_flags() {
  const Flag prompt{"--prompt", "TEXT",
                    "Print a language model's answer to this message, taking the likeliest token each time. Without a "
                    "chat template, the model continues the text.",
                    [](Request& r, const std::string& text) { r.prompt = text; }};
  const Flag raw{"--raw", "", "Continue the prompt as it is, although there is a chat template.",
                 [](Request& r, const std::string& /*value*/) { r.raw_prompt = true; }};
  const Flag most{"--max-tokens", "N", "Stop the answer after N tokens.",
                  [](Request& r, const std::string& value) { r.max_tokens = parse_count(value); },
                  std::to_string(Request{}.max_tokens)};
  return {"Prompt", {prompt, raw, most}, check_prompt_flags};
}

int answer_prompt(const Request& request) {
  FileWatch source(model_file_at(request.models[0]));
  Model model = load_model(request.models[0]);
  const Prompt prompt{*request.prompt, request.raw_prompt, request.max_tokens};
  const bool is_json = request.format == ReportFormat::Json;
  const Answer answer =
      is_json ? generate(std::move(model), request.settings.run, prompt, [](const Answer&) { throw_if_interrupted(); })
              : generate_printing(std::move(model), request.settings.run, prompt);
  source.require_unchanged();
  if (is_json) {
    print(document({{"prompt_tokens", answer.prompt_tokens},
                    {"tokens", answer.tokens},
                    {"text", answer.text},
                    {"stop", stop_key(answer.stop)},
                    {"first_token_seconds", answer.first_token_seconds},
                    {"later_tokens_seconds", answer.later_tokens_seconds}}));
  }
  log_ending(answer);
  return 0;
}

}  // namespace circlet::app
