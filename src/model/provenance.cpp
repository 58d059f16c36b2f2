#include "model/provenance.hpp"

namespace cudaci {

Json CompiledUnit::to_json() const {
  return {{"source", source},
          {"compiler", compiler},
          {"device-code", device_code},
          {"state", name_of(state)}};
}

CompiledUnit CompiledUnit::from_json(const Json& json) {
  return {.source = text_member(json, "source"),
          .compiler = text_member(json, "compiler"),
          .device_code = texts_member(json, "device-code"),
          .state = parse_name<State>(text_member(json, "state")).value_or(State::outdated)};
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
