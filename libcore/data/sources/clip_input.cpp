#include "data/sources/clip_input.h"

#include "data/files/decoded_files.h"
#include "data/files/port_files.h"
#include "data/input_scaling.h"
#include "data/sample_shapes.h"
#include "data/sound/clip_calls.h"
#include "data/sound/clip_decoding.h"

namespace circlet {

ClipInput::ClipInput(const GivenData& given, const DataUser& user)
    : given_(given),
      user_(user),
      input_(user.only_input(given.path())),
      reading_(clip_reading(given.request.preprocessing, user.context.stored)),
      format_(fit_clips(given.path(), given.request.signals, input_, user.batch, !reading_.preprocessing.empty())) {
  InputScaling::check(reading_.preprocessing, input_, user.batch);
  if (takes_calls() && user.batch != 1) {
    fail(Code::BadData, "{}: a recording is taken call by call, which needs a batch of 1; the model has {}",
         given.path(), describe_port(input_));
  }
  if (user.context.keeps_state && format_.front_end()->needs_whole_clip()) {
    fail(Code::BadData,
         "{}: @features {} divides by a whole clip's largest value, which a streaming model cannot know; use mfcc",
         given.path(), *format_.features);
  }
}

// In a stream every call has a row, so a clip needs none that counts.
std::shared_ptr<const ByteSource> ClipInput::read_calls(const PathList& paths, OpenedData& opened) const {
  const DataContext& context = user_.context;
  if (context.keeps_state) opened.signals.skip_calls = given_.request.signals.skip_calls;
  const Index skipped = context.streams ? 0 : opened.signals.skip_calls.value_or(0);
  require_same_files(paths, "clips", fmt::format("calls of {} frames", format_.frames), *context.cluster);
  opened.calls = std::make_shared<ClipCalls>(paths, CallCut::of(format_, context.keeps_state, skipped), context);
  return opened.calls->middle_calls();
}

void ClipInput::read(const PathList& paths, OpenedData& opened) const {
  opened.sample_names = paths;
  opened.signals.features = format_.features;
  opened.signals.sample_rate = format_.sample_rate;
  Array frames{.name = given_.path(),
               .type = TensorType::Float32,
               .shape = joined_shape(sample_shape(input_.shape, user_.batch), paths.size()),
               .bytes = takes_calls() ? read_calls(paths, opened) : decode_clips(paths, format_, user_.context)};
  opened.inputs.push_back({std::move(frames), reading_});
}

}  // namespace circlet
