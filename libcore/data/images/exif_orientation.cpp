#include <libexif/exif-data.h>

#include <algorithm>
#include <vector>

#include "data/images/image_decoder.h"

namespace circlet {

int exif_orientation(std::span<const std::uint8_t> tiff) {
  std::vector<std::uint8_t> marked{'E', 'x', 'i', 'f', 0, 0};
  marked.resize(marked.size() + tiff.size());
  std::ranges::copy(tiff, marked.end() - std::ssize(tiff));
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(marked.data(), marked.size()), exif_data_unref);
  // The second directory describes the thumbnail.
  const ExifEntry* entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < sizeof(ExifShort)) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

}  // namespace circlet
