#include "toolchain/sources/layer_stack.hpp"

#include <deque>

#include "base/archive/unpack.hpp"

namespace cudaci {

Layer Layer::unpack(ByteSource& source, const fs::path& folder, std::uint64_t size_limit,
                    const std::function<bool(const std::string&)>& keeps) {
  Layer layer;
  TarReader reader(source);
  TreeWriter writer(folder, size_limit);
  // Files are unpacked under numbers: a layer may hold a name twice.
  std::map<std::string, std::string> numbers;
  std::size_t count = 0;
  const auto inside = [](std::string_view name) {
    return safe_member_path(name.substr(std::min(name.find_first_not_of('/'), name.size())));
  };
  for (TarEntry member; reader.next_member(member);) {
    const fs::path path = inside(member.name);
    const std::string name = path.filename();
    if (name == ".wh..wh..opq") {
      layer.emptied.push_back(path.parent_path());
    } else if (name.starts_with(".wh.")) {
      layer.deleted.push_back(path.parent_path() / after(name, ".wh."));
    } else if (member.kind == TarEntry::Kind::folder) {
      layer.folders.push_back(path);
    } else if (member.kind == TarEntry::Kind::symlink) {
      layer.files[path] = {.entry = {.link_target = member.link_target}};
    } else if (member.kind == TarEntry::Kind::hard_link &&
               numbers.contains(inside(member.link_target))) {
      numbers[path] = numbers[inside(member.link_target)];
    } else if (member.kind == TarEntry::Kind::file && keeps(path)) {
      unpack_tar_file(reader, member, writer, numbers[path] = std::to_string(count++));
    }
  }
  std::map<std::string, TreeEntry> written;
  for (auto& entry : writer.finish()) {
    written[entry.path] = entry;
  }
  for (const auto& [path, number] : numbers) {
    layer.files[path] = {folder / number, written.at(number)};
  }
  return layer;
}

void LayerStack::erase_under(const std::string& folder) {
  if (folder.empty()) {
    return m_files.clear();
  }
  m_files.erase(m_files.lower_bound(folder + '/'),
                m_files.lower_bound(folder + static_cast<char>('/' + 1)));
}

void LayerStack::add(const Layer& layer) {
  for (const auto& folder : layer.emptied) {
    erase_under(folder);
  }
  for (const auto& path : layer.deleted) {
    m_files.erase(path);
    erase_under(path);
  }
  for (const auto& folder : layer.folders) {
    m_files.erase(folder);
  }
  for (const auto& [path, added] : layer.files) {
    const fs::path place =
        fs::path(resolve(fs::path(path).parent_path())) / fs::path(path).filename();
    erase_under(place);
    m_files[place] = added;
  }
}

std::string LayerStack::resolve(const std::string& path) const {
  constexpr int most_hops = 40;
  const fs::path start(path);
  std::deque<fs::path> pending(start.begin(), start.end());
  fs::path reached;
  for (int hops = 0; !pending.empty();) {
    const fs::path part = pending.front();
    pending.pop_front();
    const auto found = m_files.find(reached / part);
    if (part == "/" || part == "..") {
      reached = part == "/" ? fs::path() : reached.parent_path();
    } else if (found != m_files.end() && found->second.source.empty()) {
      if (++hops > most_hops) {
        return {};
      }
      const fs::path target(found->second.entry.link_target);
      pending.insert(pending.begin(), target.begin(), target.end());
    } else if (!part.empty() && part != ".") {
      reached /= part;
    }
  }
  return reached;
}

const ImageFile* LayerStack::file(const std::string& path) const {
  const auto found = m_files.find(resolve(path));
  return found == m_files.end() ? nullptr : &found->second;
}

Strings LayerStack::names_in(const std::string& path) const {
  const std::string prefix = resolve(path) + "/";
  std::set<std::string> names;
  for (auto each = m_files.lower_bound(prefix);
       each != m_files.end() && each->first.starts_with(prefix); ++each) {
    names.emplace(before_any(std::string_view(each->first).substr(prefix.size()), "/"));
  }
  return {names.begin(), names.end()};
}

}  // namespace cudaci
