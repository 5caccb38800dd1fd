pkg_check_modules(cmocka IMPORTED_TARGET cmocka)
if(NOT cmocka_FOUND)
  message(WARNING "The tests are not built, since they need cmocka. `./run test` installs it.")
  return()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC support)
target_compile_definitions(test_support PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC profconv::static profconv_convert PkgConfig::cmocka)

# Each unit/NAME.c is one cmocka program.
file(GLOB units CONFIGURE_DEPENDS unit/*.c)
if(PROFCONV_SANITIZE MATCHES thread)
  list(FILTER units EXCLUDE REGEX allocation_failure) # ThreadSanitizer needs malloc for itself
endif()
include(CheckFunctionExists)
check_function_exists(__libc_malloc PROFCONV_HAS_LIBC_MALLOC)
if(NOT PROFCONV_HAS_LIBC_MALLOC)
  list(FILTER units EXCLUDE REGEX allocation_failure) # musl's malloc cannot be wrapped
endif()
foreach(source IN LISTS units)
  cmake_path(GET source STEM name)
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE test_support)
  add_test(NAME unit/${name} COMMAND test_${name})
  # With each stack that glibc caches it keeps a block, which would be counted as a leak.
  set_tests_properties(unit/${name} PROPERTIES TIMEOUT 600
                       ENVIRONMENT GLIBC_TUNABLES=glibc.pthread.stack_cache_size=0)
endforeach()

# In a cross build the scripts start qemu, and it hands on the name of the link that they used.
set(command $<TARGET_FILE:profconv>)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  set(emulated ${PROJECT_BINARY_DIR}/profconv-emulated)
  file(GENERATE OUTPUT ${emulated}
       CONTENT "#!/bin/sh\nQEMU_ARGV0=$0 exec '${emulator}' '${command}' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(command ${emulated})
endif()

# Each test_ function of a cli/NAME.sh is one test.
file(GLOB scripts CONFIGURE_DEPENDS cli/*.sh)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM suite)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(STRINGS ${script} functions REGEX "^test_[a-z0-9_]+\\(\\)")
  foreach(function IN LISTS functions)
    string(REGEX REPLACE "^test_([a-z0-9_]+).*" "\\1" name "${function}")
    add_test(NAME cli/${suite}/${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/run-case ${command} ${script} test_${name})
    set_tests_properties(cli/${suite}/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endforeach()

# One fuzz target, for libFuzzer and for replaying what it has found.
add_library(fuzz_target OBJECT fuzz/target.c fuzz/formats.c fuzz/large.c fuzz/mappings.c
            fuzz/binaries.c)
target_link_libraries(fuzz_target PUBLIC test_support)
add_executable(fuzz_replay fuzz/replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_target)
if(PROFCONV_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_target -fsanitize=fuzzer)
endif()
file(GLOB fuzz_cases CONFIGURE_DEPENDS fuzz/cases/*)
foreach(case IN LISTS fuzz_cases)
  cmake_path(GET case FILENAME name)
  add_test(NAME fuzz/${name} COMMAND fuzz_replay ${case})
  set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 60)
endforeach()

# Here the examples meet the warnings and the linter; cli/installed.sh runs them.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)

# What bench/bench.py needs beside the command.
add_executable(library_client bench/library_client.c)
target_link_libraries(library_client PRIVATE profconv::profconv)
add_custom_target(bench_tools DEPENDS library_client)
