#pragma once

#include <csetjmp>

#include "base/callback.hpp"
#include "formats/read/image/image.hpp"

/// What image.cpp shares with the decoders of its formats.
namespace latent::formats {

/// An image as it lies in its file, which may be on its side or mirrored.
struct StoredImage {
    Image image;
    std::string exif{};
};

StoredImage decode_png(std::string_view bytes, bool with_pixels);
StoredImage decode_jpeg(std::string_view bytes, bool with_pixels);

/// Room for the pixels of an image of that height and width.
Array allocate_pixels(const Image& image);

/// libpng and libjpeg report a failure to a function that must not return. This makes an Error of
/// it.
class DecoderGuard {
public:
    explicit DecoderGuard(std::string_view format) : format_(format) {}

    /// `calls` may be left by longjmp, so it must hold nothing that has a destructor.
    void run(Callback<void()> calls) {
        if (setjmp(start_) != 0)
            throw Error("the {} image is damaged or cannot be used ({})", format_, cause_);
        calls();
    }

    [[noreturn]] void fail(const char* cause) {
        cause_ = cause;
        std::longjmp(start_, 1);
    }

private:
    std::string_view format_;
    std::string cause_;
    std::jmp_buf start_{};
};

}  // namespace latent::formats
