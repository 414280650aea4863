// One picture file, or a folder of them, with a subfolder for each class.
#include "data/files/port_files.h"
#include "data/images/image_decoding.h"
#include "data/images/image_folder.h"
#include "data/images/split_folder.h"
#include "data/input_scaling.h"
#include "data/input_shapes.h"
#include "data/sample_shapes.h"
#include "data/sources/source.h"

namespace circlet {
namespace {

bool holds_pictures(const GivenData& given) {
  const FileFormat format = given.detected.format;
  return given.is_folder || is_image(format) ||
         (given.bytes && format == FileFormat::Unknown && has_image_extension(given.path()));
}

// Unknown channels are RGB, and an unknown height and width are those that the images share.
Shape shape_for_images(const std::string& path, const Port& port) {
  Shape shape = shape_for_samples(port, std::nullopt);
  const Shape& signature = port.shape_signature;
  if (!has_unknown_inner_axis(port) || (shape.size() != 3 && shape.size() != 4)) return shape;
  const bool channels_first = shape.size() == 4 && signature[1] > 0 && signature[1] <= 4 && is_unknown(signature[3]);
  const std::size_t height = channels_first ? 2 : 1, width = height + 1;
  if (shape.size() == 4 && !channels_first && is_unknown(signature[3])) shape[3] = 3;
  if (!is_unknown(signature[height]) && !is_unknown(signature[width])) return shape;
  if (const auto size = common_image_size(list_images(path, nullptr))) {
    if (is_unknown(signature[height])) shape[height] = size->height;
    if (is_unknown(signature[width])) shape[width] = size->width;
  } else if (shape[height] == 1 || shape[width] == 1) {
    fail(Code::BadData, "{}: the images differ in size, and input {} leaves it open; choose one with @input_shape",
         path, describe_port(port));
  }
  return shape;
}

std::vector<Shape> pictures_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  return inputs.size() == 1 ? std::vector<Shape>{shape_for_images(given.path(), inputs[0])}
                            : shapes_without_data(inputs);
}

FoundTargets find_pictures_targets(const GivenData& given) {
  if (!given.is_folder) {
    fail(Code::BadData, "{}: one image has no classes; give a folder with a subfolder for each", given.path());
  }
  return {.names = class_folders(folder_of_classes(given.path(), DataPurpose::Training))};
}

// Decoding takes long, so all that can be refused without it comes first.
OpenedData open_pictures(const GivenData& given, const DataUser& user) {
  const std::string& path = given.path();
  const DataRequest& request = given.request;
  const DataContext& context = user.context;
  OpenedData opened(user);
  const Port& input = user.only_input(path);
  const Shape sample = sample_shape(input.shape, user.batch);
  const auto layout = image_layout(sample);
  if (!layout) {
    fail(Code::BadData, "{}: images need an input of [1,H,W,C] or [1,C,H,W] with up to 4 channels; the model has {}",
         path, describe_port(input));
  }
  InputScaling::check(request.preprocessing, input, user.batch);
  const Preprocessing preprocessing = picture_preprocessing(request.preprocessing, context.stored, input);
  if (input.takes_reals()) InputScaling::check(preprocessing, input, user.batch);
  if (user.reads_targets()) {
    if (!given.is_folder)
      fail(Code::BadData, "{}: one image has no label; give a folder with a subfolder for each class", path);
    const std::string folder = folder_of_classes(path, context.purpose, context.warn);
    const std::vector<std::string> classes = class_folders(folder);
    const auto [paths, labels] = list_images_by_class(folder, classes, context.warn);
    opened.set_named_labels(user, labels, number_classes(folder, classes, user.outputs[0], context));
    opened.sample_names = paths;
  } else {
    opened.sample_names = list_images(path, context.warn);
  }
  // 8 bits hold no more detail, unless flags spread a part of the range over them.
  const bool keeps_detail = input.takes_reals() && (bits_per_element(input.type) > 8 || !request.preprocessing.empty());
  Array pixels = decode_images(*opened.sample_names, *layout, keeps_detail, context);
  pixels.name = path;
  pixels.shape = joined_shape(sample, opened.sample_names->size());
  opened.inputs.push_back({std::move(pixels), picture_reading(request.preprocessing, preprocessing)});
  opened.image_preprocessing = preprocessing;
  return opened;
}

}  // namespace

DataSource pictures_source() {
  return {.described = "a folder of images, an image",
          .recognizes = holds_pictures,
          .input_shapes = pictures_input_shapes,
          .find_targets = find_pictures_targets,
          .open = open_pictures};
}

}  // namespace circlet
