// One picture file, or a folder of them, with a subfolder for each class.
#include "data/files/sample_folder.h"
#include "data/files/split_folder.h"
#include "data/sources/file_samples.h"

namespace circlet {
namespace {

bool holds_pictures(const GivenData& given) {
  const FileFormat format = given.detected.format;
  return given.is_folder || is_image(format) ||
         (given.bytes && format == FileFormat::Unknown && has_image_extension(given.path()));
}

std::vector<Shape> pictures_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  return shapes_for_files(given.path(), inputs,
                          [&] { return list_samples(given.path(), SampleKind::Pictures, nullptr); });
}

FoundTargets find_pictures_targets(const GivenData& given) {
  if (!given.is_folder) {
    fail(Code::BadData, "{}: one image has no classes; give a folder with a subfolder for each", given.path());
  }
  return {.names = class_folders(folder_of_classes(given.path(), DataPurpose::Training), SampleKind::Pictures)};
}

OpenedData open_pictures(const GivenData& given, const DataUser& user) {
  const std::string& path = given.path();
  const DataContext& context = user.context;
  OpenedData opened(user);
  const FileInput input(given, user);
  if (!user.reads_targets()) {
    input.read(list_samples(path, SampleKind::Pictures, context.warn), opened);
    return opened;
  }
  if (!given.is_folder)
    fail(Code::BadData, "{}: one image has no label; give a folder with a subfolder for each class", path);
  const std::string folder = folder_of_classes(path, context.purpose, context.warn);
  const std::vector<std::string> classes = class_folders(folder, SampleKind::Pictures);
  const auto [paths, labels] = list_samples_by_class(folder, classes, SampleKind::Pictures, context.warn);
  opened.set_named_labels(user, labels, number_classes(folder, classes, user.outputs[0], context));
  input.read(paths, opened);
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
