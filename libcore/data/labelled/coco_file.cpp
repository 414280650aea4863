#include "data/labelled/coco_file.h"

#include <algorithm>
#include <cmath>
#include <istream>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/diagnostic.h"
#include "data/files/words.h"
#include "data/labelled/text_files.h"

namespace circlet {
namespace {

constexpr Index json_piece_bytes = 65536;

class SourceBuffer final : public std::streambuf {
 public:
  explicit SourceBuffer(const ByteSource& source) : source_(source), piece_(json_piece_bytes) {}

 private:
  int_type underflow() override {
    const Index count = std::min(json_piece_bytes, source_.size() - done_);
    if (count == 0) return traits_type::eof();
    source_.read(done_, std::as_writable_bytes(std::span(piece_).first(count)));
    done_ += count;
    setg(piece_.data(), piece_.data(), piece_.data() + count);
    return traits_type::to_int_type(piece_[0]);
  }

  const ByteSource& source_;
  std::vector<char> piece_;
  Index done_ = 0;
};

// For nlohmann's SAX parser. The depth is 1 within the document, 2 within a list and 3 within an entry.
class CocoHandler {
 public:
  CocoHandler(const std::string& path, const std::function<bool(const CocoEntry&)>& visit)
      : path_(path), visit_(visit) {}

  bool null() { return field_ == Field::Bbox || field_ == Field::Keypoints ? number(not_a_number) : true; }
  bool boolean(bool value) { return number(value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return whole_number(value); }
  bool number_unsigned(std::uint64_t value) { return whole_number(value); }
  bool number_float(double value, const std::string& /*text*/) {
    return std::abs(value) < 0x1p53 && value == std::trunc(value) ? whole_number(static_cast<Index>(value))
                                                                  : number(value);
  }
  bool string(const std::string& text) {
    if (field_ == Field::Other) return true;
    if (std::string* target = text_field()) {
      *target = text;
      if (field_ == Field::Id) entry_.has_text_id = true;
    } else if (field_ == Field::Keypoints && entry_.list == CocoEntry::List::Categories) {
      entry_.point_names.push_back(text);
    } else {
      number(number_in(text).value_or(folded_case(text) == "true" ? 1 : not_a_number));
    }
    return true;
  }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return true; }

  bool start_object(std::size_t /*size*/) {
    if (++depth_ == 2) list_.reset();
    if (depth_ == 3 && list_) entry_ = {.list = *list_, .position = position_++};
    field_ = Field::Other;
    return true;
  }
  bool end_object() {
    field_ = Field::Other;
    if (--depth_ == 0 && !has_images_) refuse("an object without them");
    return depth_ != 2 || !list_ || visit_(entry_);
  }
  bool start_array(std::size_t /*size*/) {
    if (depth_++ == 0) refuse("a list");
    is_x_ = true;
    return true;
  }
  bool end_array() {
    --depth_;
    return true;
  }

  bool key(const std::string& name) {
    if (depth_ == 1) enter_list(name);
    if (depth_ != 3 || !list_) return true;
    static constexpr std::pair<std::string_view, Field> fields[] = {{"id", Field::Id},
                                                                    {"image_id", Field::ImageId},
                                                                    {"category_id", Field::CategoryId},
                                                                    {"bbox", Field::Bbox},
                                                                    {"iscrowd", Field::Crowd},
                                                                    {"segmentation", Field::Outline},
                                                                    {"keypoints", Field::Keypoints},
                                                                    {"file_name", Field::Name},
                                                                    {"name", Field::Name},
                                                                    {"supercategory", Field::Supercategory},
                                                                    {"width", Field::Width},
                                                                    {"height", Field::Height}};
    const auto* found = std::ranges::find(fields, name, &std::pair<std::string_view, Field>::first);
    const bool is_title = name == "name" && list_ == CocoEntry::List::Images;
    field_ = found == std::end(fields) || is_title ? Field::Other : found->second;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) const {
    const std::string_view what = error.what(), cause = what.substr(what.find("] ") + 2);
    fail(Code::BadData, "{}: expected JSON: {}{}", path_, cause.substr(0, cause.find("; last read")),
         cause.find("end of input;") != cause.npos ? "; the file is cut short" : "");
  }

