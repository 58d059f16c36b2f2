cmake_minimum_required(VERSION 3.22)
project(faults LANGUAGES CUDA)

add_executable(faults faults.cu)
# Optimised code for sm_75 to sm_89 has no barrier left to get wrong.
target_compile_options(faults PRIVATE -G)

enable_testing()
foreach(name clean graph out_of_bounds race uninitialised barrier hang nothing)
  add_test(NAME ${name} COMMAND faults ${name})
endforeach()
