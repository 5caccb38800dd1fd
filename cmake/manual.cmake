# The man pages and the bash completion, written from the descriptors of the commands.
file(GLOB manual_sources CONFIGURE_DEPENDS convert/cli/manual/*.c)
add_executable(profconv-manual ${manual_sources})
target_link_libraries(profconv-manual PRIVATE profconv_cli)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "The man pages and the completion are left out: a cross build needs "
                 "CMAKE_CROSSCOMPILING_EMULATOR to write them")
  return()
endif()

# commands/cov_export.c has the page profconv-cov-export.1, and commands/convert.c has profconv.1.
file(GLOB man_pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/convert/cli/commands
     convert/cli/commands/*.c)
list(TRANSFORM man_pages REPLACE "_" "-")
list(TRANSFORM man_pages REPLACE "^(.+)\\.c$" "profconv-\\1.1")
list(TRANSFORM man_pages REPLACE "^profconv-convert\\.1$" "profconv.1")
list(TRANSFORM man_pages PREPEND ${PROJECT_BINARY_DIR}/)
set(completion ${PROJECT_BINARY_DIR}/profconv.bash)
foreach(page IN LISTS man_pages completion)
  add_custom_command(OUTPUT ${page} COMMAND profconv-manual ${page} DEPENDS profconv-manual)
endforeach()
add_custom_target(profconv_manual ALL DEPENDS ${man_pages} ${completion})
