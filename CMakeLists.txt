cmake_minimum_required(VERSION 3.22)
project(cuda-ci VERSION 0.1.0 LANGUAGES CXX)

option(CUDA_CI_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(CUDA_CI_UNITY "Compile each folder as one file, which is three times as fast from nothing" ON)
option(CUDA_CI_TESTS "Define the unit tests and the stand-ins" ON)
set(CUDA_CI_REPOSITORY cuda-ci/cuda-ci CACHE STRING "The action's repository, for the workflows that init writes")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The hot loops are in ISA-L, OpenSSL and the kernel, so the rest is built quickly.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections
                    $<$<BOOL:${CUDA_CI_WARNINGS_AS_ERRORS}>:-Werror>)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)

include(cmake/Dependencies.cmake)
include(cmake/DefaultIndex.cmake)
configure_file(cmake/build_info.hpp.in generated/build_info.hpp @ONLY)
include_directories(src ${PROJECT_BINARY_DIR}/generated)

# What the launcher shares with cuda-ci. It needs no shared library but libc.
file(GLOB base_sources CONFIGURE_DEPENDS src/cache/launcher/*.cpp)
list(FILTER base_sources EXCLUDE REGEX "/main.cpp$")
foreach(name depfile environment elf fat_binary files fingerprint process process_tree strings)
  list(APPEND base_sources ${PROJECT_SOURCE_DIR}/src/util/${name}.cpp)
endforeach()
add_library(cuda_ci_base STATIC ${base_sources})
target_link_libraries(cuda_ci_base PUBLIC Threads::Threads PRIVATE cuda_ci_process xxhash_headers)
target_compile_options(cuda_ci_base PRIVATE $<$<CONFIG:Release>:-O2>)

add_executable(cuda-ci-launcher src/cache/launcher/main.cpp)
target_link_libraries(cuda-ci-launcher PRIVATE cuda_ci_base)
target_link_options(cuda-ci-launcher PRIVATE -s -static-libstdc++ -static-libgcc)

add_library(cuda-ci-recorder MODULE src/verify/recorder/recorder.cpp)
target_link_libraries(cuda-ci-recorder PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(cuda-ci-recorder PRIVATE -s -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
set_target_properties(cuda-ci-recorder PROPERTIES CXX_VISIBILITY_PRESET hidden)

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.cpp src/verify/kernels/*.cpp)
list(REMOVE_ITEM library_sources ${base_sources} ${PROJECT_SOURCE_DIR}/src/cli/main.cpp)
add_library(cuda_ci STATIC ${library_sources})
target_link_libraries(cuda_ci PUBLIC cuda_ci_base cuda_ci_dependencies)
foreach(source ${library_sources} ${base_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(cuda_ci cuda_ci_base PROPERTIES UNITY_BUILD ${CUDA_CI_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(src/verify/kernels/comparison.cpp src/util/element_type.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

# cuda-ci carries its helpers inside itself, and writes them out where they are needed.
function(embed source file)
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS "CUDA_CI_EMBEDDED_FILE=\"${file}\"" OBJECT_DEPENDS ${file})
endfunction()
add_dependencies(cuda_ci cuda-ci-launcher cuda-ci-recorder)
embed(src/cache/launcher_image.cpp ${PROJECT_BINARY_DIR}/cuda-ci-launcher)
embed(src/verify/launch_evidence.cpp ${PROJECT_BINARY_DIR}/libcuda-ci-recorder.so)
embed(src/verify/pytest_suite.cpp ${PROJECT_SOURCE_DIR}/src/verify/pytest_plugin.py)
embed(src/verify/kernels/reference.cpp ${PROJECT_SOURCE_DIR}/src/verify/kernels/reference_runner.py)

add_executable(cuda-ci src/cli/main.cpp)
target_link_libraries(cuda-ci PRIVATE cuda_ci)
# A package keeps its libraries there. An old-style run path also serves what those need in turn.
target_link_options(cuda-ci PRIVATE -Wl,--disable-new-dtags)
set_target_properties(cuda-ci PROPERTIES BUILD_RPATH "$ORIGIN/../lib/cuda-ci" INSTALL_RPATH "$ORIGIN/../lib/cuda-ci")

include(GNUInstallDirs)
install(TARGETS cuda-ci)
install(FILES LICENSE TYPE DOC)

if(CUDA_CI_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
