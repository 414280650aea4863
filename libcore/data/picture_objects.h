// The boxes or keypoints of a data set's pictures, in a model's classes.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/files/data_request.h"
#include "data/images/image_moves.h"
#include "data/labelled/labelled_pictures.h"

namespace circlet {

// The names of the classes in the data's own order, each once.
std::vector<std::string> names_in_order(const FoundClasses& classes);

// Samples go by their numbers in the files. Reading is safe from several threads at once, and allocates nothing.
class PictureObjects {
 public:
  // Throws, naming `source`, at classes that the model lacks, unless the context reads no targets.
  PictureObjects(const std::string& source, LabelledPictures labelled, const DataContext& context);

  const LabelledPictures& files() const { return files_; }
  const std::vector<std::string>& class_names() const { return class_names_; }
  const std::vector<Index>& category_ids() const { return category_ids_; }

  PictureFacts picture(Index sample) const;
  std::vector<LabelledObject> objects(Index sample) const;
  // As target_part has them, after `move` of an input with this layout.
  void read_objects(Index sample, const ImageLayout& layout, const ImageMove& move, std::span<float> out) const;
  void read_points(Index sample, const ImageLayout& layout, const ImageMove& move, std::span<float> out) const;
  // Continues a CRC-32.
  std::uint32_t checksum(std::uint32_t so_far, Index sample) const;

  // Calls visit(sample, is_held_out) for some `samples` in order, whose numbers in the files rise. A picture counts for
  // its rarest class, and its crops stay together.
  void split(Index samples, const std::function<Index(Index)>& number_of, double fraction, std::uint64_t seed,
             const std::function<void(Index, bool)>& visit) const;

 private:
  void number_by_names(const std::string& source, const DataContext& context);
  void number_by_order(const std::string& source, const DataContext& context);
  void assign_category_ids(Index classes);
  template <class Visit>
  void for_each_object(Index sample, const Visit& visit) const;

  LabelledPictures files_;
  std::vector<int> class_of_found_;  // -1 for one that the model lacks
  std::vector<std::string> class_names_;
  std::vector<Index> category_ids_;
};

}  // namespace circlet
