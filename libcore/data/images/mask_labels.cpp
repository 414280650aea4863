#include "data/images/mask_labels.h"

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>

#include "base/work_queue.h"
#include "data/files/decoded_files.h"
#include "data/images/image_file.h"
#include "data/images/mask_file.h"
#include "io/spool.h"

namespace circlet {
namespace {

constexpr std::int16_t ignored_place = -1;

// Whether white is the class 1, given the numbers in all masks, and that the output has room for no more than two.
bool is_white_a_class(const std::set<int>& numbers, std::optional<Index> ignored) {
  return ignored != white_in_mask && std::ranges::all_of(numbers, [&](int number) {
           return number == 0 || number == white_in_mask || number == ignored;
         });
}

// Decoding will name a picture that cannot be read.
void require_size_of_picture(const MaskFile& mask, const std::string& picture) {
  ImageLayout size;
  int orientation = 1;
  try {
    const ImageFile file(picture);
    size = file.size();
    orientation = file.orientation();
  } catch (const Error&) {
    return;
  }
  if (mask.size().has_size_of(size)) return;
  fail(Code::BadData, "expected {} by {} pixels, as {} has{}, found {} by {}", size.width, size.height, picture,
       swaps_axes(orientation) ? " once its EXIF data turns it upright" : "", mask.size().width, mask.size().height);
}

class MaskReader {
 public:
  MaskReader(const MaskPairs& pairs, const ImageLayout& output, std::optional<Index> ignored)
      : pairs_(pairs),
        output_(output),
        ignored_(ignored),
        classes_(std::clamp<Index>(output.channels, 2, std::numeric_limits<std::int16_t>::max())),
        labels_(pairs.masks.size(), output.height * output.width * Index{sizeof(std::int16_t)}) {}

  void read_all(int threads) {
    WorkQueue masks(pairs_.masks.size());
    masks.run(threads, [&](bool) {
      while (const std::optional<Index> mask = masks.take()) {
        if (const auto labels = labels_of(*mask)) labels_.store(*mask, std::as_bytes(std::span(*labels)));
      }
    });
  }

  MaskLabels finish() {
    const bool has_white_class = waits_for_white() && is_white_a_class(numbers_, ignored_);
    if (first_with_white_ && !has_white_class && ignored_ && faults_.empty()) {
      faults_[*first_with_white_] = out_of_range(white_in_mask).text();
    }
    MaskLabels result;
    for (const auto& [mask, fault] : faults_) result.faults.push_back(pairs_.masks[mask] + ": " + fault);
    if (!faults_.empty()) return result;
    result.labels = {.type = TensorType::Int16, .bytes = labels_.finish()};
    if (first_with_white_)
      result.labels.bytes = with_white_as(*result.labels.bytes, has_white_class ? 1 : ignored_place);
    return result;
  }

 private:
  // What white means is known only once all masks are read.
  bool waits_for_white() const { return classes_ == 2 && ignored_ != white_in_mask; }
  bool is_pending(int number) const { return number == white_in_mask && waits_for_white(); }
  bool is_ignored(int number) const { return !is_pending(number) && number == ignored_.value_or(white_in_mask); }

  Message out_of_range(int number) const {
    return compose("expected class numbers from 0 to {}, or {} for pixels to ignore, found {}", classes_ - 1,
                   ignored_.value_or(white_in_mask), number);
  }

  std::optional<std::vector<std::int16_t>> labels_of(Index mask) try {
    const MaskFile file(pairs_.masks[mask]);
    require_size_of_picture(file, pairs_.pictures[mask]);
    const std::vector<int> numbers = file.numbers();
    for (const int number : numbers) {
      if (number >= classes_ && !is_pending(number) && !is_ignored(number)) {
        fail(Code::BadData, "{}", out_of_range(number));
      }
    }
    std::vector<std::int16_t> labels(output_.height * output_.width);
    std::ranges::transform(file.resized(output_), labels.begin(), [&](int number) {
      return is_ignored(number) ? ignored_place : static_cast<std::int16_t>(number);
    });
    const std::lock_guard lock(mutex_);
    numbers_.insert(numbers.begin(), numbers.end());
    if (waits_for_white() && std::ranges::binary_search(numbers, white_in_mask)) {
      first_with_white_ = std::min(first_with_white_.value_or(mask), mask);
    }
    return labels;
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    faults_[mask] = error.message().text();
    return std::nullopt;
  }

  static std::shared_ptr<const ByteSource> with_white_as(const ByteSource& labels, std::int16_t label) {
    constexpr Index label_bytes = sizeof(std::int16_t);
    Spool spool("the decoded masks");
    in_pieces<std::int16_t>(labels.size() / label_bytes, [&](Index start, std::span<std::int16_t> piece) {
      labels.read(start * label_bytes, std::as_writable_bytes(piece));
      std::ranges::replace(piece, white_in_mask, label);
      spool.append(std::as_bytes(piece));
    });
    return spool.finish();
  }

  const MaskPairs& pairs_;
  ImageLayout output_;
  std::optional<Index> ignored_;
  Index classes_;
  DecodedFiles labels_;
  std::mutex mutex_;  // for the rest
  std::set<int> numbers_;
  std::optional<Index> first_with_white_;
  std::map<Index, std::string> faults_;
};

}  // namespace

std::set<int> classes_in_masks(const PathList& masks, std::optional<Index> ignored) {
  std::set<int> numbers;
  for (Index mask = 0; mask < masks.size(); ++mask) {
    try {
      for (const int number : MaskFile(masks[mask]).numbers()) numbers.insert(number);
    } catch (const Error&) {  // read_mask_labels will name it
      continue;
    }
  }
  if (numbers.contains(white_in_mask) && is_white_a_class(numbers, ignored)) return {0, 1};
  std::erase_if(numbers, [&](int number) { return number == ignored.value_or(white_in_mask); });
  return numbers;
}

MaskLabels read_mask_labels(const MaskPairs& pairs, const ImageLayout& output, std::optional<Index> ignored,
                            int threads) {
  MaskReader reader(pairs, output, ignored);
  reader.read_all(threads);
  return reader.finish();
}

}  // namespace circlet
