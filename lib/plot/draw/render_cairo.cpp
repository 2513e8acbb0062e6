#include <cairo-pdf.h>

#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/text.hpp"
#include "plot/draw/render.hpp"
#include "plot/draw/text.hpp"

namespace latent::plot {
namespace {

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

class Canvas {
public:
    explicit Canvas(const Surface& surface) : owner_(cairo_create(surface.get()), cairo_destroy) {
        cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_ROUND);
    }

    void paint(const Drawing& drawing, double scale, Progress& progress) {
        set_colour(white);
        cairo_paint(cairo_);
        cairo_scale(cairo_, scale * drawing.zoom(), scale * drawing.zoom());
        filter_ = drawing.zoom() == 1 ? CAIRO_FILTER_NEAREST : CAIRO_FILTER_GOOD;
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

private:
    void set_colour(Colour colour) {
        cairo_set_source_rgb(cairo_, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                             (colour & 255) / 255.0);
    }

    void set_path(const std::vector<Point>& points) {
        cairo_new_path(cairo_);
        for (const Point point : points) cairo_line_to(cairo_, point.x, point.y);
    }

    void draw(const Line& line) {
        set_path(line.points);
        if (line.closed) cairo_close_path(cairo_);
        set_colour(line.pen.colour);
        cairo_set_line_width(cairo_, line.pen.width);
        cairo_set_dash(cairo_, &line.pen.dash, line.pen.dash > 0 ? 1 : 0, 0);
        cairo_stroke(cairo_);
    }

    void draw(const Patch& patch) {
        set_path(patch.corners);
        set_colour(patch.colour);
        cairo_fill(cairo_);
    }

    void draw(const Disc& disc) {
        cairo_new_path(cairo_);
        cairo_arc(cairo_, disc.centre.x, disc.centre.y, disc.radius, 0, 2 * std::numbers::pi);
        set_colour(disc.colour);
        cairo_fill(cairo_);
    }

    void draw(const Label& label) {
        cairo_translate(cairo_, label.at.x, label.at.y);
        const cairo_matrix_t quarter_turn{0, -1, 1, 0, 0, 0};
        if (label.upward) cairo_transform(cairo_, &quarter_turn);
        cairo_translate(cairo_, -label.anchor() * label.width(), label.baseline_offset());
        if (label.halo) {
            cairo_new_path(cairo_);
            outline_text(cairo_, label.text, label.size);
            set_colour(white);
            cairo_set_line_width(cairo_, halo_width);
            cairo_stroke(cairo_);
        }
        set_colour(label.colour);
        const std::string lacking = show_text(cairo_, label.text, label.size);
        if (lacking_.empty()) lacking_ = lacking;
    }

    void draw(const Bitmap& bitmap) {
        const double step = bitmap.box.width() / real(bitmap.pixels.columns());
        set_path(bitmap.box.corners());
        cairo_translate(cairo_, bitmap.box.left, bitmap.box.top);
        cairo_scale(cairo_, step, step);
        cairo_set_source_surface(cairo_, image_of(bitmap.pixels).get(), 0, 0);
        cairo_pattern_set_filter(cairo_get_source(cairo_), filter_);
        cairo_pattern_set_extend(cairo_get_source(cairo_), CAIRO_EXTEND_PAD);
        cairo_fill(cairo_);
    }

    Owner<cairo_t> owner_;
    cairo_t* cairo_ = owner_.get();
    cairo_filter_t filter_{};
    std::string lacking_;
};

}  // namespace

std::string as_png(const Drawing& drawing, Progress& progress) {
    const auto pixels = [&](double length) {
        return static_cast<int>(std::lround(length * drawing.zoom() * pixels_per_point));
    };
    const Surface image =
        blank_image(pixels(drawing.page().width()), pixels(drawing.page().height()));
    Canvas(image).paint(drawing, pixels_per_point, progress);
    return png_bytes(image);
}

std::string as_pdf(const Drawing& drawing, Progress& progress) {
    std::string bytes;
    const Surface page(cairo_pdf_surface_create_for_stream(
                           append_to, &bytes, drawing.page().width() * drawing.zoom(),
                           drawing.page().height() * drawing.zoom()),
                       cairo_surface_destroy);
    cairo_pdf_surface_restrict_to_version(page.get(), CAIRO_PDF_VERSION_1_5);  // as pdfTeX writes
    cairo_pdf_surface_set_metadata(page.get(), CAIRO_PDF_METADATA_CREATE_DATE, "");
    Canvas(page).paint(drawing, 1, progress);
    cairo_surface_finish(page.get());
    require_success(cairo_surface_status(page.get()));
    return bytes;
}

std::string as_png(const Matrix<Colour>& pixels) {
    return png_bytes(image_of(pixels));
}

}  // namespace latent::plot
