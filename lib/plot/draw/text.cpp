#include "plot/draw/text.hpp"

#include <cairo-ft.h>

#include <boost/locale/utf.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace latent::plot {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

std::string encode_utf8(std::u32string_view codes) {
    std::string text;
    for (const char32_t code : codes) Utf8::encode(code, std::back_inserter(text));
    return text;
}

/// Control characters are escaped. Invalid bytes and Unicode's noncharacters become U+FFFD.
std::u32string decode_utf8(std::string_view text) {
    const std::string bytes = printable(text);
    std::u32string codes;
    for (auto at = bytes.begin(); at != bytes.end();) {
        auto next = at;
        const char32_t code = Utf8::decode(next, bytes.end());  // above U+10FFFF if it fails
        const bool valid =
            code <= 0x10ffff && (code < 0xfdd0 || code > 0xfdef) && (code & 0xfffe) != 0xfffe;
        codes += valid ? code : U'\ufffd';
        at = valid ? next : at + 1;
    }
    return codes;
}

/// The installed fonts, the most wanted first.
const FcFontSet& installed_fonts() {
    static const auto fonts = [] {
        const Owner<FcPattern> wanted(
            FcNameParse(reinterpret_cast<const FcChar8*>("DejaVu Sans,sans")), FcPatternDestroy);
        FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
        FcDefaultSubstitute(wanted.get());
        FcResult ignored{};
        return Owner<FcFontSet>(FcFontSort(nullptr, wanted.get(), FcTrue, nullptr, &ignored),
                                FcFontSetDestroy);
    }();
    if (!fonts || fonts->nfont == 0) throw Error("no font is installed; install DejaVu Sans");
    return *fonts;
}

/// The first that has the character; null if none has.
FcPattern* font_for(char32_t character) {
    for (FcPattern* font : std::span(installed_fonts().fonts, installed_fonts().nfont)) {
        FcCharSet* characters = nullptr;
        if (FcPatternGetCharSet(font, FC_CHARSET, 0, &characters) == FcResultMatch &&
            FcCharSetHasChar(characters, character))
            return font;
    }
    return nullptr;
}

/// Without hinting, text is equally wide in every format.
void disable_hinting(cairo_t* cairo) {
    const Owner<cairo_font_options_t> options(cairo_font_options_create(),
                                              cairo_font_options_destroy);
    cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options.get(), CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(cairo, options.get());
}

/// Goes through the text in runs of one font. Gives its width, and the first character without one.
std::pair<double, std::string> typeset(cairo_t* cairo, std::string_view text, double size,
                                       void (*put)(cairo_t*, const char*)) {
    const auto codes = decode_utf8(text);
    disable_hinting(cairo);
    cairo_set_font_size(cairo, size);
    double x = 0;
    std::string lacking;
    for (std::size_t first = 0, end = 1; first < codes.size(); first = end++) {
        FcPattern* font = font_for(codes[first]);
        while (font && end < codes.size() && font_for(codes[end]) == font) ++end;
        const auto run = encode_utf8(codes.substr(first, end - first));
        if (!font && lacking.empty()) lacking = run;
        const Owner<cairo_font_face_t> face(
            cairo_ft_font_face_create_for_pattern(font ? font : installed_fonts().fonts[0]),
            cairo_font_face_destroy);
        cairo_set_font_face(cairo, face.get());
        if (put) {
            cairo_move_to(cairo, x, 0);
            put(cairo, run.c_str());
        }
        cairo_text_extents_t extents{};
        cairo_text_extents(cairo, run.c_str(), &extents);
        x += font ? extents.x_advance : size;  // the viewer of an SVG may have the character
    }
    return {x, lacking};
}

}  // namespace

double text_width(std::string_view text) {
    constexpr double size = 100;
    static const Owner<cairo_surface_t> surface(
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1), cairo_surface_destroy);
    static const Owner<cairo_t> cairo(cairo_create(surface.get()), cairo_destroy);
    return typeset(cairo.get(), text, size, nullptr).first / size;
}

std::string elide(std::string_view text, double max_width) {
    const auto all = decode_utf8(text);
    const auto most = static_cast<std::size_t>(4 * max_width);  // no glyph is narrower than 1/4
    if (all.size() <= most && text_width(text) <= max_width) return encode_utf8(all);
    for (std::size_t kept = std::min(all.size(), most); kept > 0; --kept) {
        auto shorter =
            encode_utf8(all.substr(0, kept - kept / 2) + U'…' + all.substr(all.size() - kept / 2));
        if (text_width(shorter) <= max_width) return shorter;
    }
    return "…";
}

std::string show_text(cairo_t* cairo, std::string_view text, double size) {
    return typeset(cairo, text, size, cairo_show_text).second;
}

void outline_text(cairo_t* cairo, std::string_view text, double size) {
    typeset(cairo, text, size, cairo_text_path);
}

}  // namespace latent::plot
