cmake_minimum_required(VERSION 3.22)
project(latent-tools VERSION 0.2.0 LANGUAGES C CXX)

option(LATENT_TESTS "Build the unit tests" OFF)
option(LATENT_MPI "Build the module that --mpi loads, if MPI is found" ON)
option(LATENT_EMBED "Build latent-embed, if ONNX Runtime and utf8proc are found" ON)
option(LATENT_WERROR "Treat compiler warnings as errors" OFF)
option(LATENT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
# Most of the time goes into system headers, which a unity build parses once for many sources.
option(CMAKE_UNITY_BUILD "Compile sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24 CACHE STRING "Sources in a batch")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(Iconv REQUIRED)
find_package(Threads REQUIRED)
find_package(cereal REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy>=1.0.3)
pkg_check_modules(HWY_SORT REQUIRED IMPORTED_TARGET libhwy-contrib)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET expat liblzf libpng libjpeg)
# Not by pkg-config, which would want an hdf5.pc that conda-forge does not have.
find_library(MATIO_LIBRARY matio REQUIRED)
find_path(MATIO_INCLUDE_DIR matio.h REQUIRED)
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo fontconfig)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -fno-math-errno -fno-trapping-math
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--as-needed)
if(LATENT_WERROR)
    add_compile_options(-Werror)
endif()
if(LATENT_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=address,undefined)
endif()

# A kernel is a source that Highway compiles once for each instruction set. It includes itself, so
# it cannot share a unit of compilation.
function(latent_sources variable directory)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
    foreach(source ${sources})
        file(STRINGS ${source} is_kernel REGEX "foreach_target.h")
        if(is_kernel)
            set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
        endif()
    endforeach()
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

latent_sources(library_sources lib)
list(FILTER library_sources EXCLUDE REGEX "lib/parallel/mpi_module|lib/plot/|lib/embed/")
add_library(latent STATIC ${library_sources} ${PROJECT_BINARY_DIR}/source_digest.cpp)
target_include_directories(latent PUBLIC lib)
# See lib/math/eigen.hpp.
target_compile_definitions(latent PUBLIC EIGEN_DONT_VECTORIZE EIGEN_DONT_PARALLELIZE EIGEN_NO_CPUID)
# The kernels keep arrays of vectors, which needs a vector size known at compile time.
target_compile_definitions(latent PUBLIC
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
set_property(SOURCE lib/cli/runtime/main.cpp PROPERTY COMPILE_DEFINITIONS LATENT_VERSION="${PROJECT_VERSION}")
target_link_libraries(latent
    PUBLIC cereal::cereal Eigen3::Eigen fmt::fmt PkgConfig::HWY
    PRIVATE Boost::program_options HDF5::HDF5 Iconv::Iconv Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS}
            nlohmann_json::nlohmann_json PkgConfig::FORMATS PkgConfig::LIBZIP PkgConfig::OPENBLAS
            PkgConfig::HWY_SORT PkgConfig::XXHASH ${MATIO_LIBRARY})
target_include_directories(latent SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})

