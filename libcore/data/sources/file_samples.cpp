#include "data/sources/file_samples.h"

#include "data/input_shapes.h"

namespace circlet {

bool names_sample_file(std::string_view name) { return has_image_extension(name) || has_clip_extension(name); }

std::vector<Shape> shapes_for_files(const GivenData& given, SampleKind kind, std::span<const Port> inputs,
                                    const std::function<PathList()>& list) {
  if (kind == SampleKind::Pictures) return shapes_for_pictures(given.path(), inputs, list);
  if (inputs.size() != 1 || !has_open_length(inputs[0])) return shapes_without_data(inputs);
  return {shape_for_clips(given.request.signals, inputs[0], list())};
}

FileInput::FileInput(const GivenData& given, const DataUser& user, SampleKind kind)
    : input_(kind == SampleKind::Clips ? Either(ClipInput(given, user)) : Either(PictureInput(given, user))) {}

void FileInput::read(const PathList& paths, OpenedData& opened) const {
  std::visit([&](const auto& input) { input.read(paths, opened); }, input_);
}

}  // namespace circlet
