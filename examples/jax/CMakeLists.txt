cmake_minimum_required(VERSION 3.22)
project(jax_scale LANGUAGES CXX CUDA)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jax; print(jax.ffi.include_dir())"
                OUTPUT_VARIABLE xla_include OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(CUDAToolkit REQUIRED)
find_library(nccl_library nccl REQUIRED)

add_library(scale SHARED csrc/handler.cpp csrc/scale.cu)
target_compile_features(scale PRIVATE cxx_std_17)
target_include_directories(scale SYSTEM PRIVATE ${xla_include})
target_link_libraries(scale PRIVATE CUDA::toolkit ${nccl_library})
install(TARGETS scale LIBRARY DESTINATION jax_scale)
