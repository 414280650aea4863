// A sound file's samples as they are stored, through libsndfile.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/shape.h"

namespace circlet {

// Throws Error at a file that is unreadable, empty or cut short. The message leaves out the path.
class SoundFile {
 public:
  explicit SoundFile(const std::string& path);
  ~SoundFile();

  int rate() const;
  int channels() const;
  // A row an instant, with a value a channel. Gives the number of rows, which is 0 at the end.
  Index read(std::span<float> rows);

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

}  // namespace circlet
