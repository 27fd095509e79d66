// The dtype of one of NumPy's structured arrays, as a file spells it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/types/ir_names.hpp"

namespace pk2cpp::frontend {

struct RecordType {
  struct Field {
    std::string name;
    Type number;  // None if it is nested.
    std::shared_ptr<const RecordType> nested = nullptr;
    std::vector<int> shape = {};
  };

  std::string name;  // For its struct in C++.
  std::vector<Field> fields = {};

  std::vector<std::string> field_names() const;

  /// A text that only equal dtypes share.
  std::string key() const;
};

}  // namespace pk2cpp::frontend
