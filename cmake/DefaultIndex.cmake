# The built-in package index is the one that the builder's pip has built in.
set(CUDA_CI_DEFAULT_INDEX_URL "" CACHE STRING "The package index to use when nothing names another")

if(NOT CUDA_CI_DEFAULT_INDEX_URL)
  find_program(CUDA_CI_PIP NAMES pip3 pip)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env PIP_CONFIG_FILE=/dev/null
                          ${CUDA_CI_PIP} --isolated download --help
                  OUTPUT_VARIABLE pip_help ERROR_QUIET)
  string(REGEX REPLACE "[ \n]+" "" pip_help "${pip_help}")
  if(NOT pip_help MATCHES "PackageIndex\\(default(https://[^)@]+)\\)")
    message(FATAL_ERROR "Cannot read the default index from pip. "
                        "Run scripts/deps, or pass -DCUDA_CI_DEFAULT_INDEX_URL=URL.")
  endif()
  set_property(CACHE CUDA_CI_DEFAULT_INDEX_URL PROPERTY VALUE ${CMAKE_MATCH_1})
endif()
