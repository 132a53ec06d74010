"""The language standards and warnings for all C and C++ that is compiled for the host."""

WARNING_FLAGS = ("-Wall", "-Wextra", "-Werror")
HOST_CXX_STANDARD = "-std=c++23"
HOST_C_FLAGS = ("-std=gnu23", *WARNING_FLAGS)
HOST_CXX_FLAGS = (HOST_CXX_STANDARD, *WARNING_FLAGS)
