# The readers and what they stand on, in place of the whole library.
set(folder ${PROJECT_SOURCE_DIR}/lib)
latent_sources(sources ${folder})
list(FILTER sources INCLUDE REGEX "/lib/(base|formats|store|table)/|/math/(array|buffer|random|record)")
list(FILTER sources EXCLUDE REGEX
     "/(mpi_module|checkpoint|mapping|deck|edges|redundancy|scaling|summary|export|into.*)\\.cpp")
add_library(fuzzed STATIC ${sources})
set_target_properties(fuzzed PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer-no-link)
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS LINK_LIBRARIES)
    get_target_property(${property} latent ${property})
endforeach()
target_include_directories(fuzzed PUBLIC ${INCLUDE_DIRECTORIES})
target_compile_definitions(fuzzed PUBLIC ${COMPILE_DEFINITIONS})
target_link_libraries(fuzzed PUBLIC ${LINK_LIBRARIES})

add_executable(fuzz-read read.cpp)
target_link_libraries(fuzz-read PRIVATE fuzzed)
target_link_options(fuzz-read PRIVATE -fsanitize=fuzzer)
