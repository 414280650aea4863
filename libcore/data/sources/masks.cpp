// A folder of pictures, and one of masks with a class number at each of their pixels.
#include "data/files/port_files.h"
#include "data/images/image_decoding.h"
#include "data/images/mask_labels.h"
#include "data/sample_shapes.h"
#include "data/sources/picture_input.h"

namespace circlet {
namespace {

bool holds_masks(const GivenData& given) { return given.is_folder && is_mask_folder(given.path()); }

std::vector<Shape> masks_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  return shapes_for_pictures(given.path(), inputs,
                             [&] { return list_masked_pictures(given.path(), DataPurpose::Evaluation, nullptr); });
}

FoundTargets find_masks_targets(const GivenData& given) {
  const MaskPairs pairs = pair_masks(given.path(), DataPurpose::Training, nullptr);
  return {.mask_classes = classes_in_masks(pairs.masks, given.request.ignore_label)};
}

ImageLayout layout_for_masks(const std::string& path, const DataUser& user, const ImageLayout& picture) {
  const auto layout = pixel_map_layout(sample_shape(user.outputs[0].shape, user.batch), picture);
  if (layout && (!layout->channels_first || layout->channels == 1)) return *layout;
  fail(Code::BadData,
       "{}: masks need an output of [1,H,W,CLASSES] or [1,CLASSES,H,W], or an ARG_MAX over the classes; the model has "
       "{}",
       path, describe_port(user.outputs[0]));
}

// With the pictures that cannot be read, so that one run names all that is to be mended.
[[noreturn]] void refuse_masks(const std::string& path, const MaskPairs& pairs,
                               const std::vector<std::string>& bad_masks, const DataContext& context) {
  std::vector<std::string> faults = pairs.unpaired;
  faults.insert(faults.end(), bad_masks.begin(), bad_masks.end());
  for (const auto& [picture, fault] : undecodable_images(pairs.pictures, context))
    faults.push_back(fault.message.text());
  if (faults.size() == 1) fail(Code::BadData, "{}", faults[0]);
  for (std::string& fault : faults) fault.insert(0, "  ");
  faults.insert(faults.begin(), fmt::format("{}: {} files cannot be used; mend or remove them:", path, faults.size()));
  fail_with_lines(Code::BadData, faults);
}

OpenedData open_masks(const GivenData& given, const DataUser& user) {
  const std::string& path = given.path();
  const DataContext& context = user.context;
  OpenedData opened(user);
  const PictureInput input(given, user);
  if (!user.reads_targets()) {
    input.read(list_masked_pictures(path, context.purpose, context.warn), opened);
    return opened;
  }
  const ImageLayout output = layout_for_masks(path, user, input.layout());
  const MaskPairs pairs = pair_masks(path, context.purpose, context.warn);
  auto [labels, faults] = read_mask_labels(pairs, output, given.request.ignore_label, context.threads);
  if (!faults.empty() || !pairs.unpaired.empty()) refuse_masks(path, pairs, faults, context);
  input.read(pairs.pictures, opened);

  Shape places = sample_shape(user.outputs[0].shape, user.batch);
  if (output.channels > 1) places.pop_back();
  labels.name = path;
  labels.shape = joined_shape(places, pairs.masks.size());
  opened.targets[0] = {labels};
  return opened;
}

}  // namespace

DataSource masks_source() {
  return {.recognizes = holds_masks,
          .input_shapes = masks_input_shapes,
          .find_targets = find_masks_targets,
          .open = open_masks,
          .labelling = [](const GivenData&) { return Labelling::Masks; }};
}

}  // namespace circlet
