// A Model as the schema's tables.
#pragma once

#include "format/flatbuffer/table_writer.h"

namespace circlet {

// Finishes the draft's FlatBuffer with all of a writable model but its bulk data, which is left as blobs.
// With `all_by_offset`, only metadata stays in vectors, since that is the one place where its readers look.
void build_model_tables(const Model& model, Format format, bool all_by_offset, WireDraft& draft);

}  // namespace circlet
