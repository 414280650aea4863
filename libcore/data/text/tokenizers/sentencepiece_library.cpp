#include "data/text/tokenizers/sentencepiece_library.h"

#include <sentencepiece_processor.h>

#include <array>
#include <new>

#include "data/text/tokenizers/character_map.h"
#include "io/loaded_library.h"

namespace circlet::tokenizers {
namespace {

using Processor = sentencepiece::SentencePieceProcessor;
using Status = sentencepiece::util::Status;

// Linking it would slow the start of every command. It has no C interface, so its methods are found as the Itanium C++
// ABI spells them. Virtual calls would not do: versions of one soname have different tables.
struct SentencePieceLibrary {
  template <class Function>
  Function* const_method(const char* name) const {
    return library.find<Function>((std::string("_ZNK13sentencepiece22SentencePieceProcessor") + name).c_str());
  }

  using Load = Status(Processor*, std::string_view);
  using Encode = Status(const Processor*, std::string_view, std::vector<int>*);
  using Number = int(const Processor*);
  using Piece = const std::string&(const Processor*, int);
  using Id = int(const Processor*, std::string_view);
  using Test = bool(const Processor*, int);

  LoadedLibrary library{"libsentencepiece.so.0", "libsentencepiece0"};
  void (*construct_processor)(void*) = library.find<void(void*)>("_ZN13sentencepiece22SentencePieceProcessorC1Ev");
  void (*destroy_status)(Status*) = library.find<void(Status*)>("_ZN13sentencepiece4util6StatusD1Ev");
  Load* load = library.find<Load>(
      "_ZN13sentencepiece22SentencePieceProcessor23LoadFromSerializedProtoESt17basic_string_viewIcSt11char_traitsIcEE");
  Encode* encode = const_method<Encode>("6EncodeESt17basic_string_viewIcSt11char_traitsIcEEPSt6vectorIiSaIiEE");
  Number* size = const_method<Number>("12GetPieceSizeEv");
  Number* start_id = const_method<Number>("6bos_idEv");
  Number* end_id = const_method<Number>("6eos_idEv");
  Piece* piece = const_method<Piece>("9IdToPieceB5cxx11Ei");
  Id* id = const_method<Id>("9PieceToIdESt17basic_string_viewIcSt11char_traitsIcEE");
  Test* is_control = const_method<Test>("9IsControlEi");
  Test* is_unknown = const_method<Test>("9IsUnknownEi");
};

const SentencePieceLibrary& sentencepiece_library() {
  static const SentencePieceLibrary loaded;
  return loaded;
}

std::shared_ptr<Processor> new_processor() {
  const auto construct = sentencepiece_library().construct_processor;
  void* const storage = ::operator new(sizeof(Processor));
  construct(storage);
  return {static_cast<Processor*>(storage), [](Processor* processor) { delete processor; }};
}

// The status is built in place, since a variable's destructor would have to be linked.
template <class Call>
bool succeeds(const Call& call) {
  alignas(Status) std::array<std::byte, sizeof(Status)> storage{};
  auto* const status = new (storage.data()) Status(call());
  const bool is_ok = status->ok();
  sentencepiece_library().destroy_status(status);
  return is_ok;
}

std::optional<Token> unless_negative(int id) { return id < 0 ? std::nullopt : std::optional<Token>(id); }

}  // namespace

SentencePieceModel::SentencePieceModel(std::string_view bytes) : processor_(new_processor()) {
  if (!has_sound_character_map(bytes) ||
      !succeeds([&] { return sentencepiece_library().load(processor_.get(), bytes); }))
    fail(Code::BadTokenizer, "it is neither a tokenizer.json nor a whole SentencePiece model");
}

Token SentencePieceModel::size() const { return sentencepiece_library().size(processor_.get()); }

const std::string& SentencePieceModel::piece(Token token) const {
  return sentencepiece_library().piece(processor_.get(), token);
}

bool SentencePieceModel::is_special(Token token) const {
  return sentencepiece_library().is_control(processor_.get(), token) ||
         sentencepiece_library().is_unknown(processor_.get(), token);
}

std::optional<Token> SentencePieceModel::find(std::string_view text) const {
  const Token token = sentencepiece_library().id(processor_.get(), text);
  return piece(token) == text ? std::optional(token) : std::nullopt;
}

std::optional<Token> SentencePieceModel::start_token() const {
  return unless_negative(sentencepiece_library().start_id(processor_.get()));
}

std::optional<Token> SentencePieceModel::end_token() const {
  return unless_negative(sentencepiece_library().end_id(processor_.get()));
}

std::vector<Token> SentencePieceModel::encode(std::string_view text) const {
  std::vector<Token> tokens;
  if (!succeeds([&] { return sentencepiece_library().encode(processor_.get(), text, &tokens); }))
    fail(Code::BadTokenizer, "SentencePiece cannot encode a text with it");
  return tokens;
}

}  // namespace circlet::tokenizers
