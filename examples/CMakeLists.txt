# Builds the examples against an installed profconv.
cmake_minimum_required(VERSION 3.21)
project(profconv_examples C)

if(NOT TARGET profconv::profconv)
  find_package(profconv 1.0 REQUIRED)
endif()

foreach(example convert agent own_format)
  add_executable(${example} ${example}.c)
  target_compile_options(${example} PRIVATE -g)
  target_link_libraries(${example} PRIVATE profconv::profconv)
endforeach()
