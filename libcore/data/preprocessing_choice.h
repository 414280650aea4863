// Which preprocessing an input gets: that of the flags, that which the model stores, or none.
#pragma once

#include <optional>

#include "data/column.h"
#include "data/files/data_request.h"
#include "model/port.h"

namespace circlet {

// How an input of real numbers is read, which is what a model can learn about its data.
struct InputReading {
  enum class Origin { None, AsCodes, OfFlags, StoredForArrays, StoredForPictures };

  int input = 0;
  Column column;
  Origin origin = Origin::None;
  Preprocessing preprocessing;  // from the file's numbers to the input's
};

// What apps feed an 8-bit input: black as its lowest code, and white as its highest. Nothing for other inputs.
std::optional<Rescale> plain_pixels_of(const Port& port);
// Whether a pixel can come out a code or more from where apps put it.
bool differs_from_plain_pixels(const Scaling& scaling, const Port& port);

// In colour, square or of bytes, unlike the spectrograms that also have a height and a width.
bool looks_like_picture(const Port& port, Index samples_per_run);

// For image files.
Preprocessing picture_preprocessing(const Preprocessing& flags, const StoredMetadata& stored, const Port& port);
// `preprocessing` is from picture_preprocessing(). The column is left to be filled in.
InputReading picture_reading(const Preprocessing& flags, const Preprocessing& preprocessing);

// DataRecord::Arrays::raw_type where clips taught the preprocessing, which is then for their features alone.
inline constexpr std::string_view raw_type_of_clips = "SOUND";
// The column is left to be filled in.
InputReading clip_reading(const Preprocessing& flags, const StoredMetadata& stored);

// For the column of `inputs[input]`, of an array or a table. Throws if it looks preprocessed already.
InputReading array_reading(const Preprocessing& flags, const StoredMetadata& stored, std::span<const Port> inputs,
                           int input, const Column& column, Index samples_per_run);

}  // namespace circlet
