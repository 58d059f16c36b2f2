#include "verify/kernels/arrays.hpp"

#include <cmath>
#include <random>

#include "base/archive/zip.hpp"
#include "base/formats/npy.hpp"

namespace cudaci {
namespace {

constexpr std::size_t k_block = 65536;

/// Calls `visit` with the bytes of each block that `produce` fills with values.
void encode_blocks(const ElementType& type, std::uint64_t count,
                   const std::function<void(std::uint64_t, std::span<long double>)>& produce,
                   const std::function<void(std::string_view)>& visit) {
  std::vector<long double> values;
  std::string bytes;
  for (std::uint64_t first = 0; first < count; first += k_block) {
    values.resize(std::min<std::uint64_t>(k_block, count - first));
    bytes.resize(values.size() * type.size);
    produce(first, values);
    type.encode<long double>(values, bytes.data());
    visit(bytes);
  }
}

void write_input(const KernelArgument& argument, unsigned seed, const fs::path& project,
                 const fs::path& file) {
  std::optional<NpyReader> source;
  if (argument.fill == KernelArgument::Fill::file) {
    require_array(project / argument.file, argument, argument.origin, argument.file);
    source.emplace(project / argument.file);
  }
  // The engine's numbers are fixed by the standard, as those of its distributions are not.
  std::mt19937_64 engine(std::uint64_t{seed} << 32U | update_crc32(0, argument.name));
  const long double width =
      argument.highest - argument.value + (argument.type.is_integer() ? 1 : 0);
  const auto next = [&] {
    const long double value =
        argument.value + width * (static_cast<long double>(engine()) * 0x1p-64L);
    return argument.type.is_integer() ? std::min(std::floor(value), argument.highest) : value;
  };
  NpyWriter writer(file, argument.type, argument.shape);
  encode_blocks(
      argument.type, argument.count(),
      [&](std::uint64_t first, std::span<long double> values) {
        if (argument.fill == KernelArgument::Fill::constant) {
          return static_cast<void>(std::ranges::fill(values, argument.value));
        }
        if (!source) {
          return static_cast<void>(std::ranges::generate(values, next));
        }
        source->read(first, values);
        if (const auto misfit = std::ranges::find_if_not(
                values, [&](long double value) { return argument.type.holds(value); });
            misfit != values.end()) {
          throw usage_error(fmt::format("{}: {} holds {}, which is no {}", argument.origin,
                                        argument.file.string(), *misfit, argument.type.name()),
                            "change the file or the type");
        }
      },
      [&](std::string_view bytes) { writer.write_bytes(bytes); });
}

}  // namespace

void require_array(const fs::path& file, const KernelArgument& argument, const std::string& origin,
                   const std::string& shown_as) {
  try {
    const NpyHeader header = NpyReader(file).header();
    const bool may_be_reshaped = header.shape.size() < 2 || argument.shape.size() < 2;
    if (header.count() != argument.count() ||
        (!may_be_reshaped && header.shape != argument.shape)) {
      throw DamagedData(fmt::format("its shape is {}, not {}", shape_text(header.shape),
                                    shape_text(argument.shape)));
    }
  } catch (const DamagedData& problem) {
    throw usage_error(fmt::format("{}: {} cannot stand for '{}': {}", origin, shown_as,
                                  argument.name, problem.what()),
                      "it must be an array of that shape, as numpy.save writes it");
  }
}

void write_inputs(const KernelCase& launch, unsigned seed, const fs::path& project,
                  const CaseFolder& folder) {
  for (const auto& each : {folder.inputs(), folder.expected()}) {
    make_folders(each);
  }
  for (const auto& argument : launch.arguments) {
    if (argument.is_input()) {
      write_input(argument, seed, project, CaseFolder::array(folder.inputs(), argument.name));
    }
  }
}

std::string read_as(const fs::path& file, const ElementType& type) {
  NpyReader reader(file);
  if (reader.header().type == type) {
    return read_file(file).erase(0, reader.header().offset);
  }
  std::string bytes;
  encode_blocks(
      type, reader.header().count(),
      [&](std::uint64_t first, std::span<long double> values) { reader.read(first, values); },
      [&](std::string_view block) { bytes += block; });
  return bytes;
}

}  // namespace cudaci
