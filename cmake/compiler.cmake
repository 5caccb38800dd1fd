# Language, warnings and sanitizers, for every target of this project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wcast-qual
  -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wimplicit-fallthrough
  # Reports must round as LLVM's do, on processors with fused multiply-add too.
  -ffp-contract=off)
add_link_options(LINKER:--as-needed)

# An enclosing project that names no build type still wants a fast profconv.
add_compile_options($<$<CONFIG:>:-O2>)

if(PROFCONV_WERROR)
  add_compile_options(-Werror)
endif()

if(PROFCONV_SANITIZE)
  add_compile_options(-fsanitize=${PROFCONV_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PROFCONV_SANITIZE})
endif()
