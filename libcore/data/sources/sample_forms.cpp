#include "data/sources/sample_forms.h"

#include <algorithm>
#include <cmath>

#include "data/clip_shapes.h"
#include "data/images/image_file.h"

namespace circlet {
namespace {

// Evenly spread, and so from every class.
std::vector<std::string> spread_paths(const PathList& paths, Index most) {
  std::vector<std::string> some(std::min(most, paths.size()));
  for (Index i = 0; i < std::ssize(some); ++i) some[i] = paths[i * paths.size() / std::ssize(some)];
  return some;
}

Index size_at_share(std::vector<Index> sizes, double share) {
  std::ranges::sort(sizes);
  return sizes[static_cast<std::size_t>(share * static_cast<double>(sizes.size() - 1))];
}

bool shows_colour(ImageFile& file) {
  constexpr ImageLayout thumbnail{8, 8, 3};
  std::vector<float> pixels(thumbnail.elements());
  file.decode(thumbnail, pixels);
  for (std::size_t i = 0; i < pixels.size(); i += 3) {
    if (std::abs(pixels[i] - pixels[i + 1]) + std::abs(pixels[i + 1] - pixels[i + 2]) > 1) return true;
  }
  return false;
}

Shape usual_picture_shape(const PathList& paths) {
  constexpr Index examined = 100;
  constexpr double longest_side = 96;
  std::vector<Index> heights, widths;
  bool has_colour = false;
  for (const std::string& path : spread_paths(paths, examined)) {
    try {
      ImageFile file(path);
      heights.push_back(file.size().height);
      widths.push_back(file.size().width);
      has_colour = has_colour || shows_colour(file);
    } catch (const Error&) {  // decoding will name it
      continue;
    }
  }
  if (heights.empty()) return {1, 1, 1, 1};
  const auto height = static_cast<double>(size_at_share(heights, 0.5));
  const auto width = static_cast<double>(size_at_share(widths, 0.5));
  const double scale = std::min(1.0, longest_side / std::max(height, width));
  const auto shrunk = [&](double side) { return std::max<Index>(1, std::llround(side * scale)); };
  return {1, shrunk(height), shrunk(width), has_colour ? 3 : 1};
}

// A few long recordings, as of background noise, do not decide the length.
Shape usual_clip_shape(SignalSettings signals, const PathList& paths) {
  constexpr Index examined = 200;
  constexpr double share_that_fits = 0.9;
  if (!signals.features) signals.features = usual_features;
  const Port open{.shape = {1, 1, 1}, .shape_signature = {1, -1, -1}};
  Shape shape = open.shape;
  std::vector<Index> frames;
  for (const std::string& path : spread_paths(paths, examined)) {
    PathList::Builder clip;
    clip.add(path);
    shape = shape_for_clips(signals, open, clip.finish());
    frames.push_back(shape[1]);
  }
  if (!frames.empty()) shape[1] = size_at_share(frames, share_that_fits);
  return shape;
}

}  // namespace

// A log has few columns and many rows. Any other matrix is a grey picture, or is learned as one.
SampleForm form_of_array(const Array& array) {
  constexpr Index most_signals = 16;
  Shape shape = array.shape;
  if (shape.size() > 4 && shape[1] == 1) shape.erase(shape.begin() + 1);  // the batch that each sample was saved with
  if (shape.empty() || shape.size() > 4 || element_count(shape) == 0) {
    fail(Code::BadData, "{}: expected samples along axis 0, each with up to 3 axes, found the shape {}", array.name,
         to_string(array.shape));
  }
  shape[0] = 1;
  const bool is_grey_picture = shape.size() == 3 && shape[1] > 1 && (shape[1] == shape[2] || shape[2] > most_signals);
  if (shape.size() == 1 || is_grey_picture) shape.push_back(1);
  return {SampleForm::Kind::Arrays, shape};
}

SampleForm form_of_files(const GivenData& given, SampleKind kind, const PathList& paths) {
  if (kind == SampleKind::Clips) return {SampleForm::Kind::Clips, usual_clip_shape(given.request.signals, paths)};
  return {SampleForm::Kind::Pictures, usual_picture_shape(paths)};
}

SampleForm find_sample_form(const DataRequest& request) {
  const GivenData given(request);
  const DataSource source = source_of(given);
  if (source.sample_form != nullptr) return source.sample_form(given);
  fail(Code::BadData,
       "{}: a new model learns classes or values. For text, boxes, keypoints or masks, train a model that has learned "
       "such a task",
       given.path());
}

}  // namespace circlet
