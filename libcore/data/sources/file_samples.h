// Samples that are a file each. The sources that list such files leave it to this one how they are decoded.
#pragma once

#include <string_view>
#include <variant>

#include "data/files/sample_folder.h"
#include "data/sources/clip_input.h"
#include "data/sources/picture_input.h"

namespace circlet {

// By its extension.
bool names_sample_file(std::string_view name);

// As DataSource::input_shapes, for pictures or clips. The files are listed only if the model leaves a size open.
std::vector<Shape> shapes_for_files(const GivenData& given, SampleKind kind, std::span<const Port> inputs,
                                    const std::function<PathList()>& list);

// A PictureInput or a ClipInput.
class FileInput {
 public:
  FileInput(const GivenData& given, const DataUser& user, SampleKind kind);

  void read(const PathList& paths, OpenedData& opened) const;

 private:
  using Either = std::variant<PictureInput, ClipInput>;
  Either input_;
};

}  // namespace circlet
