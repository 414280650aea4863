// One picture or clip, or a folder of them, with a subfolder for each class.
#include "data/files/split_folder.h"
#include "data/sources/file_samples.h"
#include "data/sources/sample_forms.h"
#include "data/wake_word.h"

namespace circlet {
namespace {

bool is_one_clip(const GivenData& given) {
  const auto starts_with = [&](std::string_view magic) { return given.start.starts_with(magic); };
  const bool is_wav = starts_with("RIFF") && given.start.find("WAVE") == 8;
  return given.bytes && given.detected.format == FileFormat::Unknown &&
         (is_wav || starts_with("fLaC") || starts_with("OggS") || has_clip_extension(given.path()));
}

bool holds_media(const GivenData& given) {
  const FileFormat format = given.detected.format;
  return given.is_folder || is_image(format) || is_one_clip(given) ||
         (given.bytes && format == FileFormat::Unknown && has_image_extension(given.path()));
}

SampleKind kind_of_media(const GivenData& given) {
  const bool has_clips = given.is_folder ? kind_of_folder(given.path()) == SampleKind::Clips : is_one_clip(given);
  return has_clips ? SampleKind::Clips : SampleKind::Pictures;
}

std::string_view one_of_media(SampleKind kind) { return kind == SampleKind::Clips ? "one clip" : "one image"; }

std::vector<Shape> media_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  const SampleKind kind = kind_of_media(given);
  return shapes_for_files(given, kind, inputs, [&] { return list_samples(given.path(), kind, nullptr); });
}

FoundTargets find_media_targets(const GivenData& given) {
  const SampleKind kind = kind_of_media(given);
  if (!given.is_folder) {
    fail(Code::BadData, "{}: {} has no classes; give a folder with a subfolder for each", given.path(),
         one_of_media(kind));
  }
  return {.names = class_folders(folder_of_classes(given.path(), DataPurpose::Training), kind)};
}

OpenedData open_media(const GivenData& given, const DataUser& user) {
  const std::string& path = given.path();
  const DataContext& context = user.context;
  const SampleKind kind = kind_of_media(given);
  OpenedData opened(user);
  const FileInput input(given, user, kind);
  if (!user.reads_targets()) {
    input.read(list_samples(path, kind, context.warn), opened);
    return opened;
  }
  if (!given.is_folder)
    fail(Code::BadData, "{}: {} has no label; give a folder with a subfolder for each class", path, one_of_media(kind));
  const std::string folder = folder_of_classes(path, context.purpose, context.warn);
  const std::vector<std::string> classes = class_folders(folder, kind);
  const auto [paths, labels] = list_samples_by_class(folder, classes, kind, context.warn);
  const auto number = kind == SampleKind::Clips && context.keeps_state ? number_wake_classes : number_classes;
  opened.set_named_labels(user, labels, number(folder, classes, user.outputs[0], context));
  input.read(paths, opened);
  return opened;
}

SampleForm media_form(const GivenData& given) {
  const SampleKind kind = kind_of_media(given);
  return form_of_files(given, kind, list_samples(given.path(), kind, nullptr));
}

}  // namespace

DataSource media_source() {
  return {.described = "a folder of images, an image, clips",
          .recognizes = holds_media,
          .input_shapes = media_input_shapes,
          .find_targets = find_media_targets,
          .open = open_media,
          .sample_form = media_form,
          .reopens_file = true};
}

}  // namespace circlet
