#pragma once

#include "formats/contents.hpp"

/// LIBSVM and SVMlight: a line "LABEL INDEX:VALUE INDEX:VALUE ..." for each row, without its zeros.
namespace latent::formats {

bool is_libsvm(const Request& request);

/// A column is named after its index: V1, V2, ..., or from V0 where indices start there. The file
/// does not say how many there are, so it gets at least those of the precedent.
Contents read_libsvm(const Request& request);

}  // namespace latent::formats
