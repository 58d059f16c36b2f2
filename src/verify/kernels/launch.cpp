#include "verify/kernels/launch.hpp"

#include "base/formats/npy.hpp"
#include "gpu/driver.hpp"

namespace cudaci {
namespace {

using Role = KernelArgument::Role;
constexpr const char* k_plan_name = "launch.json";
constexpr const char* k_report_name = "report.json";
constexpr std::size_t k_guard_size = 65536;
/// 0xFF is a NaN in every float type. The second launch gets another byte, so that no real
/// result can pass for an unwritten one. As a float that one is small, so adding to it shows.
constexpr std::array<unsigned char, 2> k_poisons{0xFF, 0x3C};

struct Argument {
  std::string name;
  Role role = Role::scalar;
  ElementType type;
  Shape shape;
  std::size_t size = 0;
  std::string input;
  DeviceAddress address = 0;
  /// What each launch left in the buffer.
  std::vector<std::string> results;
};

/// How many elements a test accepts, and the first of them.
struct Tally {
  std::uint64_t count = 0;
  std::uint64_t first = 0;

  void add(std::uint64_t index) {
    if (count == 0) {
      first = index;
    }
    ++count;
  }
};

class Launcher {
 public:
  Launcher(const CaseFolder& folder, Guards guards)
      : m_plan(read_json_object(folder.path / k_plan_name)),
        m_guard(guards == Guards::off ? 0 : k_guard_size) {
    m_kernel = m_device.load_kernel(read_file(text_member(m_plan, "image")),
                                    text_member(m_plan, "symbol"));
    m_shape = {m_plan.at("grid"), m_plan.at("block"), m_plan.at("shared")};
    for (const auto& planned : m_plan.at("arguments")) {
      Argument& argument = m_arguments.emplace_back(
          Argument{.name = planned.at("name"),
                   .role = planned.at("role"),
                   .type = ElementType::parse(text_member(planned, "type")).value_or(ElementType()),
                   .shape = planned.at("shape"),
                   .size = planned.at("bytes")});
      if (argument.role != Role::out) {
        argument.input = read_as(CaseFolder::array(folder.inputs(), argument.name), argument.type);
      }
      if (argument.role != Role::scalar) {
        argument.address = m_device.allocate(argument.size + 2 * m_guard) + m_guard;
      }
    }
  }

  double launch(unsigned char poison) {
    for (const auto& argument : m_arguments) {
      if (argument.role != Role::scalar && m_guard > 0) {
        m_device.fill(argument.address - m_guard, poison, argument.size + 2 * m_guard);
      }
      if (argument.role == Role::in || argument.role == Role::inout) {
        m_device.upload(argument.address, argument.input);
      }
    }
    return launch_again();
  }

  void launch_and_inspect() {
    for (const unsigned char poison : k_poisons) {
      launch(poison);
      for (auto& argument : m_arguments) {
        if (argument.role != Role::scalar) {
          read_back(argument, poison);
        }
      }
    }
    for (const auto& argument : m_arguments) {
      if (!argument.results.empty()) {
        compare_launches(argument);
      }
    }
  }

  std::vector<double> time() {
    constexpr int warm_ups = 3;
    constexpr std::size_t least = 10;
    constexpr std::size_t most = 1000;
    constexpr double seconds = 0.5;
    std::vector<double> times;
    if (m_plan.at("timing") != true || !m_problems.empty()) {
      return times;
    }
    for (int i = 0; i < warm_ups; ++i) {
      launch_again();
    }
    for (const Stopwatch watch;
         times.size() < least || (times.size() < most && watch.seconds() < seconds);) {
      times.push_back(launch_again());
    }
    return times;
  }

  void save(const CaseFolder& folder, const std::vector<double>& times) const {
    for (const auto& argument : m_arguments) {
      if (!argument.results.empty()) {
        NpyWriter(CaseFolder::array(folder.outputs(), argument.name), argument.type, argument.shape)
            .write_bytes(argument.results[0]);
      }
    }
    write_file(folder.path / k_report_name, to_text({{"problems", m_problems}, {"times", times}}));
  }

  /// A leak check must find nothing of ours.
  void release() const {
    for (const auto& argument : m_arguments) {
      if (argument.role != Role::scalar) {
        m_device.release(argument.address - m_guard);
      }
    }
  }