# See lib/checkpoint/source_digest.hpp.
file(GLOB_RECURSE digested RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS lib/*pp tools/*pp)
file(CONFIGURE OUTPUT source_digest.cmake @ONLY CONTENT [[
    foreach(source @digested@)
        file(SHA256 "@PROJECT_SOURCE_DIR@/${source}" own)
        string(SHA256 digest "${digest}${own}")
    endforeach()
    file(WRITE source_digest.cpp "#include \"checkpoint/source_digest.hpp\"\n"
         "const char* latent::source_digest() { return \"${digest}\"; }\n")
]])
add_custom_command(OUTPUT source_digest.cpp DEPENDS ${digested}
                   COMMAND ${CMAKE_COMMAND} -P source_digest.cmake)
set_property(SOURCE ${PROJECT_BINARY_DIR}/source_digest.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

include(GNUInstallDirs)

# The tools find the module by their run path, which is the same here and once installed. To change
# it on installing, CMake would pad it with empty entries, and those mean the current folder.
set(module_folder ${CMAKE_INSTALL_LIBDIR}/latent-tools)
file(RELATIVE_PATH way_to_module ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/latent-tools)
set(CMAKE_INSTALL_RPATH $ORIGIN/${way_to_module})
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
cmake_path(SET built_module_folder NORMALIZE ${PROJECT_BINARY_DIR}/bin/${way_to_module})
if(LATENT_MPI)
    find_package(MPI COMPONENTS C)
endif()
if(LATENT_MPI AND MPI_FOUND)
    add_library(latent-mpi MODULE lib/parallel/mpi_module.cpp)
    target_include_directories(latent-mpi PRIVATE lib)
    target_compile_definitions(latent-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_link_libraries(latent-mpi PRIVATE MPI::MPI_C)
    set_target_properties(latent-mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${built_module_folder})
    install(TARGETS latent-mpi DESTINATION ${module_folder})
else()
    file(REMOVE ${built_module_folder}/latent-mpi.so)
endif()

# ONNX Runtime's own CMake files give the wrong folder of headers in conda-forge's package.
pkg_check_modules(ONNXRUNTIME_PC QUIET libonnxruntime)
set(prefixes ${ONNXRUNTIME_ROOT} $ENV{ONNXRUNTIME_ROOT} ${ONNXRUNTIME_PC_PREFIX} $ENV{CONDA_PREFIX})
find_library(ONNXRUNTIME_LIBRARY onnxruntime HINTS ${prefixes} ${ONNXRUNTIME_PC_LIBDIR} PATH_SUFFIXES lib lib64)
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h HINTS ${prefixes} PATH_SUFFIXES
          include include/onnxruntime include/onnxruntime/core/session)
pkg_check_modules(UTF8PROC IMPORTED_TARGET libutf8proc)

file(GLOB tool_sources CONFIGURE_DEPENDS tools/*.cpp)
if(NOT (LATENT_EMBED AND EXISTS "${ONNXRUNTIME_LIBRARY}" AND ONNXRUNTIME_INCLUDE_DIR AND UTF8PROC_FOUND))
    list(FILTER tool_sources EXCLUDE REGEX "tools/latent-embed")
    file(REMOVE ${PROJECT_BINARY_DIR}/bin/latent-embed)
endif()
foreach(source ${tool_sources})
    get_filename_component(tool ${source} NAME_WE)
    # See lib/cli/declare/manual_text.hpp.
    set(manual_source ${PROJECT_BINARY_DIR}/generated/${tool}_manual.cpp)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tools/manual/${tool}.md)
    file(READ tools/manual/${tool}.md manual)
    file(CONFIGURE OUTPUT ${manual_source} @ONLY CONTENT [[
namespace latent::cli { extern const char* const manual_source = R"manual(@manual@)manual"; }
]])
    add_executable(${tool} ${source} ${manual_source})
    target_link_libraries(${tool} PRIVATE latent)
    set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin UNITY_BUILD OFF)
    if(NOT tool STREQUAL latent-embed)
        install(TARGETS ${tool})
    endif()
endforeach()

# Cairo brings many libraries with it, which the other tools are spared.
latent_sources(plot_sources lib/plot)
add_library(plot STATIC ${plot_sources})
target_link_libraries(plot PUBLIC latent PRIVATE PkgConfig::CAIRO)
target_link_libraries(latent-plot PRIVATE plot)

if(TARGET latent-embed)
    latent_sources(embed_sources lib/embed)
    add_library(embed STATIC ${embed_sources})
    target_include_directories(embed SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
    target_link_libraries(embed PUBLIC latent
        PRIVATE nlohmann_json::nlohmann_json PkgConfig::UTF8PROC ${ONNXRUNTIME_LIBRARY})
    target_link_libraries(latent-embed PRIVATE embed)
    cmake_path(GET ONNXRUNTIME_LIBRARY PARENT_PATH runtime_folder)
    if(runtime_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
        install(TARGETS latent-embed)
    else()
        # Conda's build needs a newer libstdc++ than the linker may have, and brings it in its own
        # folder. No .deb can depend on that, so the component stays out of ours.
        target_link_options(latent-embed PRIVATE LINKER:--allow-shlib-undefined)
        set_property(TARGET latent-embed APPEND PROPERTY INSTALL_RPATH ${runtime_folder})
        install(TARGETS latent-embed COMPONENT unpackaged)
    endif()
endif()

foreach(section 1 5 7)
    file(GLOB pages CONFIGURE_DEPENDS man/*.${section})
    install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
install(DIRECTORY share/completions/bash/ DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in site-functions only under /usr/local.
install(CODE "set(data \"${CMAKE_INSTALL_DATADIR}\")\nset(source \"${PROJECT_SOURCE_DIR}\")")
install(CODE [[
    set(folder site-functions)
    if(CMAKE_INSTALL_PREFIX MATCHES "(^|/)usr$" AND EXISTS /etc/debian_version)
        set(folder vendor-completions)
    endif()
    file(INSTALL ${source}/share/completions/zsh/ DESTINATION ${CMAKE_INSTALL_PREFIX}/${data}/zsh/${folder})
]])
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY share/doc/ share/examples share/slurm TYPE DOC USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "latent-tools maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "small programs for latent-variable models")
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} Unspecified /)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Gaussian mixtures, variational autoencoders, deep clustering and zero-shot\nlearning, as Unix programs that pass HDF5 through files and pipes.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "dataset-fashion-mnist, fonts-droid-fallback, openmpi-bin")
include(CPack)

if(LATENT_TESTS)
    find_package(doctest REQUIRED)
    latent_sources(test_sources tests/unit)
    add_executable(unit-tests ${test_sources})
    target_include_directories(unit-tests PRIVATE tests/unit)
    target_link_libraries(unit-tests PRIVATE latent doctest::doctest)
    set_target_properties(unit-tests PROPERTIES INSTALL_RPATH ${built_module_folder})
    set_property(SOURCE tests/unit/main.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endif()

option(LATENT_FUZZ "Add the target fuzz-read, which needs Clang" OFF)
if(LATENT_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
