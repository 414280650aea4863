// The steps that put tokens around a text.
#include "data/text/tokenizers/step_fields.h"
#include "data/text/tokenizers/steps.h"

namespace circlet::tokenizers {
namespace {

Frame template_frame(const Json& step) {
  Frame frame;
  int texts = 0;
  for (const Json& part : list_field(step, "single")) {
    if (part.contains("Sequence")) {
      ++texts;
      continue;
    }
    const std::string name = text_field(field(part, "SpecialToken"), "id");
    std::vector<Token>& side = texts == 0 ? frame.before : frame.after;
    for (const Json& id : list_field(field(field(step, "special_tokens"), name.c_str()), "ids"))
      side.push_back(as_token(id));
    if (side.size() > most_steps) fail(Code::LimitExceeded, "it puts more than {} tokens beside a text", most_steps);
  }
  if (texts != 1) fail(Code::BadTokenizer, "its TemplateProcessing has the text {} times, and not once", texts);
  return frame;
}

}  // namespace

Frame read_frame(const Json& root) {
  std::optional<Frame> frame;
  for (const Json* const step : steps_of(root, "post_processor", "processors")) {
    const std::string type = text_field(*step, "type");
    if (type == "ByteLevel") continue;  // it only moves offsets
    if (type != "TemplateProcessing") refuse_step("post-processor", *step);
    if (frame) fail(Code::BadTokenizer, "circlet lacks a second TemplateProcessing");
    frame = template_frame(*step);
  }
  return frame.value_or(Frame());
}

}  // namespace circlet::tokenizers
