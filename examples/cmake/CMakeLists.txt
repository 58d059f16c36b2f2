cmake_minimum_required(VERSION 3.22)
project(linear_algebra LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)

add_library(linear_algebra SHARED src/saxpy.cu src/matmul.cpp)
target_include_directories(linear_algebra PUBLIC src)
target_link_libraries(linear_algebra PRIVATE CUDA::cublas CUDA::cudart)
target_compile_options(linear_algebra PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
set_target_properties(linear_algebra PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

enable_testing()
add_executable(compare_with_cpu tests/compare_with_cpu.cpp)
target_link_libraries(compare_with_cpu PRIVATE linear_algebra)
add_test(NAME saxpy COMMAND compare_with_cpu saxpy)
add_test(NAME matmul COMMAND compare_with_cpu matmul)
