// Pictures with boxes or keypoints, as labelling tools write them: COCO, Pascal VOC and YOLO.
#include <algorithm>
#include <filesystem>

#include "data/files/content_error.h"
#include "data/files/sample_folder.h"
#include "data/files/words.h"
#include "data/given_class_names.h"
#include "data/labelled/coco_file.h"
#include "data/labelled/readers.h"
#include "data/labelled/text_files.h"
#include "data/picture_objects.h"
#include "data/sources/picture_input.h"
#include "data/text_ids.h"

namespace circlet {
namespace {

template <class Work>
auto blaming_labels(const Work& work) try {
  return work();
} catch (const Error& error) {
  if (error.code() != Code::BadData) throw;
  throw ContentError(error, "See docs/data.md for what label files must hold.");
}

// The files that suit a purpose.
class LabelFiles {
 public:
  LabelFiles(const GivenData& given, DataPurpose purpose, const Warn& warn)
      : request_(given.request),
        layout_(given.is_folder ? layout_of_folder(given.path(), purpose, warn)
                                : layout_of_file(given.path(), given.start).value()) {
    if (layout_.format != LabelLayout::Format::Coco) return;
    coco_ = as_utf8(given.bytes ? given.bytes : open_bytes(layout_.root), layout_.root);
  }

  Index keypoints() const { return coco_ ? count_coco_keypoints(layout_.root, *coco_) : 0; }
  bool has_keypoints() const { return keypoints() > 0; }

  std::map<Index, std::string> text_ids() const {
    return coco_ ? coco_text_ids(layout_.root, *coco_) : std::map<Index, std::string>{};
  }

  FoundClasses classes() const {
    if (coco_) return coco_classes(layout_.root, *coco_);
    return layout_.format == LabelLayout::Format::Voc ? voc_classes(layout_) : yolo_classes(layout_);
  }

  // A detector takes the boxes of objects that have keypoints too.
  LabelledPictures read(const DataContext& context) const {
    if (coco_) {
      return read_coco(layout_.root, *coco_, request_.images, context.detector_classes == 0 && has_keypoints(),
                       context);
    }
    return layout_.format == LabelLayout::Format::Voc ? read_voc(layout_, context) : read_yolo(layout_, context);
  }

 private:
  const DataRequest& request_;
  LabelLayout layout_;
  std::shared_ptr<const ByteSource> coco_;
};

bool holds_labelled_pictures(const GivenData& given) {
  if (given.is_folder) return holds_label_files(given.path());
  return given.bytes && given.detected.format == FileFormat::Unknown && !given.request.label &&
         layout_of_file(given.path(), given.start);
}

// Evaluation finds a part in any set.
Labelling labelling_of_files(const GivenData& given) {
  const auto has_keypoints = [&] { return LabelFiles(given, DataPurpose::Evaluation, nullptr).has_keypoints(); };
  return blaming_labels(has_keypoints) ? Labelling::Keypoints : Labelling::Boxes;
}

std::vector<Shape> labelled_input_shapes(const GivenData& given, std::span<const Port> inputs) {
  const DataContext context{.reads_targets = false, .purpose = DataPurpose::Evaluation};
  const auto paths = [&] { return LabelFiles(given, context.purpose, nullptr).read(context).paths; };
  return shapes_for_pictures(given.path(), inputs, [&] { return blaming_labels(paths); });
}

FoundTargets find_labelled_targets(const GivenData& given) {
  const LabelFiles files(given, DataPurpose::Training, nullptr);
  const FoundClasses classes = files.classes();
  FoundTargets found{.names = names_in_order(classes)};
  found.object_classes = std::ssize(found.names);
  found.keypoints = files.keypoints();
  if (!classes.has_names) found.names.clear();
  return found;
}

// The user's names are those of the data's numbers, and the model's new ones unless it has them all.
void apply_class_names(const std::vector<std::string>& names, FoundClasses& found, DataContext& context) {
  if (names.empty()) return;
  if (!found.has_names && context.reads_targets) {
    if (names.size() < found.names.size()) {
      fail(Code::BadData, "@class_names: expected a name for each of the data's {} classes, from 0 on, found {}: {}",
           found.names.size(), names.size(), list_some(names));
    }
    std::copy_n(names.begin(), found.names.size(), found.names.begin());
    found.has_names = true;
  }
  if (std::ranges::count(positions_among(context.stored.class_names, names), -1) == 0) return;
  if (context.detector_classes > 0 && std::ssize(names) != context.detector_classes) {
    fail(
        Code::BadData,
        "@class_names: expected a name for each of the detector's {} classes, from 0 on, found {}: {}; @new_head makes "
        "a detector of these",
        context.detector_classes, names.size(), list_some(names));
  }
  context.stored.class_names = names;
}

// As for data without labels: the model's own, or the user's.
std::vector<std::string> names_without_labels(const GivenData& given, const DataUser& user) {
  const GivenClassNames given_names(given.request, user.context);
  std::vector<std::string> names = given_names.context_for(user.context).stored.class_names;
  Target no_target;
  if (!user.outputs.empty()) given_names.apply(user.outputs[0], no_target, names);
  return names;
}

OpenedData open_labelled(const GivenData& given, const DataUser& user) {
  DataContext context = user.context;
  OpenedData opened(user);
  const PictureInput input(given, user);
  // A model that is no detector predicts its own classes, and has no use for a folder's boxes.
  const bool predicts_no_boxes =
      !context.reads_targets && context.purpose == DataPurpose::Evaluation && context.detector_classes == 0;
  if (predicts_no_boxes) opened.class_names = names_without_labels(given, user);
  if (predicts_no_boxes && given.is_folder && labelling_of_files(given) == Labelling::Boxes) {
    input.read(list_samples(given.path(), SampleKind::Pictures, context.warn), opened);
    return opened;
  }
  const std::vector<std::string> names = given_class_names(given.request);
  opened.objects = blaming_labels([&] {
    LabelledPictures labelled = LabelFiles(given, context.purpose, context.warn).read(context);
    apply_class_names(names, labelled.classes, context);
    return std::make_shared<const PictureObjects>(given.path(), std::move(labelled), context);
  });
  if (!predicts_no_boxes) opened.class_names = opened.objects->class_names();
  opened.has_named_labels = true;
  const LabelledPictures& files = opened.objects->files();
  const CropOf crop_of = [&](Index sample) { return files.samples[sample].crop; };
  input.read(files.paths, opened, files.keypoints > 0 ? crop_of : nullptr);
  return opened;
}

}  // namespace

std::map<Index, std::string> text_ids_of(const DataRequest& request) {
  if (!request.path || names_pipe(request)) return {};
  const GivenData given(request);
  if (!holds_labelled_pictures(given)) return {};
  return LabelFiles(given, DataPurpose::Evaluation, nullptr).text_ids();
}

DataSource labelled_source() {
  return {.described = "labels in COCO, VOC or YOLO",
          .recognizes = holds_labelled_pictures,
          .input_shapes = labelled_input_shapes,
          .find_targets =
              [](const GivenData& given) { return blaming_labels([&] { return find_labelled_targets(given); }); },
          .open = open_labelled,
          .labelling = labelling_of_files,
          .applies_class_names = true};
}

}  // namespace circlet
