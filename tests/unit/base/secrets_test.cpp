#include "base/text/secrets.hpp"

#include "base/os/bugs.hpp"
#include "base/os/system.hpp"
#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("a variable is a secret by its name and its value") {
  for (const char* name : {"HF_TOKEN", "API_KEY", "AWS_SECRET_ACCESS_KEY", "db_password"}) {
    CAPTURE(name);
    CHECK(is_secret(name, "s3cret"));
    CHECK(!is_secret(name, "false"));
  }
  for (const char* name : {"CACHE_KEY", "TOKENIZERS_PARALLELISM", "TOKEN_FILE", "KEYRING"}) {
    CAPTURE(name);
    CHECK(!is_secret(name, "something-long"));
  }
}

TEST_CASE("any password is found in any address, however its scheme is mistyped") {
  Random random;
  for (int i = 0; i < 2000; ++i) {
    const std::string password = "p" + random.text("abcXYZ019%!$*+-.:@_~", 12) + "w";
    const std::string text = random.pick<std::string>({"", "URL=", "--index-url "}) +
                             random.pick<std::string>({"https://", "http:/", "http//", ""}) +
                             "me:" + password + "@host.invalid" +
                             random.pick<std::string>({"", ":80", "/simple", ":80/a@b/"});
    CAPTURE(text);
    CHECK(has(secrets_in(text), password));
  }
}

TEST_CASE("addresses without a password hold no secret") {
  for (const char* text :
       {"https://host.invalid:8080/a@b", "git@host.invalid:a/b", "ssh://git@host.invalid/a",
        "nvidia/cuda:13.0@sha256:abcdef", "--@rules_cuda//cuda:archs=sm_80", "gcc@13"}) {
    CAPTURE(text);
    CHECK(secrets_in(text).empty());
  }
}

TEST_CASE("a short secret is masked as a word, and a long one everywhere") {
  CHECK(masked("key cuda, cuda-ci, /usr/cuda/bin", "cuda") == "key ***, cuda-ci, /usr/cuda/bin");
  CHECK(masked("xhunter22x", "hunter22") == "x***x");
}

TEST_CASE("an exception that nothing outside explains is our bug") {
  CHECK(as_error(std::out_of_range("map::at")).code() == ExitCode::bug);
  CHECK(contains(as_error(std::out_of_range("map::at")).hint(), "/issues"));
  CHECK(as_error(std::system_error(ENOSPC, std::generic_category())).code() ==
        ExitCode::unavailable);
}

}  // namespace cudaci
