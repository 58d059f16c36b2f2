#include "build/provenance.hpp"

#include <array>

namespace cudaci {

const char* state_name(CompiledUnit::State state) {
  return std::array{"current", "outdated", "other-nvcc"}.at(static_cast<std::size_t>(state));
}

Json CompiledUnit::to_json() const {
  return {{"source", source},
          {"compiler", compiler},
          {"device-code", device_code},
          {"state", state_name(state)}};
}

CompiledUnit CompiledUnit::from_json(const Json& json) {
  CompiledUnit unit{text_member(json, "source"), text_member(json, "compiler"),
                    texts_member(json, "device-code"), State::outdated};
  for (const State state : {State::current, State::other_nvcc}) {
    if (text_member(json, "state") == state_name(state)) {
      unit.state = state;
    }
  }
  return unit;
}

Json Provenance::to_json(const std::function<std::string(const fs::path&)>& rename) const {
  Json json{{"units", Json::array()},
            {"written", Json::array()},
            {"failed-sources", failed_sources},
            {"has-compiled", has_compiled},
            {"may-compile-unseen", may_compile_unseen}};
  for (const auto& unit : units) {
    json["units"].push_back(unit.to_json());
  }
  for (const auto& path : written) {
    json["written"].push_back(rename(path));
  }
  return json;
}

Provenance Provenance::from_json(const Json& json,
                                 const std::function<fs::path(const std::string&)>& rename) {
  Provenance provenance{.failed_sources = texts_member(json, "failed-sources"),
                        .has_compiled = member(json, "has-compiled") == true,
                        .may_compile_unseen = member(json, "may-compile-unseen") == true};
  for (const auto& unit : member(json, "units")) {
    provenance.units.push_back(CompiledUnit::from_json(unit));
  }
  for (const auto& name : texts_member(json, "written")) {
    provenance.written.insert(rename(name));
  }
  return provenance;
}

}  // namespace cudaci
