#include "verify/suites/ctest_resources.hpp"

#include "verify/suites/suite.hpp"

namespace cudaci {
namespace {

/// Takes `slots` from the first of `resources` that has them, as "id:0,slots:2".
std::string take_slots(Json& resources, const std::string& type, std::uint64_t slots) {
  for (auto& resource : resources) {
    if (const std::uint64_t left = resource.contains("slots") ? size_member(resource, "slots") : 1;
        resource.is_object() && left >= slots) {
      resource["slots"] = left - slots;
      return fmt::format("id:{},slots:{}", text_member(resource, "id"), slots);
    }
  }
  throw failure(
      fmt::format("the resource specification has no {} with {} slots left", type, slots));
}

Variables resource_variables(const Json& groups, const fs::path& specification) {
  const Json local = member(read_json_object(specification), "local");
  Json available =
      local.is_array() && !local.empty() && local[0].is_object() ? local[0] : Json::object();
  Variables variables{{"CTEST_RESOURCE_GROUP_COUNT", std::to_string(groups.size())}};
  std::size_t number = 0;
  for (const auto& group : groups) {
    const std::string name = fmt::format("CTEST_RESOURCE_GROUP_{}", number++);
    std::map<std::string, Strings> taken;
    for (const auto& requirement : member(group, "requirements")) {
      const std::string type = text_member(requirement, ".type");
      taken[type].push_back(take_slots(available[type], type, size_member(requirement, "slots")));
    }
    Strings types;
    for (const auto& [type, allocations] : taken) {
      types.push_back(type);
      variables[fmt::format("{}_{}", name, uppercase(type))] = join(allocations, ";");
    }
    variables[name] = join(types, ",");
  }
  return variables;
}

}  // namespace

void allocate_resources(TestProcess& test, const Json& groups, const fs::path& specification) {
  for (const auto& group : groups) {
    for (const auto& requirement : member(group, "requirements")) {
      if (text_member(requirement, ".type") == "gpus") {
        return;
      }
    }
  }
  if (!groups.empty() && !specification.empty() && !test.prepare) {
    test.resource_locks.push_back(specification);
    test.prepare = [groups, specification] { return resource_variables(groups, specification); };
  }
}

}  // namespace cudaci
