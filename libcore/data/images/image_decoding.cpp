#include "data/images/image_decoding.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include "data/images/decoded_images.h"
#include "data/images/image_file.h"

namespace circlet {
namespace {

enum class Depth {
  Bytes,
  BytesUntilDeep,  // gives up at the first image of 16 bits
  Floats,
};

// The crops of a picture share its fault.
void drop_repeats(std::map<Index, Diagnostic>& faults) {
  std::string last;
  for (auto fault = faults.begin(); fault != faults.end();) {
    const std::string& text = fault->second.message.text();
    fault = std::exchange(last, text) == text ? faults.erase(fault) : std::next(fault);
  }
}

class DecodingJob {
 public:
  DecodingJob(const PathList& paths, const ImageLayout& layout, Depth depth, Cluster& cluster, CropOf crop_of)
      : paths_(paths),
        crop_of_(std::move(crop_of)),
        layout_(layout),
        depth_(depth),
        cluster_(cluster),
        processes_(cluster.size()),
        images_(paths.size(), layout.elements() * (depth == Depth::Floats ? Index{sizeof(float)} : 1)),
        next_(cluster.process()) {}

  // Each thread takes its process's next image until none is left. A failure that is not an image's own stops them all.
  void work(const DecodeProgress& progress) {
    try {
      std::vector<float> pixels(layout_.elements());
      std::vector<std::uint8_t> bytes(layout_.elements());
      OpenImage last;
      for (Index image = take(); image < paths_.size(); image = take()) {
        if (progress) progress(std::min<Index>(done_, paths_.size() - 1), paths_.size());
        if (decode(image, last, pixels)) images_.store(image, as_stored(pixels, bytes));
        done_ += processes_;
      }
    } catch (...) {
      stop();
      throw;
    }
  }

  void stop() { next_ = paths_.size(); }
  const std::map<Index, Diagnostic>& faults() const { return faults_; }

  // Collective. Nothing if any process gave up.
  std::optional<Array> finish() {
    if (cluster_.any(gave_up_)) return std::nullopt;
    pool_faults(faults_, cluster_);
    drop_repeats(faults_);
    if (!faults_.empty()) report_faults();
    images_.pool(cluster_);
    return Array{.type = depth_ == Depth::Floats ? TensorType::Float32 : TensorType::UInt8, .bytes = images_.finish()};
  }

 private:
  // A thread decodes a picture once for all the crops that it takes.
  struct OpenImage {
    std::string path;
    double least_share = 1;
    std::optional<ImageFile> file;
  };

  Index take() { return next_.fetch_add(processes_); }

  bool decode(Index image, OpenImage& last, std::span<float> pixels) {
    const std::string path = paths_[image];
    try {
      if (!crop_of_ || !last.file || path != last.path || crop_of_(image).least_share != last.least_share) {
        last.file.emplace(path);
        last.path = path;
        last.least_share = crop_of_ ? crop_of_(image).least_share : 1;
      }
      ImageFile& file = *last.file;
      if (file.is_deep() && depth_ == Depth::BytesUntilDeep) {
        gave_up_ = true;
        stop();
        return false;
      }
      if (crop_of_) {
        file.decode_crop(crop_of_(image), layout_, pixels);
      } else {
        file.decode(layout_, pixels);
      }
      return true;
    } catch (const Error& error) {
      last.file.reset();
      const std::lock_guard lock(mutex_);
      faults_[image] = {error.code(), compose("{}: {}", path, error.message())};
      return false;
    }
  }

  std::span<const std::byte> as_stored(std::span<const float> pixels, std::span<std::uint8_t> bytes) const {
    if (depth_ == Depth::Floats) return std::as_bytes(pixels);
    // Twice the value, cut off, and then halved upward, is the nearest whole number.
    std::ranges::transform(pixels, bytes.begin(), [](float value) { return (static_cast<int>(2 * value) + 1) / 2; });
    return std::as_bytes(bytes);
  }

  [[noreturn]] void report_faults() const {
    Diagnostic all = faults_.begin()->second;
    if (faults_.size() == 1) throw Error(all);
    std::vector lines{
        fmt::format("{} of {} images cannot be read; mend or remove them:", faults_.size(), paths_.size())};
    for (const auto& [image, fault] : faults_) {
      lines.push_back("  " + fault.message.text());
      if (fault.code != all.code) all.code = Code::BadData;
    }
    fail_with_lines(all.code, lines);
  }

  const PathList& paths_;
  CropOf crop_of_;
  ImageLayout layout_;
  Depth depth_;
  Cluster& cluster_;
  Index processes_;
  DecodedImages images_;
  std::atomic<Index> next_;
  std::atomic<Index> done_ = 0;  // taking the other processes to be as far
  std::atomic<bool> gave_up_ = false;
  std::mutex mutex_;  // for the faults
  std::map<Index, Diagnostic> faults_;
};

void run_on_threads(DecodingJob& job, const PathList& paths, const DataContext& context) {
  std::vector<std::future<void>> helpers;  // each waits for its thread as it is destroyed
  try {
    while (std::ssize(helpers) + 1 < std::min<Index>(context.threads, paths.size())) {
      helpers.push_back(std::async(std::launch::async, [&] { job.work(nullptr); }));
    }
  } catch (const std::system_error& error) {
    job.stop();
    fail(Code::Io, "cannot start {} threads to decode images: {}; lower @threads", context.threads, error.what());
  }
  job.work(context.progress);
  for (std::future<void>& helper : helpers) helper.get();
}

std::optional<Array> decode_at(Depth depth, const PathList& paths, const ImageLayout& layout,
                               const DataContext& context, const CropOf& crop_of) {
  DecodingJob job(paths, layout, depth, *context.cluster, crop_of);
  run_on_threads(job, paths, context);
  return job.finish();
}

}  // namespace

Array decode_images(const PathList& paths, const ImageLayout& layout, bool keeps_detail, const DataContext& context,
                    const CropOf& crop_of) {
  require_same_images(paths, layout, *context.cluster);
  // Starting again costs less than reading every header first: images of 16 bits are rare, and come in whole sets.
  std::optional<Array> pixels =
      decode_at(keeps_detail ? Depth::BytesUntilDeep : Depth::Bytes, paths, layout, context, crop_of);
  if (!pixels) pixels = decode_at(Depth::Floats, paths, layout, context, crop_of);
  if (context.progress) context.progress(paths.size(), paths.size());
  return std::move(pixels).value();
}

std::map<Index, Diagnostic> undecodable_images(const PathList& paths, const DataContext& context) {
  DecodingJob job(paths, {}, Depth::Bytes, Cluster::alone(), nullptr);
  run_on_threads(job, paths, context);
  if (context.progress && paths.size() > 0) context.progress(paths.size(), paths.size());
  std::map<Index, Diagnostic> faults = job.faults();
  drop_repeats(faults);
  return faults;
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
