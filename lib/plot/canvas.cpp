#include "plot/canvas.hpp"

#include <cairo-ft.h>
#include <cairo-pdf.h>

#include <memory>
#include <numbers>

#include "base/error.hpp"
#include "plot/letters.hpp"
#include "plot/svg.hpp"

namespace latent::plot {
namespace {

template <class T>
using Owner = std::unique_ptr<T, void (*)(T*)>;
using Surface = Owner<cairo_surface_t>;

void require_success(cairo_status_t status) {
    if (status != CAIRO_STATUS_SUCCESS)
        throw Error("cannot draw: {}", cairo_status_to_string(status));
}

cairo_status_t append_to(void* text, const unsigned char* bytes, unsigned count) {
    static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), count);
    return CAIRO_STATUS_SUCCESS;
}

Surface blank_image(int width, int height) {
    Surface image(cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height),
                  cairo_surface_destroy);
    require_success(cairo_surface_status(image.get()));
    return image;
}

Surface image_of(const Matrix<Colour>& pixels) {
    Surface image =
        blank_image(static_cast<int>(pixels.columns()), static_cast<int>(pixels.rows()));
    std::ranges::copy(pixels.values(),
                      reinterpret_cast<Colour*>(cairo_image_surface_get_data(image.get())));
    cairo_surface_mark_dirty(image.get());
    return image;
}

std::string png_bytes(const Surface& image) {
    std::string bytes;
    require_success(cairo_surface_write_to_png_stream(image.get(), append_to, &bytes));
    return bytes;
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

/// The first that has the letter; null if none has.
FcPattern* font_for(char32_t letter) {
    for (FcPattern* font : std::span(installed_fonts().fonts, installed_fonts().nfont)) {
        FcCharSet* letters = nullptr;
        if (FcPatternGetCharSet(font, FC_CHARSET, 0, &letters) == FcResultMatch &&
            FcCharSetHasChar(letters, letter))
            return font;
    }
    return nullptr;
}

class Canvas {
public:
    explicit Canvas(const Surface& surface) : owner_(cairo_create(surface.get()), cairo_destroy) {
        // Without hints, text is equally wide in every format.
        const Owner<cairo_font_options_t> options(cairo_font_options_create(),
                                                  cairo_font_options_destroy);
        cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
        cairo_font_options_set_hint_style(options.get(), CAIRO_HINT_STYLE_NONE);
        cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
        cairo_set_font_options(cairo_, options.get());
        cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_ROUND);
    }

    void paint(const Drawing& drawing, double scale, Progress& progress) {
        choose(white);
        cairo_paint(cairo_);
        cairo_scale(cairo_, scale, scale);
        cairo_translate(cairo_, -drawing.page().left, -drawing.page().top);
        for (const Mark& mark : drawing.marks()) {
            cairo_save(cairo_);
            std::visit([this](const auto& one) { draw(one); }, mark);
            cairo_restore(cairo_);
        }
        require_success(cairo_status(cairo_));
        if (!lacking_.empty())
            progress.warn(fmt::format(
                "no installed font has {}, which shows as a box; install one, or write SVG",
                in_quotes(lacking_)));
    }

    /// Goes through the text in runs of one font, and gives its width.
    double typeset(std::string_view text, double size, bool visibly) {
        const auto letters = letters_of(text);
        cairo_set_font_size(cairo_, size);
        double x = 0;
        for (std::size_t first = 0, end = 1; first < letters.size(); first = end++) {
            FcPattern* font = font_for(letters[first]);
            while (font && end < letters.size() && font_for(letters[end]) == font) ++end;
            const auto run = spelled(letters.substr(first, end - first));
            if (!font && lacking_.empty()) lacking_ = run;
            const Owner<cairo_font_face_t> face(
                cairo_ft_font_face_create_for_pattern(font ? font : installed_fonts().fonts[0]),
                cairo_font_face_destroy);
            cairo_set_font_face(cairo_, face.get());
            if (visibly) {
                cairo_move_to(cairo_, x, 0);
                cairo_show_text(cairo_, run.c_str());
            }
            cairo_text_extents_t extents{};
            cairo_text_extents(cairo_, run.c_str(), &extents);
            x += font ? extents.x_advance : size;  // the reader of an SVG may have the letter
        }
        return x;
    }

private:
    void choose(Colour colour) {
        cairo_set_source_rgb(cairo_, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                             (colour & 255) / 255.0);
    }

    void follow(const std::vector<Point>& points) {
        cairo_new_path(cairo_);
        for (const Point point : points) cairo_line_to(cairo_, point.x, point.y);
    }

    void draw(const Line& line) {
        follow(line.points);
        if (line.closed) cairo_close_path(cairo_);
        choose(line.pen.colour);
        cairo_set_line_width(cairo_, line.pen.width);
        cairo_set_dash(cairo_, &line.pen.dash, line.pen.dash > 0 ? 1 : 0, 0);
        cairo_stroke(cairo_);
    }

    void draw(const Patch& patch) {
        follow(patch.corners);
        choose(patch.colour);
        cairo_fill(cairo_);
    }

    void draw(const Disc& disc) {
        cairo_new_path(cairo_);
        cairo_arc(cairo_, disc.centre.x, disc.centre.y, disc.radius, 0, 2 * std::numbers::pi);
        choose(disc.colour);
        cairo_fill(cairo_);
    }

    void draw(const Label& label) {
        cairo_translate(cairo_, label.at.x, label.at.y);
        const cairo_matrix_t quarter_turn{0, -1, 1, 0, 0, 0};
        if (label.upward) cairo_transform(cairo_, &quarter_turn);
        cairo_translate(cairo_, -label.lead() * label.width(), label.drop());
        choose(label.colour);
        typeset(label.text, label.size, true);
    }

    void draw(const Bitmap& bitmap) {
        const double step = bitmap.box.width() / real(bitmap.pixels.columns());
        follow(bitmap.box.corners());
        cairo_translate(cairo_, bitmap.box.left, bitmap.box.top);
        cairo_scale(cairo_, step, step);
        cairo_set_source_surface(cairo_, image_of(bitmap.pixels).get(), 0, 0);
        cairo_pattern_set_filter(cairo_get_source(cairo_), CAIRO_FILTER_NEAREST);
        cairo_fill(cairo_);
    }

    Owner<cairo_t> owner_;
    cairo_t* cairo_ = owner_.get();
    std::string lacking_;
};

