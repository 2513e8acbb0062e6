#pragma once

#include <string>
#include <string_view>

namespace latent::formats {

/// `bytes` in another encoding, as iconv names them. Invalid bytes are an Error naming their line.
std::string recode(std::string_view bytes, std::string_view from, std::string_view to);

}  // namespace latent::formats
