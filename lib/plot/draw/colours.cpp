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

/// In Ottosson's Oklab, whose distances are about those that are perceived. Lightness comes first.
std::array<double, 3> oklab(Colour colour) {
    const auto linear = [&](int shift) { return std::pow(real(colour >> shift & 255) / 255, 2.2); };
    const auto cone = [&](double red, double green, double blue) {
        return std::cbrt(red * linear(16) + green * linear(8) + blue * linear(0));
    };
    const double l = cone(0.4122, 0.5363, 0.0514);
    const double m = cone(0.2119, 0.6807, 0.1074);
    const double s = cone(0.0883, 0.2817, 0.6300);
    return {0.2105 * l + 0.7936 * m - 0.0041 * s, 1.9780 * l - 2.4286 * m + 0.4506 * s,
            0.0259 * l + 0.7828 * m - 0.8087 * s};
}

/// Okabe and Ito's eight, with the wine and the indigo of Paul Tol. Each further one is the
/// furthest from all before it (Glasbey et al., 2007), among those that are neither pale, dark,
/// grey nor garish.
std::vector<Colour> make_palette() {
    constexpr std::size_t size = 100;
    std::vector<Colour> palette{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9,
                                0xd55e00, 0x332288, 0xf0e442, 0x882255, 0x111111};
    struct Candidate {
        Colour colour;
        std::array<double, 3> place;
        double distance = HUGE_VAL;
    };
    std::vector<Candidate> candidates;
    for (Colour digits = 0; digits <= 0xfff; ++digits) {
        const Colour colour =
            0x11 * ((digits & 0xf00) << 8 | (digits & 0xf0) << 4 | (digits & 0xf));
        const auto place = oklab(colour);
        const double chroma = std::hypot(place[1], place[2]);
        if (place[0] > 0.42 && place[0] < 0.84 && chroma > 0.06 && chroma < 0.2)
            candidates.push_back({colour, place});
    }
    for (std::size_t i = 0; palette.size() < size; ++i) {
        const auto taken = oklab(palette[i]);
        for (auto& [colour, place, distance] : candidates)
            distance = std::min(distance, std::hypot(place[0] - taken[0], place[1] - taken[1],
                                                     place[2] - taken[2]));
        if (i + 1 == palette.size())
            palette.push_back(std::ranges::max(candidates, {}, &Candidate::distance).colour);
    }
    return palette;
}

}  // namespace

Colour group_colour(Index number) {
    static const std::vector<Colour> palette = make_palette();
    return number < 0 ? grey : palette[number % std::ssize(palette)];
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

Colour diverging(double fraction) {
    // After Brewer's RdBu.
    constexpr std::array<Colour, 7> stops{0x2166ac, 0x67a9cf, 0xd1e5f0, 0xf7f7f7,
                                          0xfddbc7, 0xef8a62, 0xb2182b};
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
