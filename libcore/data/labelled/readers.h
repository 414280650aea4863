// A reader for each format of boxes. Each throws one Error that names every bad file.
#pragma once

#include <map>

#include "data/labelled/label_layout.h"
#include "data/labelled/labelled_pictures.h"

namespace circlet {

// `utf8` is the file's text. With `crops`, each object that has keypoints is a sample.
LabelledPictures read_coco(const std::string& path, const ByteSource& utf8, const std::optional<std::string>& images,
                           bool crops, const DataContext& context);
LabelledPictures read_voc(const LabelLayout& layout, const DataContext& context);
LabelledPictures read_yolo(const LabelLayout& layout, const DataContext& context);

// The ids of pictures that are strings, by the number that stands for each.
std::map<Index, std::string> coco_text_ids(const std::string& path, const ByteSource& utf8);

// The classes of the training data, without a look at the pictures.
FoundClasses coco_classes(const std::string& path, const ByteSource& utf8);
FoundClasses voc_classes(const LabelLayout& layout);
FoundClasses yolo_classes(const LabelLayout& layout);

}  // namespace circlet