 private:
  enum class Field {
    Other,
    Id,
    ImageId,
    CategoryId,
    Name,
    Supercategory,
    Width,
    Height,
    Crowd,
    Bbox,
    Keypoints,
    Outline
  };
  static constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

  [[noreturn]] void refuse(std::string_view found) const {
    fail(Code::BadData, "{}: expected COCO's images, annotations and categories, found {}; export the labels as COCO",
         path_, found);
  }

  void enter_list(const std::string& name) {
    list_.reset();
    position_ = 0;
    if (name == "images") list_ = CocoEntry::List::Images;
    if (name == "annotations") list_ = CocoEntry::List::Annotations;
    if (name == "categories") list_ = CocoEntry::List::Categories;
    has_images_ = has_images_ || name == "images";
  }

  std::string* text_field() {
    switch (field_) {
      case Field::Id: return &entry_.id;
      case Field::ImageId: return &entry_.image_id;
      case Field::CategoryId: return &entry_.category_id;
      case Field::Name: return &entry_.name;
      case Field::Supercategory: return &entry_.supercategory;
      default: return nullptr;
    }
  }

  template <class Whole>
  bool whole_number(Whole value) {
    if (std::string* target = text_field()) *target = std::to_string(value);
    return number(static_cast<double>(value));
  }

  bool number(double value) {
    if (field_ == Field::Width) entry_.width = value;
    if (field_ == Field::Height) entry_.height = value;
    if (field_ == Field::Crowd) entry_.is_crowd = value > 0;
    if (field_ == Field::Bbox && depth_ > 3) entry_.bbox.push_back(value);
    if (field_ == Field::Keypoints && depth_ > 3) entry_.keypoints.push_back(value);
    if (field_ == Field::Outline && depth_ > 3 && std::isfinite(value)) widen_outline(value);
    return true;
  }

  void widen_outline(double value) {
    constexpr double far = std::numeric_limits<double>::max();
    if (!entry_.outline) entry_.outline = Box{far, far, -far, -far};
    Box& box = *entry_.outline;
    double &low = is_x_ ? box.left : box.top, &high = is_x_ ? box.right : box.bottom;
    low = std::min(low, value);
    high = std::max(high, value);
    is_x_ = !is_x_;
  }

  const std::string& path_;
  const std::function<bool(const CocoEntry&)>& visit_;
  Index depth_ = 0, position_ = 0;
  std::optional<CocoEntry::List> list_;
  Field field_ = Field::Other;
  CocoEntry entry_;
  bool has_images_ = false, is_x_ = true;
};

bool mentions(const ByteSource& source, std::string_view word) {
  std::string piece;
  for (Index start = 0; start < source.size(); start += json_piece_bytes) {
    piece.resize(std::min(json_piece_bytes + std::ssize(word), source.size() - start));
    source.read(start, std::as_writable_bytes(std::span(piece)));
    if (piece.find(word) != piece.npos) return true;
  }
  return false;
}

}  // namespace

void for_each_coco_entry(const std::string& path, const ByteSource& utf8,
                         const std::function<bool(const CocoEntry&)>& visit) {
  SourceBuffer buffer(utf8);
  std::istream stream(&buffer);
  CocoHandler handler(path, visit);
  nlohmann::json::sax_parse(stream, &handler);
}

Index count_coco_keypoints(const std::string& path, const ByteSource& utf8) {
  if (!mentions(utf8, "keypoints\"")) return 0;
  Index found = 0;
  for_each_coco_entry(path, utf8, [&](const CocoEntry& entry) {
    if (entry.list == CocoEntry::List::Annotations) found = (std::ssize(entry.keypoints) + 2) / 3;
    return found == 0;
  });
  return found;
}

}  // namespace circlet
