// What the formats have in common: boxes are checked against their pictures, and stored.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/files/data_request.h"
#include "data/labelled/label_faults.h"
#include "data/labelled/labelled_pictures.h"

namespace circlet {

// An object as its file has it.
struct DrawnObject {
  Box box;
  int found_class = 0;
  bool is_crowd = false;
  std::string place;  // in the file: "line 3"
  std::vector<Keypoint> points;
};

struct DrawnPicture {
  std::string path, label_file;
  bool is_in_shares = false;     // or else in pixels
  double width = 0, height = 0;  // as the label file says; 0 if it does not
  std::optional<Index> id;
  std::vector<DrawnObject> objects;
  bool drops_repeats = true;
};

class LabelCollector {
 public:
  // `source` is for messages.
  LabelCollector(std::string source, const DataContext& context) : source_(std::move(source)), context_(context) {}

  const DataContext& context() const { return context_; }
  LabelFaults& faults() { return faults_; }
  // Prediction needs no boxes, and so is not stopped by bad ones.
  bool needs_objects() const { return context_.reads_targets || result_.keypoints > 0; }
  void refuse_object(const std::string& file, const std::string& place, const std::string& cause);

  // From now on each object is a sample, with a point for each name. Names may be empty.
  void crop_objects(const std::vector<std::string>& point_names);
  void add(DrawnPicture picture);
  // Throws one Error that names every bad file.
  LabelledPictures finish(FoundClasses classes);

 private:
  bool convert_to_shares(DrawnPicture& picture, const ImageLayout& size, int orientation);
  void keep_sound_objects(DrawnPicture& picture);
  void add_crops(const DrawnPicture& picture, SampleRecord sample);
  void add_object(const DrawnObject& object);
  [[noreturn]] void report_faults();

  std::string source_;
  const DataContext& context_;
  LabelFaults faults_;
  LabelledPictures result_;
  PathList::Builder paths_;
  Spool samples_{"the labels"}, objects_{"the labels"}, points_{"the labels"};
  std::vector<Index> objects_of_class_;
};

}  // namespace circlet
