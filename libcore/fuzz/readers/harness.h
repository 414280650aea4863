// What the libFuzzer targets of the file readers share. Each defines read_input().
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "data/files/array.h"

namespace circlet::fuzz {

// It may throw Error, with any code but `internal`.
void read_input(const Bytes& input);

// The path of a file in memory, which has these bytes until the next call.
std::string as_file(const Bytes& bytes);

// Reads the values at both ends.
void read_ends(const Array& array);

// For a step whose refusal is no reason to leave out the next.
template <class Step>
void attempt(const Step& step) try {
  step();
} catch (const Error& error) {
  if (error.code() == Code::Internal) throw;
}

}  // namespace circlet::fuzz
