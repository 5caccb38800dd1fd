# The man pages and the bash completion, written from the descriptors of the commands.
file(GLOB manual_sources CONFIGURE_DEPENDS convert/cli/manual/*.c)
add_executable(profconv-manual ${manual_sources})
target_link_libraries(profconv-manual PRIVATE profconv_cli)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "The man pages and the completion are left out: a cross build needs "
                 "CMAKE_CROSSCOMPILING_EMULATOR to write them")
  return()
endif()

# X(cov_export) has the page profconv-cov-export.1, and X(convert) has profconv.1.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS convert/cli/command_list.h)
file(READ convert/cli/command_list.h command_list)
string(REGEX MATCHALL " X\\([a-z0-9_]+" man_pages "${command_list}")
list(TRANSFORM man_pages REPLACE "_" "-")
list(TRANSFORM man_pages REPLACE "^ X\\((.+)$" "profconv-\\1.1")
list(TRANSFORM man_pages REPLACE "^profconv-convert\\.1$" "profconv.1")
list(TRANSFORM man_pages PREPEND ${PROJECT_BINARY_DIR}/)
set(completion ${PROJECT_BINARY_DIR}/profconv.bash)
foreach(page IN LISTS man_pages completion)
  add_custom_command(OUTPUT ${page} COMMAND profconv-manual ${page} DEPENDS profconv-manual)
endforeach()
add_custom_target(profconv_manual ALL DEPENDS ${man_pages} ${completion})
