# Runs the cross compiler so that it can be used like a native one: gcc.sh gcc|g++ ARGUMENT...
#
# Options for the CPU, the start-up code and the libraries are added around the arguments, and options that are
# specific to the host that a Makefile was written for are dropped. This is a shell script because a build
# calls it thousands of times. gcc.py defines the variables and functions above this text, and writes the settings files.

# Sources the settings file for the language $1, after rewriting it if the runtime has changed since.
load_settings() {
    select_settings "$1"
    if [ -s "$settings" ] && . "$settings" && [ -d "$library_directory" ] &&
        [ -d "$language_library_directory" ] && [ -z "$(find_changed_source "$settings")" ]; then
        return
    fi
    "$python" -P -m liteseal.firmware.toolchain.gcc "$1" </dev/null >&2 || exit
    . "$settings"
}

driver=$1
shift
language=c is_version_query=1 is_cmake_probe= has_host_option= previous=
[ "$driver" = g++ ] && language=c++

is_host_option() {
    case $1 in
    -m32 | -m64 | -m[3-6]86 | -mmmx | -msse* | -mavx* | -mfpmath=*) ;;
    -march=* | -mtune=* | -mcpu=*)
        case ${1#*=} in native | i[3-6]86 | pentium* | x86-64* | generic) ;; *) return 1 ;; esac ;;
    -rdynamic | -pie | -no-pie | -fpie | -fPIE | -fpic | -fPIC | -pthread | -pthreads) ;;
    *) return 1 ;;
    esac
}

for argument; do
    case $argument in -v | --version | -dump* | -print-sysroot | -march=*) ;; *) is_version_query= ;; esac
    case $previous in -x | -l) option=$previous$argument ;; -o) option=-o ;; *) option=$argument ;; esac
    case $option in
    -p | -pg)
        echo "error: $option is for gprof, which is not supported: remove it, and profile with" \
            '`liteseal run --profile DIR PROGRAM`' >&2
        exit 2 ;;
    -lstdc++ | -lsupc++ | -xc++ | -xc++-header) language=c++ ;;
    -*) is_host_option "$option" && has_host_option=1 ;;
    *) has_cxx_suffix "$option" && language=c++ ;;
    esac
    # CMake probes the C++ compiler with these files even in a C-only project. They need no libstdc++.
    case /$argument in */CMakeCXXCompilerId.cpp* | */CMakeCXXCompilerABI.cpp* | */CXX-DetectStdlib.h)
        is_cmake_probe=1 ;; esac
    previous=$argument
done

# With our libraries, gcc would try to link them.
[ "$is_version_query" ] && exec "${gcc%gcc}$driver" "$@"
[ "$is_cmake_probe" ] && language=c driver=gcc
load_settings "$language"

if [ "$has_host_option" ]; then
    for argument; do
        shift
        is_host_option "$argument" || set -- "$@" "$argument"
    done
fi
run_with_defaults "${gcc%gcc}$driver" "$@"
