#include "frontend/names/record_type.hpp"

namespace pk2cpp::frontend {

std::vector<std::string> RecordType::field_names() const {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

std::string RecordType::key() const {
  std::string text = name + "{";
  for (const Field& field : fields) {
    text += field.name + ":" + (field.nested ? field.nested->key() : key_of(field.number));
    for (const int length : field.shape) text += "," + std::to_string(length);
    text += ";";
  }
  return text + "}";
}

}  // namespace pk2cpp::frontend
