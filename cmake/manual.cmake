# The man pages and the bash completion, written from the command's own table of options.
file(GLOB manual_sources CONFIGURE_DEPENDS convert/cli/manual/*.c)
add_executable(profconv-manual ${manual_sources} convert/cli/commands.c convert/cli/options.c)
target_include_directories(profconv-manual PRIVATE convert/cli)
target_link_libraries(profconv-manual PRIVATE profconv::static)

set(man_pages profconv.1 profconv-merge.1 profconv-show.1 profconv-overlap.1 profconv-formats.1)
list(TRANSFORM man_pages PREPEND ${PROJECT_BINARY_DIR}/)
set(completion ${PROJECT_BINARY_DIR}/profconv.bash)
foreach(page IN LISTS man_pages completion)
  add_custom_command(OUTPUT ${page} COMMAND profconv-manual ${page} DEPENDS profconv-manual)
endforeach()
add_custom_target(profconv_manual ALL DEPENDS ${man_pages} ${completion})
