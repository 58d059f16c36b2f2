#include "launcher/kept_objects.hpp"

#include "base/os/fingerprint.hpp"
#include "base/text/records.hpp"

namespace cudaci::launcher {

void KeptObjects::put(const std::string& key, const CompileRecord& record,
                      const PathAliases& aliases, const fs::path& object) const {
  Strings folders;
  for (const auto& alias : aliases.all()) {
    append(folders, {alias.name, alias.folder});
  }
  // ext4 flushes a file that is renamed over another.
  remove_tree(record_file(key));
  remove_tree(object_file(key));
  try {
    replace_file(record_file(key),
                 pack_fields({fingerprint_file(object), record.pack(), pack_fields(folders)}));
    link_or_copy(object, object_file(key));
  } catch (const Error&) {
    remove_tree(object_file(key));
  }
}

Strings KeptObjects::fields_of(const std::string& key) const {
  Strings fields = unpack_list(text_of(record_file(key)));
  fields.resize(3);
  return fields;
}

std::optional<CompileRecord> KeptObjects::record_of(const std::string& key) const {
  return CompileRecord::unpack(fields_of(key)[1]);
}

bool KeptObjects::copy_object(const std::string& key, const fs::path& destination) const {
  const auto object = read_file_if_present(object_file(key));
  if (!object || fingerprint(*object) != fields_of(key)[0]) {
    return false;
  }
  write_file(destination, *object, 0666);
  return true;
}

std::optional<IncludeFacts> KeptObjects::facts_of(const std::string& key) const {
  const Strings fields = fields_of(key);
  auto record = CompileRecord::unpack(fields[1]);
  if (!record) {
    return std::nullopt;
  }
  const Strings folders = unpack_list(fields[2]);
  std::vector<PathAliases::Alias> named;
  for (std::size_t i = 0; i + 1 < folders.size(); i += 2) {
    named.push_back({.name = folders[i], .folder = folders[i + 1]});
  }
  const PathAliases aliases(named);
  IncludeFacts facts = std::move(record->facts);
  for (Strings* paths : {&facts.read, &facts.absent, &facts.present, &facts.same}) {
    for (auto& path : *paths) {
      path = aliases.expand(path);
    }
  }
  for (std::size_t i = 0; i + 1 < facts.relocatable.size(); i += 2) {
    std::string& header = facts.relocatable[i];
    header = aliases.expand(header);
    const bool is_unchanged =
        relocated_fingerprint(text_of(header), aliases) == facts.relocatable[i + 1];
    facts.relocatable[i + 1] = is_unchanged ? relocated_fingerprint(text_of(header), {}) : "";
  }
  facts.places.clear();
  return facts;
}

void KeptObjects::remove_unused(const std::set<std::string>& keys,
                                fs::file_time_type moment) const {
  for (const auto& file : list_folder(m_folder)) {
    std::error_code gone;
    if (!keys.contains(file.stem()) &&
        fs::last_write_time(record_file(file.stem()), gone) < moment) {
      remove_tree(file);
    }
  }
}

}  // namespace cudaci::launcher