 private:
  double launch_again() {
    std::vector<void*> pointers;
    pointers.reserve(m_arguments.size());
    for (auto& argument : m_arguments) {
      pointers.push_back(argument.role == Role::scalar ? static_cast<void*>(argument.input.data())
                                                       : &argument.address);
    }
    return m_device.launch(m_kernel, m_shape, pointers);
  }

  void read_back(Argument& argument, unsigned char poison) {
    const auto is_touched = [&](DeviceAddress guard) {
      return m_device.download(guard, m_guard).find_first_not_of(static_cast<char>(poison)) !=
             std::string::npos;
    };
    if (is_touched(argument.address - m_guard)) {
      add_once(m_problems,
               fmt::format("the kernel writes before the start of '{}'", argument.name));
    }
    if (is_touched(argument.address + argument.size)) {
      add_once(m_problems, fmt::format("the kernel writes past the end of '{}'", argument.name));
    }
    std::string contents = m_device.download(argument.address, argument.size);
    if (argument.role != Role::in) {
      argument.results.push_back(std::move(contents));
    } else if (contents != argument.input) {
      const auto byte = static_cast<std::size_t>(
          std::ranges::mismatch(contents, argument.input).in1 - contents.begin());
      add_once(m_problems, fmt::format("the kernel changes its input '{}', first at element {}",
                                       argument.name, byte / argument.type.size));
    }
  }

  void compare_launches(const Argument& argument) {
    const std::size_t size = argument.type.size;
    const auto element = [&](std::size_t launch, std::uint64_t i) {
      return std::string_view(argument.results[launch]).substr(i * size, size);
    };
    const auto is_poison = [&](std::size_t launch, std::uint64_t i) {
      return element(launch, i).find_first_not_of(static_cast<char>(k_poisons.at(launch))) ==
             std::string::npos;
    };
    Tally unwritten;
    Tally differing;
    if (argument.results[0] != argument.results[1]) {
      for (std::uint64_t i = 0; i < argument.size / size; ++i) {
        if (element(0, i) != element(1, i)) {
          (argument.role == Role::out && is_poison(0, i) && is_poison(1, i) ? unwritten : differing)
              .add(i);
        }
      }
    }
    const auto tell = [&](const Tally& tally, const char* what) {
      if (tally.count > 0) {
        m_problems.push_back(fmt::format("{} of {} elements of '{}' {}, first element {}",
                                         tally.count, argument.size / size, argument.name, what,
                                         tally.first));
      }
    };
    tell(unwritten, "are never written");
    if (m_plan.at("deterministic") == true) {
      tell(differing, "differ between repeats (a race, or a read of memory that is not its input)");
    }
  }

  DeviceContext m_device;
  Json m_plan;
  std::size_t m_guard;
  void* m_kernel = nullptr;
  LaunchShape m_shape;
  std::vector<Argument> m_arguments;
  Strings m_problems;
};

}  // namespace

void write_launch_plan(const KernelSpec& spec, const KernelCase& launch, const fs::path& image,
                       const std::string& symbol, const CaseFolder& folder) {
  Json plan{{"image", image},
            {"symbol", symbol},
            {"grid", launch.grid},
            {"block", launch.block},
            {"shared", launch.shared_bytes},
            {"deterministic", spec.deterministic},
            {"timing", spec.timing}};
  for (const auto& argument : launch.arguments) {
    plan["arguments"].push_back({{"name", argument.name},
                                 {"role", argument.role},
                                 {"type", argument.type.name()},
                                 {"shape", argument.shape},
                                 {"bytes", argument.bytes()}});
  }
  write_file(folder.path / k_plan_name, to_text(plan));
}

void launch_planned_kernel(const CaseFolder& folder, Guards guards) {
  Launcher launcher(folder, guards);
  if (guards == Guards::off) {
    launcher.launch(0);
  } else {
    launcher.launch_and_inspect();
    launcher.save(folder, launcher.time());
  }
  launcher.release();
}

LaunchReport LaunchReport::read(const CaseFolder& folder) {
  const Json report = read_json_object(folder.path / k_report_name);
  if (report.empty()) {
    return {{"the launch left no report"}};
  }
  return {texts_member(report, "problems"), report.at("times")};
}

}  // namespace cudaci
