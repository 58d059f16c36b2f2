# The built-in address of conda-forge is the one that a conda client of the builder's has built in.
set(CUDA_CI_DEFAULT_CONDA_URL "" CACHE STRING "The address of conda-forge when nothing names a mirror")

function(ask_for_conda_forge)
  if(CUDA_CI_DEFAULT_CONDA_URL)
    return()
  endif()
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE answer ERROR_QUIET TIMEOUT 60)
  if(answer MATCHES "https://[^/@\" ]+/conda-forge")
    set_property(CACHE CUDA_CI_DEFAULT_CONDA_URL PROPERTY VALUE ${CMAKE_MATCH_0})
  endif()
endfunction()

ask_for_conda_forge(micromamba --no-rc --no-env info --json)
if(NOT CUDA_CI_DEFAULT_CONDA_URL)
  set(client ${PROJECT_BINARY_DIR}/py-rattler)
  execute_process(COMMAND python3 -m pip install --quiet --retries 1 --upgrade --target ${client} py-rattler
                  OUTPUT_QUIET ERROR_QUIET TIMEOUT 120)
  ask_for_conda_forge(${CMAKE_COMMAND} -E env PYTHONPATH=${client}
                      python3 -c "print(__import__('rattler').Channel('conda-forge').base_url)")
endif()
if(NOT CUDA_CI_DEFAULT_CONDA_URL)
  message(WARNING "Neither micromamba nor py-rattler tells where conda-forge is, so this cuda-ci needs conda-url "
                  "to supply a compiler. Pass -DCUDA_CI_DEFAULT_CONDA_URL=URL to build one in.")
endif()
