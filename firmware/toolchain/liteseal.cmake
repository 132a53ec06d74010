# CMake's toolchain file for LiteSeal. `liteseal cmake` sets LITESEAL_COMMAND and LITESEAL_TOOLS above this text.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR riscv32)

set(CMAKE_C_COMPILER "${LITESEAL_TOOLS}/cc")
set(CMAKE_ASM_COMPILER "${LITESEAL_TOOLS}/cc")
set(CMAKE_CXX_COMPILER "${LITESEAL_TOOLS}/c++")
foreach(tool addr2line ar nm objcopy objdump ranlib readelf size strip)
    string(TOUPPER "${tool}" variable)
    set(CMAKE_${variable} "${LITESEAL_TOOLS}/${tool}" CACHE FILEPATH "")
endforeach()
set(CMAKE_LINKER "${LITESEAL_TOOLS}/ld" CACHE FILEPATH "")
list(APPEND CMAKE_LIBRARY_PATH "${CMAKE_CURRENT_LIST_DIR}")
# find_program gets the cross gcov, but no other cross tool: a project may search for the host's compiler.
file(COPY "${LITESEAL_TOOLS}/gcov" DESTINATION "${CMAKE_BINARY_DIR}/CMakeFiles/liteseal")
list(APPEND CMAKE_PROGRAM_PATH "${CMAKE_BINARY_DIR}/CMakeFiles/liteseal")

# A test may use the files of the project, wherever it is started.
set(LITESEAL_RUN_OPTIONS "" CACHE STRING "Options for liteseal run, such as --sim renode")
separate_arguments(liteseal_options UNIX_COMMAND "${LITESEAL_RUN_OPTIONS}")
set(CMAKE_CROSSCOMPILING_EMULATOR
    ${LITESEAL_COMMAND} run --dir "${CMAKE_SOURCE_DIR}" --dir "${CMAKE_BINARY_DIR}" ${liteseal_options} --)
