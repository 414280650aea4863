// An input is a .safetensors file of adapters. What is read has to be written so that it reads the same.
#include <algorithm>

#include "edit/adapters/adapters.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  const Bytes written = encode_adapters(parse_adapters(input, "input"));
  if (!std::ranges::equal(written.span(), encode_adapters(parse_adapters(written, "written")).span())) {
    fail(Code::Internal, "written adapters read otherwise");
  }
}

}  // namespace circlet::fuzz
