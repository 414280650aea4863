// Texts and chats for a language model, one to a line.
#include "data/dataset.h"
#include "data/files/content_error.h"
#include "data/input_shapes.h"
#include "data/sources/source.h"
#include "data/text/token_table.h"

namespace circlet {
namespace {

bool has_jsonl_name(const GivenData& given) { return names_jsonl(given.request); }

std::vector<Shape> jsonl_input_shapes(const GivenData& /*given*/, std::span<const Port> inputs) {
  return shapes_without_data(inputs);
}

[[noreturn]] void refuse_jsonl(const GivenData& given) {
  fail(Code::BadData, "{}: JSONL holds texts or chats, which only serve to train and evaluate a language model",
       given.path());
}

FoundTargets find_jsonl_targets(const GivenData& given) { refuse_jsonl(given); }

OpenedData open_jsonl(const GivenData& given, const DataUser& user) try {
  const DataContext& context = user.context;
  if (context.text == nullptr) refuse_jsonl(given);
  if (given.is_folder || given.detected.format != FileFormat::Unknown) {
    fail(Code::BadData, R"({}: a language model takes a JSONL file with a "text" or "messages" on each line, found {})",
         given.path(), given.is_folder ? "a folder" : given.detected.description);
  }
  const auto poll = [&] {
    if (context.progress) context.progress(0, 0);
  };
  OpenedData opened(user);
  opened.text =
      std::make_shared<TokenTable>(*given.bytes, given.path(), *context.text, context.threads, context.warn, poll);
  return opened;
} catch (const Error& error) {
  if (error.code() != Code::BadData) throw;
  throw ContentError(error, "See docs/language-models.md for what JSONL must hold, and what takes it.");
}

}  // namespace

DataSource jsonl_source() {
  return {.recognizes = has_jsonl_name,
          .input_shapes = jsonl_input_shapes,
          .find_targets = find_jsonl_targets,
          .open = open_jsonl};
}

}  // namespace circlet
