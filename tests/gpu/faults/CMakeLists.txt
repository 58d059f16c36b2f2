cmake_minimum_required(VERSION 3.22)
project(faults LANGUAGES CUDA)

add_executable(faults faults.cu)
target_compile_options(faults PRIVATE -lineinfo)

enable_testing()
foreach(name clean out_of_bounds race uninitialised barrier hang nothing)
  add_test(NAME ${name} COMMAND faults ${name})
endforeach()
