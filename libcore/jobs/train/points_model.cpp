#include "jobs/train/points_model.h"

#include "compile/keypoints.h"
#include "data/files/port_files.h"
#include "data/sample_shapes.h"
#include "edit/data_metadata.h"
#include "edit/operands.h"
#include "edit/points_head.h"
#include "jobs/session/prepare.h"

namespace circlet {

void fit_to_keypoints(Model& model, const Entry& entry, Index keypoints, const TrainSettings& settings) {
  if (settings.add_classes || settings.classes) {
    fail(Code::Usage, "{} does not apply to keypoints; @new_head gives a model the data's number of them",
         Message::naming(settings.add_classes ? "add_classes" : "classes"));
  }
  const Index batch = fixed_batch(entry.inputs, entry.outputs);
  const std::vector<Port> inputs = with_input_shapes(entry, settings.run.data).inputs;
  const auto picture = inputs.size() == 1 ? image_layout(sample_shape(inputs[0].shape, batch)) : std::nullopt;
  if (!picture) fail(Code::BadData, "keypoints need one input that holds a picture, found {}", describe_ports(inputs));

  const auto headed_for = [&](int output, Index numbers) {
    Entry own = entry;
    own.outputs = {entry.outputs[output]};
    declare_decoded_shapes(model);
    replace_points_head(model, own, {keypoints, numbers, picture->width, picture->height}, settings.seed);
  };
  const auto count_of = [&](int output) { return element_count(entry.outputs[output].shape) / batch; };
  const Index remembered = read_stored_metadata(model, entry, ignore_warning).record.keypoints;
  for (const Index points : {keypoints, remembered}) {
    if (const auto output = find_points_output(entry.outputs, points, batch)) {
      return headed_for(*output, count_of(*output) / points);
    }
  }
  for (int output = 0; output < std::ssize(entry.outputs); ++output) {
    const Index count = count_of(output);
    if (!entry.outputs[output].takes_reals() || count == 0 || (count % 2 != 0 && count % 3 != 0)) continue;
    return headed_for(output, count % 3 == 0 && entry.outputs[output].shape.back() != 2 ? 3 : 2);
  }
  fail(Code::NoHead, "expected an output of 2 or 3 numbers a point, found {}", describe_ports(entry.outputs));
}

}  // namespace circlet
