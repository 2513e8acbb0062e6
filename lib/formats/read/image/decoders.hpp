#pragma once

#include <csetjmp>

#include "base/callback.hpp"
#include "math/array.hpp"

/// The decoders of PNG and JPEG, which give an image as it is stored.
namespace latent::formats {

struct Image {
    Index height = 0;
    Index width = 0;
    bool colour = false;
    bool is_16_bit = false;  ///< 16 bits to a value, of which `pixels` has the upper 8
    Array pixels{};          ///< bytes [height × width × 4]: red, green, blue and opacity
    std::string exif{};      ///< may say that the image is stored on its side, or mirrored
};

Image decode_png(std::string_view bytes, bool with_pixels);
Image decode_jpeg(std::string_view bytes, bool with_pixels);

/// Room for the pixels of an image of that height and width.
inline Array allocate_pixels(const Image& image) {
    constexpr Index most_pixels = 250'000'000;
    if (image.height * image.width > most_pixels) {
        throw Error("it is {} x {}, and the limit is {}", image.height, image.width,
                    counted(most_pixels, "pixel"));
    }
    return {Type::uint8, {image.height, image.width, 4}};
}

/// Makes an Error of a failure, which libpng and libjpeg report to a function that must not return.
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
