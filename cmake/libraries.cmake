# libprofconv, as profconv::profconv (shared) and profconv::static.
foreach(type SHARED STATIC)
  string(TOLOWER profconv_${type} library)
  add_library(${library} ${type} $<TARGET_OBJECTS:profconv_formats>
                                 $<TARGET_OBJECTS:profconv_convert>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME profconv)
  target_include_directories(${library} INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/formats/include>
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/convert/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE
                        "$<BUILD_INTERFACE:${convert_libraries};${formats_libraries}>"
                        "$<INSTALL_INTERFACE:${dependency_names}>")
endforeach()

set(version_script ${CMAKE_CURRENT_LIST_DIR}/profconv.map)
target_link_options(profconv_shared PRIVATE LINKER:--version-script=${version_script})
set_target_properties(profconv_shared PROPERTIES EXPORT_NAME profconv LINK_DEPENDS ${version_script}
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(profconv_static PROPERTIES EXPORT_NAME static)
add_library(profconv::profconv ALIAS profconv_shared)
add_library(profconv::static ALIAS profconv_static)
