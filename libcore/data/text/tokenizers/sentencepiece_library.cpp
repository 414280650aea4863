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

// Linking it would slow the start of every command. It has no C interface, but a processor's methods are all virtual,
// so only these are found by name, as the Itanium C++ ABI spells them.
struct SentencePieceLibrary {
  LoadedLibrary library{"libsentencepiece.so.0", "libsentencepiece0"};
  void (*construct_processor)(void*) = library.find<void(void*)>("_ZN13sentencepiece22SentencePieceProcessorC1Ev");
  void (*destroy_status)(Status*) = library.find<void(Status*)>("_ZN13sentencepiece4util6StatusD1Ev");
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
  if (!has_sound_character_map(bytes) || !succeeds([&] { return processor_->LoadFromSerializedProto(bytes); }))
    fail(Code::BadTokenizer, "it is neither a tokenizer.json nor a whole SentencePiece model");
}

Token SentencePieceModel::size() const { return processor_->GetPieceSize(); }

const std::string& SentencePieceModel::piece(Token token) const { return processor_->IdToPiece(token); }

bool SentencePieceModel::is_special(Token token) const {
  return processor_->IsControl(token) || processor_->IsUnknown(token);
}

std::optional<Token> SentencePieceModel::find(std::string_view text) const {
  const Token token = processor_->PieceToId(text);
  return piece(token) == text ? std::optional(token) : std::nullopt;
}

std::optional<Token> SentencePieceModel::start_token() const { return unless_negative(processor_->bos_id()); }

std::optional<Token> SentencePieceModel::end_token() const { return unless_negative(processor_->eos_id()); }

std::vector<Token> SentencePieceModel::encode(std::string_view text) const {
  std::vector<Token> tokens;
  if (!succeeds([&] { return processor_->Encode(text, &tokens); }))
    fail(Code::BadTokenizer, "SentencePiece cannot encode a text with it");
  return tokens;
}

}  // namespace circlet::tokenizers
