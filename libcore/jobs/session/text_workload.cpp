#include "jobs/session/text_workload.h"

#include <algorithm>

#include "compile/lower_sequence.h"
#include "compile/runnable.h"
#include "data/files/port_files.h"
#include "data/text/token_table.h"
#include "data/text_runs.h"
#include "runtime/cpu_count.h"
#include "settings/table.h"

namespace circlet {
namespace {

// Where rows fill more of their runs, few can share one, and a constant mask is cheaper.
constexpr double fill_worth_packing = 0.7;

// What shows that the user means text; empty if nothing does.
Message sign_of_text(const DataRequest& request) {
  if (names_jsonl(request)) return compose("the JSONL file '{}'", *request.path);
  if (request.tokenizer) return Message::naming("tokenizer");
  return request.context ? Message::naming("context") : Message();
}

void check_text_settings(const RunSettings& run) {
  const TrainSettings settings{.run = run};
  refuse_for_text(settings, {"signature", "input_shape", "output", "stream"},
                  "it runs from its tokens to its logits, over a whole row at once");
  if (!run.data.inputs.empty() || !run.data.targets.empty()) {
    fail(Code::Usage, "a language model takes texts or chats as @data FILE.jsonl, and no @input or @target");
  }
  refuse_for_text(settings,
                  {"label", "images", "class_names", "rescale", "mean", "std", "features", "sample_rate", "noise",
                   "skip_calls", "window", "columns", "standardize", "reconstruct", "anchors", "box_scales",
                   "box_order", "box_size", "ignore_label"},
                  "its data is text");
  if (run.loss.value_or(kernels::Loss::CrossEntropy) != kernels::Loss::CrossEntropy || !run.losses.empty() ||
      run.loss_weight != 1) {
    fail(Code::Usage, "a language model's loss is the cross-entropy of each next token; leave @loss out");
  }
}

Index context_of(const Decoder& decoder, const DataRequest& request) {
  const Index context = request.context.value_or(decoder.context);
  if (context > decoder.context) {
    fail(Code::Usage, "@context is {}, but the model's {} holds {} tokens; lower it, or leave it out", context,
         decoder.caches.empty() ? "input" : "cache", decoder.context);
  }
  if (context < 2) fail(Code::Usage, "@context must be 2 or more, since a token is learned from those before it");
  return context;
}

}  // namespace

void refuse_for_text(const TrainSettings& settings, std::initializer_list<std::string_view> keys,
                     std::string_view reason) {
  for (const std::string_view key : keys) {
    if (get_setting(settings, key) == get_setting({}, key)) continue;
    fail(Code::Usage, "{} does not apply to a language model: {}. Leave it out", Message::naming(key), reason);
  }
}

void refuse_text(const DataRequest& request) {
  if (const Message sign = sign_of_text(request); !sign.empty()) {
    fail(Code::Usage, "{} is for a language model, which trains and is evaluated on text, and predicts from a prompt",
         sign);
  }
}

std::optional<Decoder> decoder_to_score(const Model& model, const RunSettings& settings) {
  const Message sign = sign_of_text(settings.data);
  if (sign.empty() && (settings.entry.signature || !settings.entry.outputs.empty())) return std::nullopt;
  std::optional<Decoder> decoder = sign.empty() ? find_supported_decoder(model) : find_decoder(model);
  if (!decoder && !sign.empty()) {
    const Entry entry = main_entry(model);
    fail(Code::NoDecoder, "{} is for a language model, from tokens to logits; this model goes from {} to {}", sign,
         describe_ports(entry.inputs), describe_ports(entry.outputs));
  }
  if (!decoder || (sign.empty() && decoder->caches.empty())) return std::nullopt;
  check_text_settings(settings);
  return decoder;
}

Workload text_workload(Model model, const Decoder& decoder, const RunSettings& settings, const DataAim& aim,
                       const Warn& warn) {
  require_runnable(model, decoder.entry);
  const Index context = context_of(decoder, settings.data);
  if (!settings.data.path) return {std::move(model), sequence_entry(decoder, context - 1)};

  const TextReading reading{open_text_codec(settings.data.tokenizer, model.bundle), {context, decoder.vocabulary}};
  const auto open = [&](const std::string& path) {
    return Dataset({.path = path}, {}, std::span(&decoder.entry.outputs[decoder.logits_output], 1),
                   {.threads = settings.threads.value_or(usable_cpus()),
                    .progress = settings.decode_progress,
                    .warn = warn,
                    .text = &reading});
  };
  const Dataset data = open(*settings.data.path);
  const TextTotals totals = total_text(data);
  Index positions = totals.most_positions;
  std::optional<Dataset> validation;
  if (aim.validation_text) {
    positions = std::max(positions, total_text(validation.emplace(open(*aim.validation_text))).most_positions);
  }
  Workload workload{std::move(model), sequence_entry(decoder, positions)};
  TextLayout layout{workload.entry.positions};
  if (static_cast<double>(totals.tokens - data.size()) <
      fill_worth_packing * static_cast<double>(data.size() * positions)) {
    if (std::optional<Entry> packed = with_packed_rows(workload.model, decoder, workload.entry)) {
      workload.entry = std::move(*packed);
      layout.packs_rows = true;
    }
  }
  workload.data = std::make_shared<Dataset>(data.with_text_layout(layout));
  if (validation) workload.validation = std::make_shared<Dataset>(validation->with_text_layout(layout));
  return workload;
}

}  // namespace circlet
