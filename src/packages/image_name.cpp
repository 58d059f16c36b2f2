
#include "packages/image_name.hpp"

#include "base/formats/sha256.hpp"
#include "base/text/error.hpp"
namespace cudaci {
namespace {

constexpr const char* k_docker_hub = "docker.io";

bool is_made_of(std::string_view text, std::string_view symbols) {
  return !text.empty() && is_identifier_char(text[0]) && std::ranges::all_of(text, [&](char c) {
    return is_identifier_char(c) || contains(symbols, {&c, 1});
  });
}

bool names_registry(std::string_view name) {
  const std::string_view first = before_any(name, "/");
  return first != name && (contains(first, ".") || contains(first, ":") || first == "localhost");
}

}  // namespace

bool is_digest(std::string_view text) {
  return text.starts_with("sha256:") && is_sha256(after(text, ":"));
}

ImageName ImageName::parse(const std::string& setting, std::string_view text) {
  ImageName image{.name = std::string(before_any(text, "@")),
                  .digest = std::string(after(text, "@"))};
  const std::size_t colon = image.name.rfind(':');
  const bool has_tag =
      colon != std::string::npos && image.name.find('/', colon) == std::string::npos;
  if (has_tag) {
    image.tag = image.name.substr(colon + 1);
    image.name.erase(colon);
  }
  const std::string repository = image.repository();
  const bool valid = is_made_of(image.name, ".-/:") && is_made_of(repository, ".-/") &&
                     !contains(repository, "..") && !contains(repository, "//") &&
                     !repository.ends_with('/') && repository == lowercase(repository) &&
                     (!has_tag || is_made_of(image.tag, ".-")) &&
                     (!contains(text, "@") || is_digest(image.digest));
  if (!valid) {
    throw usage_error(
        fmt::format("{}: '{}' is not an image's name", setting, text),
        "write it as nvidia/cuda:13.0.2-devel-ubuntu24.04, or with @sha256: and 64 hex digits");
  }
  return image;
}

std::string ImageName::text() const {
  return name + (tag.empty() ? "" : ":" + tag) + (digest.empty() ? "" : "@" + digest);
}

std::string ImageName::registry() const {
  return names_registry(name) ? std::string(before_any(name, "/")) : k_docker_hub;
}

std::string ImageName::repository() const {
  const std::string path(names_registry(name) ? after(name, "/") : name);
  return registry() == k_docker_hub && !contains(path, "/") ? "library/" + path : path;
}

ImageName pinned_image(const std::string& setting, const std::string& text, const LockFile& lock) {
  ImageName image = ImageName::parse(setting, text);
  if (image.digest.empty() && lock.images.contains(text)) {
    image.digest = lock.images.at(text);
  }
  if (image.digest.empty()) {
    throw usage_error(
        fmt::format(
            "{} is {}, a tag that is neither pinned nor locked, so it could change under you",
            setting, text),
        fmt::format("run `cuda-ci lock --{0} {1}` and commit cuda-ci.lock, or write `{0}: "
                    "{1}@sha256:DIGEST`",
                    setting, text));
  }
  return image;
}

}  // namespace cudaci
