#include "data/images/image_decoding.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "data/images/image_file.h"
#include "data/odd_data.h"

namespace circlet {
namespace {

class DecodingJob {
 public:
  DecodingJob(const PathList& paths, const ImageLayout& layout) : paths_(paths), layout_(layout) {
    if (const Index bytes = paths.size() * layout.elements(); bytes <= largest_cached_bytes) {
      memory_.resize(bytes);
    } else {
      file_ = DataFile::temporary("the decoded images");
    }
  }

  // Each thread takes the next image until none is left. A failure that is not an image's own stops them all.
  void work(const DecodeProgress& progress) {
    try {
      std::vector<std::uint8_t> pixels(layout_.elements());
      for (Index image = next_++; image < paths_.size(); image = next_++) {
        if (progress) progress(done_, paths_.size());
        if (decode(image, pixels)) store(image, std::as_bytes(std::span(pixels)));
        ++done_;
      }
    } catch (...) {
      stop();
      throw;
    }
  }

  void stop() { next_ = paths_.size(); }

  std::shared_ptr<const ByteSource> finish(const Warn& warn) {
    if (!faults_.empty()) report_faults();
    if (drawn_in_alpha_ > 0) {
      warn_of_odd_data(warn,
                       "{} is one colour without its transparency, which the model does not take; save it on a "
                       "background{}",
                       paths_[first_drawn_in_alpha_], and_more(drawn_in_alpha_ - 1));
    }
    if (file_) return std::move(file_);
    return in_memory(Bytes(std::move(memory_)));
  }

 private:
  bool decode(Index image, std::span<std::uint8_t> pixels) {
    const std::string path = paths_[image];
    try {
      if (ImageFile(path).decode(layout_, pixels)) return true;
      const std::lock_guard lock(mutex_);
      if (drawn_in_alpha_++ == 0 || image < first_drawn_in_alpha_) first_drawn_in_alpha_ = image;
      return true;
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      faults_[image] = {error.code(), fmt::format("{}: {}", path, error.what())};
      return false;
    }
  }

  void store(Index image, std::span<const std::byte> pixels) {
    if (file_) return file_->write(image * layout_.elements(), pixels);
    std::ranges::copy(pixels, memory_.begin() + image * layout_.elements());
  }

  [[noreturn]] void report_faults() const {
    Diagnostic all = faults_.begin()->second;
    if (faults_.size() == 1) throw Error(all);
    all.message = fmt::format("{} of {} images cannot be read; mend or remove them:", faults_.size(), paths_.size());
    for (const auto& [image, fault] : faults_) {
      all.message += "\n  " + fault.message;
      if (fault.code != all.code) all.code = Code::BadData;
    }
    throw Error(all);
  }

  const PathList& paths_;
  ImageLayout layout_;
  std::vector<std::byte> memory_;
  std::unique_ptr<DataFile> file_;
  std::atomic<Index> next_ = 0, done_ = 0;
  std::mutex mutex_;  // for the rest
  std::map<Index, Diagnostic> faults_;
  Index drawn_in_alpha_ = 0, first_drawn_in_alpha_ = 0;
};

}  // namespace

std::shared_ptr<const ByteSource> decode_images(const PathList& paths, const ImageLayout& layout,
                                                const DataContext& context) {
  DecodingJob job(paths, layout);
  std::vector<std::future<void>> helpers;  // each waits for its thread as it is destroyed
  try {
    while (std::ssize(helpers) + 1 < std::min<Index>(context.threads, paths.size())) {
      helpers.push_back(std::async(std::launch::async, [&] { job.work(nullptr); }));
    }
  } catch (const std::system_error& error) {
    job.stop();
    fail(Code::Io, "cannot start {} threads to decode images: {}; lower --threads", context.threads, error.what());
  }
  job.work(context.progress);
  for (std::future<void>& helper : helpers) helper.get();
  auto pixels = job.finish(context.warn);
  if (context.progress) context.progress(paths.size(), paths.size());
  return pixels;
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
