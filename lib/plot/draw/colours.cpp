#include "plot/draw/colours.hpp"

#include <array>
#include <cmath>

namespace latent::plot {
namespace {

Colour interpolate(std::span<const Colour> stops, double fraction) {
    const double place = std::clamp(fraction, 0.0, 1.0) * real(std::ssize(stops) - 1);
    const Index below = std::min(static_cast<Index>(place), std::ssize(stops) - 2);
    return blend(stops[below], stops[below + 1], place - real(below));
}

}  // namespace

Colour group_colour(Index number) {
    // Okabe and Ito's eight, with the wine and the indigo of Paul Tol.
    constexpr std::array<Colour, distinct_colours> colours{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                           0x56b4e9, 0xd55e00, 0x332288, 0xf0e442,
                                                           0x882255, 0x111111};
    return number < 0 ? grey : colours[number % distinct_colours];
}

Colour viridis(double fraction) {
    // By Smith and van der Walt.
    constexpr std::array<Colour, 9> stops{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                          0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
    return interpolate(stops, fraction);
}

Colour blues(double fraction) {
    // After Brewer's Blues.
    constexpr std::array<Colour, 5> stops{white, 0xc6dbef, 0x6baed6, 0x2171b5, 0x08306b};
    return interpolate(stops, fraction);
}

Colour blend(Colour from, Colour to, double fraction) {
    Colour mixed = 0;
    for (const int shift : {0, 8, 16}) {
        const double level =
            std::lerp(real(from >> shift & 255), real(to >> shift & 255), fraction);
        mixed |= static_cast<Colour>(std::lround(level)) << shift;
    }
    return mixed;
}

}  // namespace latent::plot
