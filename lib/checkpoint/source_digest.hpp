#pragma once

namespace latent {

/// A checksum of the sources of this build, which CMakeLists.txt defines. The journal holds raw
/// bytes in an order that follows the code, so only a build of the same sources can read it.
const char* source_digest();

}  // namespace latent
