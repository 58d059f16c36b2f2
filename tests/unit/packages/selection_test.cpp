#include "packages/selection.hpp"

#include "model/catalog.hpp"
#include "packages/image_registry.hpp"
#include "packages/offer.hpp"
#include "unit/support.hpp"

namespace cudaci {
namespace {

Wanted wanted(const std::string& text) { return read_wanted(typed(text)); }

/// Three versions of everything, in which cuDNN and cuBLASMp have random needs.
class RandomOffer : public Offer {
 public:
  explicit RandomOffer(Random& random) {
    for (const char* version : {"3", "2", "1"}) {
      for (const std::string name : {"cudnn", "cublasmp"}) {
        m_needs[name + version] =
            wanted(random.pick(Strings{"", "cublas>=2", "cublas<2", "nccl<3,nvrtc", "cublas>3"}));
      }
    }
  }

  Strings whole_toolkit() override { return {"cublas"}; }
  bool is_bundled(const std::string& /*component*/) override { return false; }
  std::string place() override { return "the test"; }
  Wanted needs_of(const Package& package) override {
    const auto found = m_needs.find(package.component + package.version.substr(0, 1));
    return found == m_needs.end() ? Wanted() : found->second;
  }
  Packages candidates(const std::string& component, const Specifier& versions) override {
    Packages found;
    for (const char* version : {"3.0", "2.30", "1.0"}) {
      if (versions.allows(Version::of(version))) {
        found.push_back({component, version});
      }
    }
    return found;
  }

 private:
  std::map<std::string, Wanted> m_needs;
};

}  // namespace

TEST_CASE("a selection meets every constraint and need, or is refused") {
  Random random;
  int selected = 0;
  for (int round = 0; round < 150; ++round) {
    RandomOffer offer(random);
    const Wanted asked =
        wanted(random.pick(Strings{"cudnn", "cublasmp", "cudnn<3,cublasmp"}) + "," +
               random.pick(Strings{"all", "cublas<3", "nccl>=3", "cublas==1"}));
    Packages chosen;
    if (!refusal([&] { chosen = select_packages(offer, asked, "here"); }).empty()) {
      continue;
    }
    ++selected;
    std::vector<Wanted> demands{with_needed(asked)};
    demands[0].erase("all");
    for (const auto& package : chosen) {
      demands.push_back(offer.needs_of(package));
    }
    for (const auto& demand : demands) {
      for (const auto& need : demand) {
        REQUIRE(std::ranges::count(chosen, need.first, &Package::component) == 1);
        REQUIRE(need.second.allows(
            Version::of(find_package(chosen, need.first).value_or(Package()).version)));
      }
    }
  }
  CHECK(selected > 75);
}

TEST_CASE("other actions' spellings of components are understood") {
  const auto names = [](const std::string& text) {
    return join(Request{.components = wanted(text)}.component_texts(), " ");
  };
  CHECK(
      names(
          "cuda_nvcc, cudart-dev cublas_dev libcublas-dev;nvrtc_dev thrust driver-dev compiler") ==
      "cccl cublas cudart nvcc nvrtc");
  CHECK(names(R"(["nvidia-cudnn-cu13", "NCCL >= 2.29, <3"])").starts_with("cudnn nccl"));
  CHECK(contains(names("libraries-dev"), "cusolver"));
}

TEST_CASE("an image's name is taken apart as the engines do") {
  const auto where = [](const char* text) {
    const ImageName image = ImageName::parse("image", text);
    return image.registry() + " " + image.repository() + " " + image.tag;
  };
  CHECK(where("ubuntu:24.04") == "docker.io library/ubuntu 24.04");
  CHECK(where("nvidia/cuda") == "docker.io nvidia/cuda ");
  CHECK(where("localhost:5000/a/b:c") == "localhost:5000 a/b c");
  for (const char* wrong : {"--privileged", "a b", "A/B", "a@sha256:12", "a:", "h.io/../x", "a/"}) {
    CHECK(!refusal([&] { where(wrong); }).empty());
  }
}

}  // namespace cudaci
