// Picture files as a model's input.
#pragma once

#include "data/images/image_decoding.h"
#include "data/sources/source.h"

namespace circlet {

// As DataSource::input_shapes. The files are listed only if the model leaves a size open.
std::vector<Shape> shapes_for_pictures(const std::string& source, std::span<const Port> inputs,
                                       const std::function<PathList()>& list);

// Decoding takes long, so the constructor refuses all that can be refused without it.
class PictureInput {
 public:
  PictureInput(const GivenData& given, const DataUser& user);

  const ImageLayout& layout() const { return layout_; }
  // Makes these files the input, and the samples' names. Throws one Error that names all which cannot be read.
  void read(const PathList& paths, OpenedData& opened, const CropOf& crop_of = nullptr) const;

 private:
  const GivenData& given_;
  const DataUser& user_;
  const Port& input_;
  ImageLayout layout_;
  Preprocessing preprocessing_;
};

}  // namespace circlet
