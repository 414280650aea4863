// Runs the built program as a user does: as a process, on files.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/shape.h"

namespace circlet::end_to_end {

using Floats = std::vector<float>;

struct Npy {
  Shape shape;
  Floats values;
};

// Seeded, in -1..1.
Npy random_array(const Shape& shape, unsigned seed);
// The samples [first, first + count).
Npy samples_of(const Npy& array, Index first, Index count);
// For each sample, which of its first `classes` values is the largest.
Npy largest_of(const Npy& array, Index classes);
// Infinite if the sizes differ or a value is not a number.
double largest_difference(const Floats& a, const Floats& b);

// A JSON document, addressed by pointers such as "/epochs/0/loss". Asking for a missing value throws.
class Document {
 public:
  explicit Document(const std::string& json);

  bool has(const std::string& pointer) const { return values_.contains(pointer); }
  // A string as it is, and any other value as JSON spells it.
  const std::string& text(const std::string& pointer) const;
  double number(const std::string& pointer) const { return std::stod(text(pointer)); }
  // The number under `key` in each object of an array.
  Floats column(const std::string& array, const std::string& key) const;

 private:
  std::map<std::string, std::string> values_;
};

// A picture of one grey pixel.
constexpr std::string_view png_pixel_of_200{
    "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0\x3a\x7e\x9b\x55"
    "\0\0\0\nIDAT\x78\x9c\x63\x38\x01\0\0\xca\0\xc9\x99\xca\x5d\x7e\0\0\0\0IEND\xae\x42\x60\x82",
    67};

struct Outcome {
  int status = 0;  // minus the signal, if one killed the program
  std::string out, err;
};

// A temporary working folder that starts with a copy of testdata/. File names are relative to it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();

  // The arguments are split at spaces, with no shell. Reports are 80 columns wide.
  Outcome run(const std::string& arguments) const;
  // A bash script, with the program on its PATH.
  Outcome shell(const std::string& script) const;
  // These two throw unless the status is 0, and return stdout.
  std::string text(const std::string& arguments) const;
  Document json(const std::string& arguments) const { return Document(text(arguments + " --json")); }

  std::string path(const std::string& name) const { return root_ + "/work/" + name; }
  std::set<std::string> files() const;
  std::string read(const std::string& name) const;
  void write(const std::string& name, std::string_view bytes) const;
  // Of float32.
  Npy read_npy(const std::string& name) const;
  void write_npy(const std::string& name, const Npy& array) const;
  // From each array's name to its .npy file.
  void write_npz(const std::string& name, const std::map<std::string, std::string>& arrays) const;
  // A subfolder a class, with `count` grey pictures in each.
  void write_pictures(const std::string& folder, const std::vector<std::string>& classes, int count) const;
  // In YOLO's form: `count` grey pictures, with boxes of two classes.
  void write_labelled_boxes(const std::string& folder, int count) const;
  // The float constants among an operator's inputs, or among all operators', end to end.
  Floats weights(const std::string& model, int op = -1) const;

 private:
  Outcome spawn(std::vector<std::string> words) const;

  std::string root_;
};

// A shell command: ranks on this machine alone, as any user, with no wait once one has failed. Open MPI leaks at its
// start, which is not for our sanitizer to report.
constexpr std::string_view mpi_environment =
    "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
    "OMPI_MCA_btl=self,vader OMPI_MCA_odls_base_sigkill_timeout=0 ASAN_OPTIONS=detect_leaks=0";

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::vector<std::string> split(const std::string& text, char separator);

}  // namespace circlet::end_to_end
