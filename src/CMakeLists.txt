# The folders of cuda-ci, each with its layer and the folders that it may include. Those must be of a
# lower layer; scripts/check-layers holds every #include to that. A subfolder with no line of its own
# belongs to the one above it.

function(folder layer path)
  string(REPLACE / _ target ${path})
  cmake_parse_arguments(arg "" "" USES ${ARGN})
  string(REPLACE / _ used "${arg_USES}")
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp ${path}/sources/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$")
  if(sources)
    add_library(${target} STATIC ${sources})
    target_link_libraries(${target} PUBLIC ${used} cuda_ci_dependencies)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${CUDA_CI_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

folder(0 base/text)
folder(1 base/os USES base/text)
folder(2 base/formats USES base/text base/os)
folder(3 base/archive USES base/text base/os base/formats)
folder(3 model USES base/text base/formats)
folder(4 base/net USES base/text base/os base/formats base/archive)
folder(4 compiler USES base/text base/os model)
folder(5 config USES base/text base/os base/formats model)
folder(5 gpu USES base/text base/os base/formats model)
folder(5 launcher USES base/text base/os model compiler)
folder(5 machine USES base/text base/os model compiler)
folder(5 packages USES base/text base/os base/formats base/archive model base/net)
folder(5 project USES base/text base/os base/formats model base/archive compiler)
folder(5 recorder USES base/os)
folder(5 store USES base/text base/os base/archive)
folder(6 compiler_cache USES base/text base/os model compiler base/net store)
folder(6 toolchain USES base/text base/os base/formats model base/archive compiler base/net packages machine gpu
       store)
folder(7 environment USES base/os model base/archive compiler machine compiler_cache)
folder(8 builders USES base/text base/os base/formats model base/archive compiler launcher machine packages project
       compiler_cache environment)
folder(8 bundle USES base/text base/os base/formats model compiler project toolchain)
folder(8 container USES base/os model packages gpu store)
folder(8 report USES base/text base/os model compiler environment)
folder(8 verify/binaries USES base/text base/os base/formats model compiler machine packages project gpu)
folder(8 verify/scheduler USES base/text base/os model gpu)
folder(9 verify/changes USES base/text base/os base/formats model compiler project verify/binaries)
folder(9 verify/suites USES base/text base/os model compiler machine project gpu verify/scheduler verify/binaries)
folder(10 verify/kernels USES base/text base/os base/formats model base/archive compiler project gpu verify/scheduler
       verify/binaries verify/suites)
folder(10 verify/sanitizer USES base/text base/os project gpu verify/suites)
folder(11 verify USES base/os compiler project verify/changes verify/binaries verify/suites verify/sanitizer verify/kernels)
folder(12 app USES base/os model compiler config machine project store toolchain bundle builders report container verify/suites
       verify)
folder(13 cli USES base/text base/os compiler machine project gpu compiler_cache toolchain bundle report builders
       verify/kernels verify/changes app)

# The launcher runs once for each file, so it is optimised more, and it links no shared library but
# libc. Files that need one stay out of the objects that it takes.
add_executable(cuda-ci-launcher launcher/main.cpp)
target_link_libraries(cuda-ci-launcher PRIVATE launcher)
target_link_options(cuda-ci-launcher PRIVATE -s -static-libstdc++ -static-libgcc)
foreach(target base_text base_os compiler launcher verify_changes)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()
set_source_files_properties(base/formats/sha256.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(base/text/expression.cpp base/text/suggest.cpp base/text/units.cpp base/os/bugs.cpp
                            base/os/log.cpp base/os/library_interface.cpp base/os/stub_writer.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(verify/kernels/comparison.cpp base/formats/element_type.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_library(cuda-ci-recorder MODULE recorder/main.cpp)
target_link_libraries(cuda-ci-recorder PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(cuda-ci-recorder PRIVATE -s -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
set_target_properties(cuda-ci-recorder PROPERTIES CXX_VISIBILITY_PRESET hidden)

# cuda-ci carries its helpers inside itself, and writes them out where they are needed.
function(embed source file)
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS "CUDA_CI_EMBEDDED_FILE=\"${file}\"" OBJECT_DEPENDS ${file})
endfunction()
add_dependencies(store cuda-ci-launcher)
add_dependencies(verify_suites cuda-ci-recorder)
embed(store/launcher_image.cpp ${PROJECT_BINARY_DIR}/cuda-ci-launcher)
embed(verify/suites/launch_evidence.cpp ${PROJECT_BINARY_DIR}/libcuda-ci-recorder.so)
embed(packages/shipped_outlines.cpp ${CMAKE_CURRENT_SOURCE_DIR}/packages/link_only.lock)
embed(packages/shipped_host_tools.cpp ${CMAKE_CURRENT_SOURCE_DIR}/packages/host_tools.lock)
embed(verify/suites/pytest.cpp ${CMAKE_CURRENT_SOURCE_DIR}/verify/suites/pytest_plugin.py)
embed(verify/kernels/reference.cpp ${CMAKE_CURRENT_SOURCE_DIR}/verify/kernels/reference_runner.py)

add_executable(cuda-ci cli/main.cpp)
target_link_libraries(cuda-ci PRIVATE cli)
# A package keeps its libraries there. An old-style run path also serves what those need in turn.
target_link_options(cuda-ci PRIVATE -Wl,--disable-new-dtags)
set_target_properties(cuda-ci PROPERTIES BUILD_RPATH "$ORIGIN/../lib/cuda-ci" INSTALL_RPATH "$ORIGIN/../lib/cuda-ci")
set_target_properties(cuda-ci cuda-ci-launcher cuda-ci-recorder PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
