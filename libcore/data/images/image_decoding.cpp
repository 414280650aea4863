#include "data/images/image_decoding.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "data/files/file_decoding.h"
#include "data/images/image_file.h"

namespace circlet {
namespace {

enum class Depth {
  Bytes,
  BytesUntilDeep,  // gives up at the first image of 16 bits
  Floats,
};

// A thread's own. It decodes a picture once for all the crops that it takes.
class PixelDecoder {
 public:
  PixelDecoder(const ImageLayout& layout, Depth depth, CropOf crop_of)
      : layout_(layout),
        depth_(depth),
        crop_of_(std::move(crop_of)),
        pixels_(layout.elements()),
        bytes_(layout.elements()) {}

  // Nothing if it gives up.
  std::optional<std::span<const std::byte>> decode(Index image, const std::string& path) try {
    const double least_share = crop_of_ ? crop_of_(image).least_share : 1;
    if (!crop_of_ || !file_ || path != path_ || least_share != least_share_) {
      file_.emplace(path);
      path_ = path;
      least_share_ = least_share;
    }
    if (file_->is_deep() && depth_ == Depth::BytesUntilDeep) return std::nullopt;
    if (crop_of_) {
      file_->decode_crop(crop_of_(image), layout_, pixels_);
    } else {
      file_->decode(layout_, pixels_);
    }
    if (depth_ == Depth::Floats) return std::as_bytes(std::span(pixels_));
    // Twice the value, cut off, and then halved upward, is the nearest whole number.
    std::ranges::transform(pixels_, bytes_.begin(), [](float value) { return (static_cast<int>(2 * value) + 1) / 2; });
    return std::as_bytes(std::span(bytes_));
  } catch (const Error&) {
    file_.reset();
    throw;
  }

 private:
  ImageLayout layout_;
  Depth depth_;
  CropOf crop_of_;
  std::vector<float> pixels_;
  std::vector<std::uint8_t> bytes_;
  std::optional<ImageFile> file_;
  std::string path_;
  double least_share_ = 1;
};

// False if it gave up.
bool decode_pixels(FileDecoding& decoding, const ImageLayout& layout, Depth depth, const DataContext& context,
                   const CropOf& crop_of) {
  std::atomic<bool> gave_up = false;
  decoding.run(context, [&]() -> FileDecoding::Decode {
    return [&, decoder = std::make_shared<PixelDecoder>(layout, depth, crop_of)](Index image, const std::string& path) {
      if (const auto bytes = decoder->decode(image, path)) return *bytes;
      gave_up = true;
      decoding.stop();
      return std::span<const std::byte>();
    };
  });
  return !gave_up;
}

std::optional<Array> decode_at(Depth depth, const PathList& paths, const ImageLayout& layout,
                               const DataContext& context, const CropOf& crop_of) {
  Array pixels{.type = depth == Depth::Floats ? TensorType::Float32 : TensorType::UInt8};
  FileDecoding decoding(paths, "images", layout.elements() * pixels.element_bytes(), *context.cluster);
  if (context.cluster->any(!decode_pixels(decoding, layout, depth, context, crop_of))) return std::nullopt;
  pixels.bytes = decoding.finish(context.progress);
  return pixels;
}

}  // namespace

Array decode_images(const PathList& paths, const ImageLayout& layout, bool keeps_detail, const DataContext& context,
                    const CropOf& crop_of) {
  require_same_files(paths, "images", fmt::format("{} by {} by {}", layout.height, layout.width, layout.channels),
                     *context.cluster);
  // Starting again costs less than reading every header first: images of 16 bits are rare, and come in whole sets.
  std::optional<Array> pixels =
      decode_at(keeps_detail ? Depth::BytesUntilDeep : Depth::Bytes, paths, layout, context, crop_of);
  if (!pixels) pixels = decode_at(Depth::Floats, paths, layout, context, crop_of);
  return std::move(pixels).value();
}

std::map<Index, Diagnostic> undecodable_images(const PathList& paths, const DataContext& context) {
  const ImageLayout least;
  FileDecoding decoding(paths, "images", least.elements(), Cluster::alone());
  decode_pixels(decoding, least, Depth::Bytes, context, nullptr);
  if (context.progress && paths.size() > 0) context.progress(paths.size(), paths.size());
  return decoding.faults();
}

std::optional<ImageLayout> common_image_size(const PathList& paths) {
  std::optional<ImageLayout> common;
  for (Index image = 0; image < paths.size(); ++image) {
    try {
      const ImageLayout size = ImageFile(paths[image]).size();
      if (common && !common->has_size_of(size)) return std::nullopt;
      common = size;
    } catch (const Error&) {  // decode_images will name it
      continue;
    }
  }
  return common.value_or(ImageLayout{});
}

}  // namespace circlet
