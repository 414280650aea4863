// What a model finds in each picture: objects, keypoints or a mask.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/dataset.h"
#include "data/images/image_layout.h"
#include "io/byte_source.h"
#include "jobs/locate/decode_objects.h"

namespace circlet {

struct Prepared;
struct RunSettings;

// In shares of the picture, which it may lie beyond.
struct FoundPoint {
  double x = 0, y = 0;
};

// What a model's outputs stand for.
struct Sought {
  enum Kind { Objects, Points, Masks };
  enum MaskContent { Scores, Probabilities, Labels };

  Kind kind = Objects;
  int output = 0;  // of points or masks
  Index keypoints = 0;
  ImageLayout mask;
  MaskContent mask_holds = Scores;
};

// Nothing for a model of any other kind. Only the data or the model's record tells keypoints from other values.
std::optional<Sought> sought_by(Prepared& prepared);

struct FindingLimits {
  double threshold = 0.5;     // the least score of an object, or of a pixel in a mask of one channel
  std::optional<Index> most;  // objects in a picture
};

// They lie in a temporary file once they are many. Reading is safe from several threads at once.
class Findings {
 public:
  // Runs the model on its data.
  Findings(Prepared prepared, const RunSettings& settings, const Sought& sought, const FindingLimits& limits);

  const Sought& sought() const { return sought_; }
  const Dataset& data() const { return *data_; }
  bool has_files() const { return data_->image_preprocessing().has_value(); }
  // Of arrays, it is the model's input.
  PictureFacts picture(Index sample) const;
  // Its number, if it has no name.
  std::string class_name(Index index) const;

  // Each is for its own kind. Objects come best first, and a mask's classes row by row.
  std::vector<FoundObject> objects(Index sample) const;
  std::vector<FoundPoint> points(Index sample) const;
  std::vector<std::uint16_t> mask(Index sample) const;

 private:
  template <class T>
  std::vector<T> stored(Index sample) const;

  Sought sought_;
  std::shared_ptr<const Dataset> data_;
  ImageLayout input_;
  std::shared_ptr<const ByteSource> bytes_;
  std::vector<Index> bounds_{0};  // a sample has the bytes from its own to the next
};

}  // namespace circlet
