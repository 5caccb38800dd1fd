# Each file in formats/pages/assets becomes a string of the library: page.css is pc_page_css.
# CMake itself does the work, running this file as a script, so a cross build needs no other tool.
if(CMAKE_SCRIPT_MODE_FILE)
  set(code "#include \"pages/assets.h\"\n")
  foreach(asset IN LISTS ASSETS)
    cmake_path(GET asset FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${asset} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND code "const char pc_${name}[] = {${bytes}0};\n")
  endforeach()
  file(WRITE ${OUTPUT} "${code}")
  return()
endif()

file(GLOB assets CONFIGURE_DEPENDS formats/pages/assets/*)
list(FILTER assets INCLUDE REGEX "/[a-z]+\\.(css|html|js|svg)$")
set(embedded ${PROJECT_BINARY_DIR}/assets.c)
add_custom_command(OUTPUT ${embedded} DEPENDS ${assets} ${CMAKE_CURRENT_LIST_FILE} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DASSETS=${assets}" -DOUTPUT=${embedded}
                           -P ${CMAKE_CURRENT_LIST_FILE})
target_sources(profconv_formats PRIVATE ${embedded})
