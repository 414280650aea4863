#include <sys/stat.h>

#include <cstdlib>
#include <string_view>

#include "base/diagnostic.h"
#include "data/images/image_decoder.h"
#include "data/images/picture_shrinker.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#define STBI_ASSERT(condition) static_cast<void>(0)
#include <stb_image.h>

namespace circlet {
namespace {

class BmpDecoder final : public ImageDecoder {
 public:
  explicit BmpDecoder(std::FILE* file) : file_(file) {}

  const PictureHeader& read_header() override {
    int width = 0, height = 0;
    if (stbi_info_from_callbacks(&callbacks, this, &width, &height, nullptr) == 0 || met_end_) {
      refuse("it is damaged, or compressed; convert it to PNG");
    }
    header_ = {std::abs(Index{width}), std::abs(Index{height})};  // rows may run down or up
    return header_;
  }

  Picture decode(Index least_side) override {
    // stb would go through all of the pixels that the header announces.
    struct stat status{};
    met_end_ = fstat(fileno(file_), &status) == 0 && status.st_size < header_.width * header_.height / 8;
    if (met_end_ || std::fseek(file_, 0, SEEK_SET) != 0) refuse("it cannot be read again");
    int width = 0, height = 0, channels = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load_from_callbacks(&callbacks, this, &width, &height, &channels, 0), stbi_image_free);
    if (!pixels || met_end_) refuse(stbi_failure_reason() != nullptr ? stbi_failure_reason() : "it has no pixels");
    PictureShrinker shrinker(width, height, channels, least_side);
    for (Index y = 0; y < height; ++y) shrinker.add_row(y, pixels.get() + y * width * channels);
    return shrinker.finish();
  }

 private:
  // stb takes what lies past the end as zeros, and asks for more only when it needs another byte.
  static int read(void* decoder, char* out, int size) {
    auto& self = *static_cast<BmpDecoder*>(decoder);
    const std::size_t count = std::fread(out, 1, size, self.file_);
    if (count == 0) self.met_end_ = true;
    return static_cast<int>(count);
  }
  static void skip(void* decoder, int count) {
    auto& self = *static_cast<BmpDecoder*>(decoder);
    if (std::fseek(self.file_, count, SEEK_CUR) != 0) self.met_end_ = true;
  }
  static int is_at_end(void* decoder) { return static_cast<BmpDecoder*>(decoder)->met_end_ ? 1 : 0; }
  static constexpr stbi_io_callbacks callbacks{read, skip, is_at_end};

  [[noreturn]] void refuse(std::string_view cause) const {
    if (met_end_) fail(Code::BadData, "the BMP image is cut short");
    fail(Code::BadData, "the BMP image cannot be decoded: {}", cause);
  }

  std::FILE* file_;
  bool met_end_ = false;
  PictureHeader header_;
};

}  // namespace

std::unique_ptr<ImageDecoder> bmp_decoder(std::FILE* file) { return std::make_unique<BmpDecoder>(file); }

}  // namespace circlet
