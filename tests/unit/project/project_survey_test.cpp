#include "project/project_survey.hpp"

#include "unit/support.hpp"

namespace cudaci {

TEST_CASE("an option that is off is found however it is laid out") {
  Random random;
  const Strings spaces{" ", "\n  ", "\t", " # note\n"};
  for (int round = 0; round < 300; ++round) {
    const std::string value = random.pick(Strings{"", "OFF", "off", "FALSE", "ON", "${DEFAULT}"});
    const std::string call = random.pick(Strings{"option(", "OPTION (", "tvm_option( "}) +
                             "Some_CUDA" + random.pick(spaces) +
                             random.pick(Strings{"\"Use it\"", "\"An option (OFF)\"", "\"\""}) +
                             random.pick(spaces) + value + ")\n";
    const bool is_off = !is_one_of(value, {"ON", "${DEFAULT}"});
    CHECK_MESSAGE(options_that_are_off("# option(OLD_CUDA \"\" OFF)\n" + call) ==
                      (is_off ? Strings{"Some_CUDA"} : Strings()),
                  call);
    CHECK_NOTHROW(options_that_are_off("option" + random.text("option(\" )#\nA", 30)));
    CHECK_NOTHROW(forcing_variables("getenv FORCE_CUDA" + random.text("\"' =()#\nA", 20)));
  }
}

TEST_CASE("only an option that turns CUDA on is taken for one") {
  for (const char* name : {"USE_CUDA", "GGML_CUDA", "Kokkos_ENABLE_CUDA", "CUDA_ENABLED"}) {
    CHECK_MESSAGE(turns_cuda_on(name), name);
  }
  for (const char* name :
       {"NO_CUDA", "GGML_CUDA_FORCE_MMQ", "DISABLE_CUDA", "BARRACUDA", "ENABLE"}) {
    CHECK_MESSAGE(!turns_cuda_on(name), name);
  }
}

TEST_CASE("a variable that forces a build gets the value that setup.py compares it with") {
  CHECK(forcing_variables("FORCE_BUILD = os.getenv(\"A_FORCE_BUILD\", \"FALSE\") == \"TRUE\"\n"
                          "if has_gpu or os.environ.get('FORCE_CUDA'):\n"
                          "# os.getenv('B_FORCE_BUILD')\n") ==
        Variables{{"A_FORCE_BUILD", "TRUE"}, {"FORCE_CUDA", "1"}});
}

}  // namespace cudaci
