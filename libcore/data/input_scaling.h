// Applies preprocessing to the samples of one input.
#pragma once

#include <span>
#include <vector>

#include "data/files/data_request.h"
#include "data/images/byte_pictures.h"
#include "model/port.h"

namespace circlet {

// The same preprocessing in the other form.
Scaling as_scaling(const Preprocessing& preprocessing);
Preprocessing as_preprocessing(const Scaling& scaling);

// What `mean` and `std` run over: an image's channels, or else the last axis.
struct ChannelAxis {
  Index channels = 1;
  Index stride = 1;  // in elements
};
// As many `values` as a sample has elements are one for each of those.
ChannelAxis channel_axis_of(const Port& port, Index samples_per_run, std::size_t values = 1);

// Whether it takes away a mean so far from 0 that float32 would lose much of what is left.
bool needs_doubles(const Scaling& scaling);
// The same for the preprocessing that a table or a log is about to get, if that can be known.
bool needs_doubles(const DataRequest& request, const StoredMetadata& stored);

// Turns stored numbers, such as pixels, into the real values that one input takes.
class InputScaling {
 public:
  InputScaling() = default;
  // Throws if the means or deviations do not fit the channels.
  InputScaling(const Preprocessing& preprocessing, const Port& port, Index samples_per_run);

  // Throws as the constructor does.
  static void check(const Preprocessing& preprocessing, const Port& port, Index samples_per_run) {
    static_cast<void>(InputScaling(preprocessing, port, samples_per_run));
  }

  void apply(std::span<float> sample) const;
  // Gives what reading and then apply() would, but rounds only the results.
  void read_in_doubles(const Array& array, Index first, std::span<float> sample) const;
  bool reads_doubles() const { return reads_doubles_; }
  // What apply() makes of each byte, for read_byte_picture(). Empty unless the scaling's channels are the layout's.
  std::span<const ByteValues> byte_values(const ImageLayout& layout) const;
  const Scaling& channels() const { return channels_; }

 private:
  Scaling channels_;
  Index channel_stride_ = 1;
  bool reads_doubles_ = false;
  std::vector<ByteValues> byte_values_;  // by channel, if they are few
  // Where the channel changes with each element: theirs in turn, repeated to a length that is worth a vector loop.
  std::vector<double> scales_, offsets_;
};

}  // namespace circlet
