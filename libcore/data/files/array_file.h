// Opens a file that holds one array, whatever its format.
#pragma once

#include <string>

#include "data/files/array.h"
#include "data/files/csv_columns.h"
#include "model/port.h"

namespace circlet {

enum class ArrayForm {
  Shaped,
  Table,  // [rows, columns], where a row is a flattened sample
  Raw,    // a row of bytes, for the caller to give a type and a shape
};

struct ArrayFile {
  Array array;
  ArrayForm form = ArrayForm::Shaped;
  std::vector<std::string> column_names;  // of a table, if each has one of its own

  bool is_raw() const { return form == ArrayForm::Raw; }
};

enum class ArrayUse { Input, Target };

// Opens a .npy, IDX, CSV or raw file, gzipped or not. Throws Error at one that is damaged or plainly something else.
// A raw one holds the port's type. Of a table with a header, only `columns` are read, if there are any.
ArrayFile open_array_file(const std::string& path, const Port& port, ArrayUse use, const WantedColumns& columns = {});

// The array in the content of a .npy file. Messages use `name`.
Array npy_array(const std::string& name, std::shared_ptr<const ByteSource> bytes);

}  // namespace circlet
