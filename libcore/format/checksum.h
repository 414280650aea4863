// The checksums by which checkpoints know their model and their own bytes.
#pragma once

#include <cstdint>
#include <span>

#include "model/model.h"

namespace circlet {

// zlib's CRC-32, continued from `so_far`. Pages of a mapped file do not stay resident.
std::uint32_t crc32_of(std::span<const std::byte> bytes, std::uint32_t so_far = 0);

// Of what a model computes: its operators, tensors and constants, however its file lays them out. Checkpoints store
// it, so it must not change between releases.
std::uint32_t model_checksum(const Model& model);

}  // namespace circlet
