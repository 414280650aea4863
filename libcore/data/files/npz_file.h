// Reads NumPy's .npz format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/files/array.h"
#include "model/port.h"

struct zip;

namespace circlet {

// A zip of .npy files, as numpy.savez and savez_compressed write it. Arrays are unpacked into temporary files.
class NpzFile {
 public:
  explicit NpzFile(std::string path);

  // The array with the port's signature or tensor name or, for a model's first port, `x` or `y` in either case.
  Array input(const Port& port, bool is_first) const;
  // The same, or nothing for a later output that has no array.
  std::optional<Array> target(const Port& port, bool is_first) const;
  // Whether there is a `y`.
  bool has_plain_targets() const;

 private:
  std::optional<Array> find(const Port& port, std::string_view plain_name) const;
  Array unpack(const std::string& name) const;

  std::string path_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> names_;  // without ".npy"
};

}  // namespace circlet