std::string paint_png(const Drawing& drawing, Progress& progress) {
    const Surface image = blank_image(static_cast<int>(drawing.page().width()) * pixels_per_point,
                                      static_cast<int>(drawing.page().height()) * pixels_per_point);
    Canvas(image).paint(drawing, pixels_per_point, progress);
    return png_bytes(image);
}

std::string paint_pdf(const Drawing& drawing, Progress& progress) {
    std::string bytes;
    const Surface sheet(cairo_pdf_surface_create_for_stream(
                            append_to, &bytes, drawing.page().width(), drawing.page().height()),
                        cairo_surface_destroy);
    cairo_pdf_surface_restrict_to_version(sheet.get(), CAIRO_PDF_VERSION_1_5);  // as pdfTeX writes
    cairo_pdf_surface_set_metadata(sheet.get(), CAIRO_PDF_METADATA_CREATE_DATE, "");
    Canvas(sheet).paint(drawing, 1, progress);
    cairo_surface_finish(sheet.get());
    require_success(cairo_surface_status(sheet.get()));
    return bytes;
}

}  // namespace

double text_width(std::string_view text) {
    constexpr double size = 100;
    static Canvas ruler(blank_image(1, 1));
    return ruler.typeset(text, size, false) / size;
}

std::string render(const Drawing& drawing, Format format, Progress& progress) {
    if (format == Format::svg) return as_svg(drawing);
    return format == Format::pdf ? paint_pdf(drawing, progress) : paint_png(drawing, progress);
}

std::string as_png(const Matrix<Colour>& pixels) {
    return png_bytes(image_of(pixels));
}

}  // namespace latent::plot
