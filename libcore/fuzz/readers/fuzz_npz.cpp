// An input is an .npz file for `data`.
#include "data/files/npz_file.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  const NpzFile file(as_file(input));
  const Port port{.name = "port", .shape = {1, 4}};
  attempt([&] { read_ends(file.input(port, true)); });
  if (const std::optional<Array> target = file.target(port, true)) read_ends(*target);
}

}  // namespace circlet::fuzz
