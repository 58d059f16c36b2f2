#include "compiler_cache/lookup/compile_record.hpp"

#include "base/text/records.hpp"

namespace cudaci {

std::string CompileRecord::pack() const {
  return pack_fields({std::to_string(exit_code), std::to_string(milliseconds), out, err,
                      dependencies, facts.pack()});
}

std::optional<CompileRecord> CompileRecord::unpack(std::string_view packed) {
  const Strings fields = unpack_list(packed);
  auto facts = fields.size() == 6 ? IncludeFacts::unpack(fields[5]) : std::nullopt;
  if (!facts) {
    return std::nullopt;
  }
  return CompileRecord{.exit_code = static_cast<int>(parse_number(fields[0]).value_or(1)),
                       .milliseconds = number_or_zero(fields[1]),
                       .out = fields[2],
                       .err = fields[3],
                       .dependencies = fields[4],
                       .facts = std::move(*facts)};
}

}  // namespace cudaci
