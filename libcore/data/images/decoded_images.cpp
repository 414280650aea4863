#include "data/images/decoded_images.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

#include "format/checksum.h"

namespace circlet {
namespace {

constexpr Index most_pooled_bytes = Index{4} << 20;  // in one message, unless one image has more

// Ahead of each fault's text.
struct FaultHeader {
  Index image = 0, code = 0, length = 0;
};

}  // namespace

DecodedImages::DecodedImages(Index count, Index image_bytes) : count_(count), image_bytes_(image_bytes) {
  if (const Index bytes = count * image_bytes; bytes <= largest_cached_bytes) {
    memory_.resize(bytes);
  } else {
    file_ = DataFile::temporary("the decoded images");
  }
}

void DecodedImages::store(Index image, std::span<const std::byte> pixels) {
  if (file_) return file_->write(image * image_bytes_, pixels);
  std::ranges::copy(pixels, memory_.begin() + image * image_bytes_);
}

void DecodedImages::load(Index image, std::span<std::byte> pixels) const {
  if (file_) return file_->read(image * image_bytes_, pixels);
  std::copy_n(memory_.begin() + image * image_bytes_, image_bytes_, pixels.begin());
}

void DecodedImages::pool(Cluster& cluster) {
  const Index processes = cluster.size(), together = std::max<Index>(1, most_pooled_bytes / image_bytes_);
  for (Index round = 0; processes > 1 && round < count_; round += together * processes) {
    for (int owner = 0; owner < processes && round + owner < count_; ++owner) {
      const Index first = round + owner, images = std::min(together, (count_ - 1 - first) / processes + 1);
      const bool owns = owner == cluster.process();
      std::vector<std::byte> own(owns ? images * image_bytes_ : 0);
      for (Index i = 0; owns && i < images; ++i) {
        load(first + i * processes, std::span(own).subspan(i * image_bytes_, image_bytes_));
      }
      const Bytes pixels = cluster.from_process(owner, Bytes(std::move(own)));
      for (Index i = 0; !owns && i < images; ++i) {
        store(first + i * processes, pixels.span().subspan(i * image_bytes_, image_bytes_));
      }
    }
  }
}

std::shared_ptr<const ByteSource> DecodedImages::finish() {
  if (file_) return std::move(file_);
  return in_memory(Bytes(std::move(memory_)));
}

// Otherwise one process's pixels would meet another's labels. An image goes by its name and that of its folder.
void require_same_images(const PathList& paths, const ImageLayout& layout, Cluster& cluster) {
  if (cluster.size() == 1) return;
  std::uint32_t names = 0;
  for (Index image = 0; image < paths.size(); ++image) {
    const std::filesystem::path path = paths[image];
    const std::string name = path.parent_path().filename() / path.filename();
    names = crc32_of(std::as_bytes(std::span(name)), names);
  }
  const std::string own = fmt::format("{} images whose names have the checksum {:08x}, for an input of {} by {} by {}",
                                      paths.size(), names, layout.height, layout.width, layout.channels);
  const std::string first = cluster.text_of_leader(own);
  if (own != first) fail(Code::RanksDiffer, "found {}; expected {}, as rank 0 has", own, first);
}

void pool_faults(std::map<Index, Diagnostic>& faults, Cluster& cluster) {
  if (cluster.size() == 1 || !cluster.any(!faults.empty())) return;
  std::vector<char> packed;
  for (const auto& [image, fault] : faults) {
    const std::string text = fault.message.text();
    const FaultHeader header{image, static_cast<Index>(fault.code), std::ssize(text)};
    const auto* start = reinterpret_cast<const char*>(&header);
    packed.insert(packed.end(), start, start + sizeof header);
    packed.insert(packed.end(), text.begin(), text.end());
  }
  const Bytes own(std::move(packed));
  for (int owner = 0; owner < cluster.size(); ++owner) {
    const Bytes bytes = cluster.from_process(owner, own);
    for (std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size()); !rest.empty();) {
      FaultHeader header;
      std::memcpy(static_cast<void*>(&header), rest.data(), sizeof header);
      const std::string text(rest.substr(sizeof header, header.length));
      faults.try_emplace(header.image, Diagnostic{static_cast<Code>(header.code), compose("{}", text)});
      rest.remove_prefix(sizeof header + header.length);
    }
  }
}

}  // namespace circlet
