#include "frontend/names/catalogue.hpp"

#include <algorithm>

namespace pk2cpp::frontend {

void Catalogue::add(std::initializer_list<std::string_view> paths, Where where,
                    const Handler& handler) {
  for (const std::string_view path : paths) {
    entry(path).where = where;
    entry(path).handler = handler;
  }
}

void Catalogue::add_elementwise(std::initializer_list<std::string_view> paths,
                                const Handler& handler) {
  add(paths, Where::Anywhere, handler);
  for (const std::string_view path : paths) entry(path).is_elementwise = true;
}

void Catalogue::add_for_array_functions(std::initializer_list<std::string_view> paths,
                                        const Handler& handler) {
  for (const std::string_view path : paths) entry(path).in_array_function = handler;
}

void Catalogue::add_names(std::string_view prefix, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) entries_.try_emplace(std::string(prefix).append(name));
}

void Catalogue::add_decorators(std::initializer_list<std::string_view> paths, Decorator decorator) {
  for (const std::string_view path : paths) entry(path).decorator = decorator;
}

void Catalogue::add_library(const std::string& module, Library library) {
  libraries_[module] = std::move(library);
}

void Catalogue::add_members(std::initializer_list<TypeKind> kinds, const Members& members) {
  for (const TypeKind kind : kinds) members_[kind] = members;
}

const Catalogue::Entry* Catalogue::find(std::string_view path) const {
  const auto found = entries_.find(path);
  return found == entries_.end() ? nullptr : &found->second;
}

const Catalogue::Entry& Catalogue::entry_of(const Value& value) const {
  static const Entry empty;
  const Entry* found = value.as<Named>() != nullptr ? find(value.as<Named>()->path) : nullptr;
  return found != nullptr ? *found : empty;
}

Decorator Catalogue::decorator(std::string_view path) const {
  const Entry* found = find(path);
  return found != nullptr ? found->decorator : Decorator::None;
}

std::vector<std::string> Catalogue::names_under(const std::string& prefix) const {
  std::vector<std::string> names;
  for (const auto& [path, entry] : entries_) {
    if (path.starts_with(prefix) && path.find('.', prefix.size()) == std::string::npos)
      names.push_back(path.substr(prefix.size()));
  }
  return names;
}

const Catalogue::Library* Catalogue::library(std::string_view module) const {
  const auto found = libraries_.find(module);
  return found == libraries_.end() ? nullptr : &found->second;
}

bool Catalogue::is_in_vast_library(std::string_view path) const {
  return std::ranges::any_of(libraries_, [&](const auto& imported) {
    return imported.second.is_vast && imported.second.name == path.substr(0, path.rfind('.'));
  });
}

Catalogue::Members Catalogue::members_of(const Type& type) const {
  const auto found = members_.find(type.kind());
  return found == members_.end() ? Members{} : found->second;
}

}  // namespace pk2cpp::frontend
