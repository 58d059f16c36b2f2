#pragma once

#include "base/formats/json.hpp"

namespace cudaci {

/// Figures of an earlier run to compare with, and those of this run to be saved.
class Baseline {
 public:
  /// A missing file is an empty baseline, with a warning. One that is no baseline is refused.
  explicit Baseline(const fs::path& file);

  // `group` is a GPU model for timings, and a target such as sm_90 for resources.
  std::optional<double> earlier(const std::string& group, const std::string& kernel,
                                const std::string& figure) const;
  void record(const std::string& group, const std::string& kernel, const std::string& figure,
              const Json& value);
  /// Figures that this run did not measure, such as another GPU's, are kept.
  void save(const fs::path& file, const Json& code) const;
  /// The kernels' fingerprints; null if it has none.
  const Json& earlier_code() const { return member(m_earlier, "code"); }

 private:
  Json m_earlier;
  Json m_current = Json::object();
};

}  // namespace cudaci
