#include "data/sources/clip_input.h"

#include "data/input_scaling.h"
#include "data/sample_shapes.h"
#include "data/sound/clip_decoding.h"

namespace circlet {

ClipInput::ClipInput(const GivenData& given, const DataUser& user)
    : given_(given),
      user_(user),
      input_(user.only_input(given.path())),
      reading_(clip_reading(given.request.preprocessing, user.context.stored)),
      format_(fit_clips(given.path(), given.request.signals, input_, user.batch, !reading_.preprocessing.empty())) {
  InputScaling::check(reading_.preprocessing, input_, user.batch);
}

void ClipInput::read(const PathList& paths, OpenedData& opened) const {
  opened.sample_names = paths;
  opened.signals.features = format_.features;
  opened.signals.sample_rate = format_.sample_rate;
  Array frames{.name = given_.path(),
               .type = TensorType::Float32,
               .shape = joined_shape(sample_shape(input_.shape, user_.batch), paths.size()),
               .bytes = decode_clips(paths, format_, user_.context)};
  opened.inputs.push_back({std::move(frames), reading_});
}

}  // namespace circlet
