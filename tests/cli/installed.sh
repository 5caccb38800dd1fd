# What `cmake --install` gives, used from outside the checkout.
source "$ROOT/tests/support/pages.sh"

link_the_build() {
    ln -sfn "$(dirname "$PROFCONV")" build
    if grep -q '^PROFCONV_SANITIZE:STRING=.' build/CMakeCache.txt; then
        skip "a sanitized library needs sanitized clients"
    fi
}

install_here() {
    link_the_build
    cmake --install build --prefix "$PWD/first" "$@" >/dev/null
}

# An installation works wherever it is moved to.
install_and_move() {
    install_here
    mv first prefix
    LIBRARIES=$(dirname "$(find "$PWD/prefix" -name libprofconv.so)")
    export PKG_CONFIG_PATH=$LIBRARIES/pkgconfig LD_LIBRARY_PATH=$LIBRARIES
}

test_the_examples_build_with_cmake_and_run() {
    install_and_move
    unpack recordings/{line,line.perfscript,line.txt}
    cmake -S prefix/share/doc/profconv/examples -B examples -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
    cmake --build examples >/dev/null

    examples/convert line.perfscript out.txt
    cmp out.txt line.txt
    exits 1 'absent: cannot open' examples/convert absent out

    examples/agent >profile
    has profile '^work_until_sampled:[1-9]'

    printf 'f:7:0\n 2: 7\n' >profile
    examples/own_format one.tally profile
    diff one.tally <(printf 'tally\nf 2 7\n')
    examples/own_format merged one.tally profile one.tally
    prefix/bin/profconv merged - | diff - <(printf 'f:21:0\n 2: 21\n')
    echo 'f two 7' >>one.tally
    refuses 'one.tally: .* is not FUNCTION' examples/own_format out one.tally
}

test_pkg_config_links_shared_and_static() {
    install_and_move
    unpack recordings/{line,line.perfscript,line.txt}
    cc "$ROOT/examples/convert.c" $(pkg-config --cflags --libs profconv) -o shared
    rm "$LIBRARIES/libprofconv.so"
    cc "$ROOT/examples/convert.c" $(pkg-config --static --cflags --libs profconv) -o static
    for program in shared static; do
        ./$program line.perfscript - | cmp - line.txt
        readelf -d $program >$program.needs
    done
    pkg-config --print-requires-private profconv >private
    has private '^libdw$'
    has shared.needs 'libprofconv\.so\.1\]'
    lacks static.needs libprofconv
}

test_exactly_the_declared_functions_are_exported() {
    install_and_move
    nm -D --defined-only "$LIBRARIES/libprofconv.so" | awk '$2 != "A" { print $3 }' >versioned
    has versioned '^profconv_convert@@PROFCONV_1\.0$'
    has versioned '^profconv_error_remedy@@PROFCONV_1\.1$'
    sed 's/@@.*//' versioned | sort >exported
    cat prefix/include/profconv/*.h | grep -v '^#' | tr '\n' ' ' |
        grep -oE 'PROFCONV_API [^(;]*\(' | grep -oE 'profconv_\w+\($' | tr -d '(' | sort >declared
    diff exported declared
    nm -g --defined-only "$LIBRARIES/libprofconv.a" | awk 'NF == 3 { print $3 }' >global
    has global '^pc_'
    grep -vE '^(profconv|pc)_' global >others || true
    lacks others .
}

test_each_header_compiles_alone_as_c_and_cxx() {
    needs g++
    install_and_move
    cc -M -I prefix/include prefix/include/profconv/profconv.h >included
    for header in prefix/include/profconv/*.h; do
        local flags=(-fsyntax-only -Wall -Wextra -Wpedantic -Werror -I prefix/include)
        echo "#include <profconv/${header##*/}>" >client
        cc -std=c11 "${flags[@]}" -x c client
        g++ -std=c++11 "${flags[@]}" -x c++ client
        has included "/${header##*/}"
    done
    echo '#include <profconv/profconv.h>
          int main() { profconv_job_options options; PROFCONV_INIT(options); return !profconv_version(); }' >client
    g++ -x c++ client $(pkg-config --cflags --libs profconv) -o program
    ./program
}

test_llvms_names_are_installed_only_on_request() {
    install_here
    [ ! -e first/libexec ]
    has first/share/man/man1/profconv-merge.1 'weighted\\-input'
    has first/share/bash-completion/completions/profconv '^complete '
    install_here --component llvm-links
    first/libexec/profconv/llvm-profdata merge --text "$FIXTURES/recordings/line.txt" |
        cmp - "$FIXTURES/recordings/line.txt"
}

test_the_manual_installs_and_embeds() {
    link_the_build
    follow installing.md Installing
    follow installing.md 'Standing in for other tools'
    has log '^profconv .* stands in for LLVM'

    LD_LIBRARY_PATH=$(dirname "$(find "$HOME/.local" -name libprofconv.so)")
    export LD_LIBRARY_PATH PKG_CONFIG_PATH=$LD_LIBRARY_PATH/pkgconfig
    sed -n '/^#include <profconv/,/^}/p' "$ROOT/docs/embedding.md" >app.c
    follow embedding.md Linking
    unpack recordings/{line,line.data}
    mv line.data perf.data
    ./app
    profconv app.prof - >profile
    has profile one_round
}

test_libraries_in_another_folder_are_searched_there_and_not_in_the_current_one() {
    needs ninja pkg-config
    for other in "$PWD/other" "$PWD/build/inside"; do
        rm -rf build
        mkdir -p "$other/lib"
        cp "$(pkg-config --variable=libdir zlib)/libz.so" "$other/lib" || skip "zlib is not where it says"
        printf 'Name: zlib\nDescription:\nVersion: 1\nLibs: -L%s -lz\n' "$other/lib" >"$other/zlib.pc"
        PKG_CONFIG_PATH=$other cmake -S "$ROOT" -B build -G Ninja -DPROFCONV_TESTS=OFF >/dev/null
        for target in profconv profconv_shared; do
            ninja -C build -t commands $target >commands
            has commands "-rpath,$other/lib( |$)"
        done
        lacks build/cmake_install.cmake RPATH_CHANGE
    done
}
