#include "data/sources/picture_input.h"

#include "data/files/port_files.h"
#include "data/images/image_decoding.h"
#include "data/input_scaling.h"
#include "data/input_shapes.h"
#include "data/sample_shapes.h"

namespace circlet {

// Unknown channels are RGB, and an unknown height and width are those that the images share.
std::vector<Shape> shapes_for_pictures(const std::string& source, std::span<const Port> inputs,
                                       const std::function<PathList()>& list) {
  if (inputs.size() != 1) return shapes_without_data(inputs);
  const Port& port = inputs[0];
  Shape shape = shape_for_samples(port, std::nullopt);
  const Shape& signature = port.shape_signature;
  if (!has_unknown_inner_axis(port) || (shape.size() != 3 && shape.size() != 4)) return {shape};
  const bool channels_first = shape.size() == 4 && signature[1] > 0 && signature[1] <= 4 && is_unknown(signature[3]);
  const std::size_t height = channels_first ? 2 : 1, width = height + 1;
  if (shape.size() == 4 && !channels_first && is_unknown(signature[3])) shape[3] = 3;
  if (!is_unknown(signature[height]) && !is_unknown(signature[width])) return {shape};
  if (const auto size = common_image_size(list())) {
    if (is_unknown(signature[height])) shape[height] = size->height;
    if (is_unknown(signature[width])) shape[width] = size->width;
  } else if (shape[height] == 1 || shape[width] == 1) {
    fail(Code::BadData, "{}: the images differ in size, and input {} leaves it open; choose one with @input_shape",
         source, describe_port(port));
  }
  return {shape};
}

PictureInput::PictureInput(const GivenData& given, const DataUser& user)
    : given_(given), user_(user), input_(user.only_input(given.path())) {
  const auto found = image_layout(sample_shape(input_.shape, user.batch));
  if (!found) {
    fail(Code::BadData, "{}: images need an input of [1,H,W,C] or [1,C,H,W] with up to 4 channels; the model has {}",
         given.path(), describe_port(input_));
  }
  layout_ = *found;
  InputScaling::check(given.request.preprocessing, input_, user.batch);
  preprocessing_ = picture_preprocessing(given.request.preprocessing, user.context.stored, input_);
  if (input_.takes_reals()) InputScaling::check(preprocessing_, input_, user.batch);
}

void PictureInput::read(const PathList& paths, OpenedData& opened, const CropOf& crop_of) const {
  const Preprocessing& of_flags = given_.request.preprocessing;
  // 8 bits hold no more detail, unless flags spread a part of the range over them.
  const bool keeps_detail = input_.takes_reals() && (bits_per_element(input_.type) > 8 || !of_flags.empty());
  Array pixels = decode_images(paths, layout_, keeps_detail, user_.context, crop_of);
  pixels.name = given_.path();
  pixels.shape = joined_shape(sample_shape(input_.shape, user_.batch), paths.size());
  opened.inputs.push_back({std::move(pixels), picture_reading(of_flags, preprocessing_)});
  opened.image_preprocessing = preprocessing_;
  opened.sample_names = paths;
}

}  // namespace circlet
